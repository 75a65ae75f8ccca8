//! OpenCode's process, which serves its API on a port of loopback.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use abide_api::BRIDGE_PASSWORD_VARIABLE;
use tokio::process::Child;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;

pub const USER_NAME: &str = "opencode";
/// OpenCode gets this long to exit, after its stdin has closed or its event stream has ended.
pub const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct ServerCommand<'a> {
    pub program: &'a str,
    pub args: &'a [String],
    pub password: &'a str,
    pub shell: &'a Path,
    /// When this closes, so does OpenCode's stdin. That makes it abort its work, save it and exit.
    pub lifeline: watch::Receiver<()>,
}

pub struct Server {
    pub process: Child,
    pub port: u16,
    /// The task that keeps OpenCode's stdin open.
    stdin_holder: JoinHandle<()>,
}

impl ServerCommand<'_> {
    pub fn start(&self, variables: &[(&str, String)]) -> io::Result<Server> {
        let port = find_free_port()?;
        let mut command = std::process::Command::new(self.program);
        command
            .args(self.args)
            .args(["--hostname=127.0.0.1", &format!("--port={port}")])
            .envs(variables.iter().cloned())
            .env("SHELL", self.shell)
            .env_remove(BRIDGE_PASSWORD_VARIABLE)
            .env("OPENCODE_SERVER_PASSWORD", self.password)
            .env("OPENCODE_SERVER_USERNAME", USER_NAME)
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        abide_sys::die_with_parent(&mut command);
        let mut process = tokio::process::Command::from(command).spawn()?;

        let stdin = process.stdin.take();
        let mut lifeline = self.lifeline.clone();
        let stdin_holder = tokio::spawn(async move {
            // Nothing is ever sent, so this returns when the channel closes.
            let _ = lifeline.changed().await;
            drop(stdin);
        });
        Ok(Server { process, port, stdin_holder })
    }
}

impl Server {
    /// Closing stdin comes first, since it also reaches an OpenCode that a script has started.
    pub async fn end(mut self) -> io::Result<()> {
        self.stdin_holder.abort();
        match timeout(EXIT_TIMEOUT, self.process.wait()).await {
            Ok(exited) => exited.map(drop),
            Err(_) => self.process.kill().await,
        }
    }
}

fn find_free_port() -> io::Result<u16> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    Ok(listener.local_addr()?.port())
}
