//! From a thread's branch to its base: syncing, merging, clearing up, and pull requests.

mod clearing_up;
mod merging;
mod pull_requests;

use testkit::Sandbox;

use crate::daily::{runs, sh};

/// Starts a thread in a worktree, whose agent runs `script` and commits what that leaves.
#[track_caller]
fn thread_that_commits(sandbox: &Sandbox, flags: &[&str], script: &str) -> String {
    runs(sandbox, &format!("{script}; git add -A; git commit -m 'Do the work'"));
    let thread = sandbox.ok(&[&["run", "--detach", "--worktree"], flags, &["go"]].concat());
    sandbox.ok(&["wait", &thread]);
    thread
}

#[track_caller]
fn in_worktree(sandbox: &Sandbox, thread: &str, script: &str) -> String {
    sandbox.ok(&["exec", thread, "--", "sh", "-ec", script])
}

#[track_caller]
fn branches(sandbox: &Sandbox) -> String {
    sh(sandbox, "git branch --format='%(refname:short)' | xargs")
}

#[track_caller]
fn next_step(sandbox: &Sandbox, thread: &str) -> serde_json::Value {
    sandbox.http().get(&format!("/api/threads/{thread}/branch")).body["next_step"].take()
}
