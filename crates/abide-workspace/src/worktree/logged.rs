//! Running the commands that change a worktree, one at a time even over the death of whoever started one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use abide_core::model::clip;
use abide_core::problem::Result;
use abide_sys::Signal;

use crate::git::Git;
use crate::process::{Outcome, outcome, was_killed};

/// This shell holds the lock as its input, and keeps it from the command and from any daemon that this leaves.
const LOCK_HOLDER: &str = r#"trap : TERM; "$@" </dev/null; exit"#;

/// A git that was killed while it checked out has left its locks, and no index, which it writes last.
const FINISH_CHECKOUT: &str = r#"index=$(git rev-parse --git-path index) || exit
    git worktree unlock . 2>/dev/null
    test -e "$index" || { rm -f "$index.lock"; git checkout --force --no-recurse-submodules; }"#;

/// A file that takes the commands' output. It is locked while one runs, so one that outlived a host is waited for.
pub struct CommandLog {
    path: PathBuf,
    lock: File,
}

impl CommandLog {
    pub fn lock(path: PathBuf) -> Result<Self> {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let lock = File::options().create(true).append(true).open(&path)?;
        lock.lock()?;
        Ok(Self { path, lock })
    }

    /// Runs a command in the environment of `git`. If it is cancelled, it gets `end_with`.
    pub fn run(&self, words: &[&str], dir: &Path, git: &Git, end_with: Signal) -> Result<Outcome<()>> {
        let output = File::create(&self.path)?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", LOCK_HOLDER, "sh"]).args(words);
        command.current_dir(dir).env_clear().envs(&git.env);
        command.stdin(self.lock.try_clone()?).stdout(output.try_clone()?).stderr(output);
        let status = git.cancellation.run(&mut command, end_with, |mut holder| {
            let status = holder.wait()?;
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
        Ok(fs::remove_file(&self.path)?)
    }
}
