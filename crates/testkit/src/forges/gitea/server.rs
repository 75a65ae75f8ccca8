//! Gitea's process, which ends on drop with all that it has started.

use std::fs::{self, File};
use std::net::TcpStream;
use std::process::Child;

use abide_sys::Signal;

use super::home::Home;
use crate::{eventually, kill};

pub struct Server(Child);

impl Server {
    /// Returns once it listens.
    pub fn start(home: &Home, address: &str) -> Self {
        let log_path = home.path().join("output.log");
        let log = File::create(&log_path).unwrap();
        let mut gitea = home.command("web");
        gitea.stdout(log.try_clone().unwrap()).stderr(log);
        abide_sys::die_with_parent(&mut gitea);
        let mut server = Self(gitea.spawn().unwrap());
        eventually("Gitea listens", || {
            let has_exited = server.0.try_wait().unwrap().is_some();
            assert!(!has_exited, "Gitea exited: {}", fs::read_to_string(&log_path).unwrap());
            TcpStream::connect(address).is_ok()
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            kill_with_descendants(self.0.id());
            let _ = self.0.wait();
        }
    }
}

/// Gitea gives each git a process group of its own, so they are found by their parents.
fn kill_with_descendants(pid: u32) {
    abide_sys::signal(pid, Signal::STOP);
    for child in abide_sys::children(pid) {
        kill_with_descendants(child.pid);
    }
    kill(pid);
}
