//! Git as a forge or one of its other users runs it, with none of this machine's settings.

use std::path::Path;
use std::process::Command;

use crate::running::{Ran, Running};

pub fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", "/usr/bin:/bin").current_dir(dir);
    git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_TERMINAL_PROMPT", "0");
    git.args(["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.test"]);
    git
}

pub fn run(dir: &Path, args: &[&str]) -> Ran {
    Running::start(command(dir).args(args)).finish()
}

/// Naming the repository outright lets git work in one that belongs to another user, as Gitea's does.
pub fn run_in_bare(git_dir: &Path, args: &[&str]) -> Ran {
    Running::start(command(git_dir).arg("--git-dir=.").args(args)).finish()
}

pub fn tip(git_dir: &Path, branch: &str) -> Option<String> {
    let ran = run_in_bare(git_dir, &["rev-parse", "--verify", "--quiet", &format!("refs/heads/{branch}")]);
    (ran.code == 0).then(|| ran.ok())
}
