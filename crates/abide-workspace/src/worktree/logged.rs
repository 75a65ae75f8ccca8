//! Running the commands that change a worktree, one at a time even over the death of whoever started one.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use abide_core::model::clip;
use abide_core::problem::Result;
use abide_sys::Signal;

use crate::git::Git;
use crate::process::{Cancellation, Outcome, outcome, was_killed};

const TIME_TO_END: Duration = Duration::from_secs(2);

/// This shell holds the lock as its input, and keeps it from the command and from any daemon that this leaves.
const LOCK_HOLDER: &str = r#"trap : TERM; "$@" </dev/null; exit"#;

/// A git that was killed while it checked out has left its locks, and no index, which it writes last.
/// A power cut can leave an empty one.
const FINISH_CHECKOUT: &str = r#"index=$(git rev-parse --git-path index) || exit
    git worktree unlock . 2>/dev/null
    test -s "$index" || { rm -f "$index" "$index.lock"; git checkout --force --no-recurse-submodules; }"#;

/// A file that takes the commands' output. It is locked while one runs, so one that outlived a host is waited for.
pub struct CommandLog {
    path: PathBuf,
    lock: File,
}

impl CommandLog {
    /// A command that is waited for is ended if the wait is cancelled.
    pub fn lock(path: PathBuf, cancellation: &Cancellation) -> Result<Self> {
        let log = Self::open(path)?;
        match log.running_group() {
            Some(group) => cancellation.adopt(group, Signal::TERM, || log.lock.lock())?,
            None => log.lock.lock()?,
        }
        Ok(log)
    }

    /// Ends any command that is still running, and then takes the lock.
    pub fn seize(path: PathBuf) -> Result<Self> {
        let log = Self::open(path)?;
        if let Some(group) = log.running_group() {
            abide_sys::signal_group(group, Signal::KILL);
        }
        log.lock.lock()?;
        Ok(log)
    }

    /// On SIGTERM, git takes back what it has half made. Whatever does not heed that is killed.
    pub fn end_command(path: PathBuf) -> Result<()> {
        let Ok(lock) = File::open(&path) else { return Ok(()) };
        let log = Self { path, lock };
        let Some(group) = log.running_group() else { return Ok(()) };
        abide_sys::signal_group(group, Signal::TERM);
        let deadline = Instant::now() + TIME_TO_END;
        while abide_sys::group_is_alive(group) {
            if Instant::now() > deadline {
                abide_sys::signal_group(group, Signal::KILL);
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    fn open(path: PathBuf) -> Result<Self> {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let lock = File::options().create(true).append(true).open(&path)?;
        Ok(Self { path, lock })
    }

    /// It has the process id and the start time of the shell that last held the lock.
    fn holder_file(&self) -> PathBuf {
        self.path.with_extension("holder")
    }

    fn running_group(&self) -> Option<u32> {
        if !matches!(self.lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return None;
        }
        let holder = fs::read_to_string(self.holder_file()).ok()?;
        let (pid, birth) = holder.split_once(' ')?;
        let process = abide_sys::process(pid.parse().ok()?)?;
        if process.birth == birth { Some(process.pid) } else { None }
    }

    /// Runs a command in the environment of `git`. If it is cancelled, it gets `end_with`.
    pub fn run(&self, words: &[&str], dir: &Path, git: &Git, end_with: Signal) -> Result<Outcome<()>> {
        let output = File::create(&self.path)?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", LOCK_HOLDER, "sh"]).args(words);
        command.current_dir(dir).env_clear().envs(&git.env);
        command.stdin(self.lock.try_clone()?).stdout(output.try_clone()?).stderr(output);
        let status = git.cancellation.run(&mut command, end_with, |mut holder| {
            if let Some(process) = abide_sys::process(holder.id()) {
                // Without this file, a later host can only wait for the command.
                let _ = fs::write(self.holder_file(), format!("{} {}", process.pid, process.birth));
            }
            let status = holder.wait()?;
            let _ = fs::remove_file(self.holder_file());
            // What a killed one leaves must not work beside the next try. What any other leaves is meant to run.
            if was_killed(status) {
                abide_sys::signal_group(holder.id(), Signal::KILL);
            }
            Ok(status)
        })?;
        Ok(outcome(status))
    }

    /// It does nothing to a checkout that is whole.
    pub fn finish_checkout(&self, root: &Path, git: &Git) -> Result<Outcome<()>> {
        self.run(&["/bin/sh", "-c", FINISH_CHECKOUT], root, git, Signal::TERM)
    }

    /// The last lines of the last command, in a form that can follow a sentence. It is empty if there are none.
    pub fn last_words(&self, mask: &dyn Fn(&str) -> String) -> Result<String> {
        let said = mask(&String::from_utf8_lossy(&fs::read(&self.path)?));
        let said = said.trim_end();
        let last_lines = said.rmatch_indices('\n').nth(9).map_or(said, |(at, _)| &said[at + 1..]);
        Ok(if last_lines.is_empty() { String::new() } else { format!(":\n{}", clip(last_lines, 2000)) })
    }

    pub fn remove(self) -> Result<()> {
        let _ = fs::remove_file(self.holder_file());
        Ok(fs::remove_file(&self.path)?)
    }
}
