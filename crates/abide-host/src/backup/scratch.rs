//! A directory for half-written files, which goes away however this process ends.
//!
//! A small shell removes it once this process has closed a pipe, which even SIGKILL does. A power cut ends that
//! shell too, so each new scratch directory first removes those beside it that nobody has locked.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const PREFIX: &str = ".abide-partial-";

pub struct Scratch {
    pub dir: PathBuf,
    remover: Child,
    _lock: File,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        remove_abandoned(parent)?;
        let dir = parent.join(format!("{PREFIX}{}", uuid::Uuid::new_v4().simple()));

        // The shell has a session of its own, so that Ctrl-C does not reach it.
        let mut command = Command::new("/bin/sh");
        abide_sys::detach(&mut command).args(["-c", r#"read -r _; rm -rf -- "$0""#]).arg(&dir);
        command.env_clear().envs(abide_machine::bare_environment());
        let remover = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;

        DirBuilder::new().mode(0o700).create(&dir)?;
        let lock = File::open(&dir)?;
        // Some network file systems lock no directories. There, none is ever taken for abandoned.
        let _ = lock.try_lock();
        Ok(Self { dir, remover, _lock: lock })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.remover.wait();
    }
}

fn remove_abandoned(parent: &Path) -> io::Result<()> {
    for entry in fs::read_dir(parent)?.flatten() {
        let is_scratch = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_scratch && File::open(entry.path()).is_ok_and(|dir| dir.try_lock().is_ok()) {
            // One that belongs to another user stays.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}
