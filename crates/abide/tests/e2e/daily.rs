//! What makes abide a place for everyday work.

mod background;
mod changes;
mod data;
mod environment;
mod formats;
mod import;
mod naming;
pub mod outside;
mod real_projects;
mod search;
mod service;
mod tools;
mod usage;
mod worktrees;

use testkit::{Running, Sandbox};

/// Runs a line of shell in the project, and returns what it prints. The line has to succeed.
#[track_caller]
pub fn sh(sandbox: &Sandbox, line: &str) -> String {
    Running::start(&mut sandbox.program("sh", &["-ec", line])).finish().ok()
}

/// Makes a project with one commit, and an agent that may run anything.
pub fn repository() -> Sandbox {
    let sandbox = crate::trusting_sandbox();
    sandbox.write(
        "../.gitconfig",
        "[user]\nname = Dev\nemail = dev@example.test\n[init]\ndefaultBranch = main\n",
    );
    sh(
        &sandbox,
        "git init; echo one > a; echo old > b; echo .env > .gitignore; git add .; git commit -m first",
    );
    sandbox
}

/// Has the agent run `command` in a response of its own.
pub fn runs(sandbox: &Sandbox, command: &str) {
    sandbox.write("../job.sh", command);
    sandbox.model.replies([testkit::model::bash("sh ~/job.sh")]).replies([testkit::model::text("Done.")]);
}
