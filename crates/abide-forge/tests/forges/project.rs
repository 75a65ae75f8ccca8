//! A sandbox whose project is on a forge.

use std::collections::BTreeMap;
use std::time::Duration;

use abide_forge::{Forge, ForgeError, ForgeSettings, NewPullRequest, Retry};
use serde::Deserialize;
use testkit::forges::{self, TestForge};
use testkit::{Agent, Running, Sandbox};

#[derive(Deserialize)]
struct Config {
    forges: BTreeMap<String, ForgeSettings>,
}

pub fn sandbox() -> Sandbox {
    forges::install();
    // These tests run neither abide nor an agent.
    Sandbox::new("/usr/bin/false", Agent::Claude)
}

pub fn connect(sandbox: &Sandbox, server: &dyn TestForge) -> Forge {
    connect_to(sandbox, &server.remote_url(), &server.table())
}

pub fn connect_to(sandbox: &Sandbox, remote_url: &str, table: &str) -> Forge {
    let config: Config = toml::from_str(table).unwrap();
    Forge::of_remote(remote_url, &config.forges, sandbox.env.clone()).unwrap()
}

#[track_caller]
pub fn git(sandbox: &Sandbox, args: &[&str]) -> String {
    let mut git = sandbox.program("git", &["-c", "user.name=owner", "-c", "user.email=owner@example.test"]);
    Running::start(git.args(args)).finish().ok()
}

/// Writes `notes.txt`, and returns the commit.
pub fn commit(sandbox: &Sandbox, content: &str) -> String {
    sandbox.write("notes.txt", content);
    git(sandbox, &["add", "notes.txt"]);
    git(sandbox, &["commit", "--quiet", "--message=Change the notes"]);
    git(sandbox, &["rev-parse", "HEAD"])
}

/// Pushes `main`, and one more commit to each of `branches`. Returns that commit.
pub fn publish(sandbox: &Sandbox, server: &dyn TestForge, branches: &[&str]) -> String {
    git(sandbox, &["init", "--quiet"]);
    commit(sandbox, "one\n");
    server.publish(sandbox);
    let head = commit(sandbox, "one\ntwo\nthree\n");
    push(sandbox, branches);
    head
}

pub fn push(sandbox: &Sandbox, branches: &[&str]) {
    let refspecs: Vec<String> = branches.iter().map(|branch| format!("HEAD:refs/heads/{branch}")).collect();
    let mut args = vec!["push", "--quiet", "origin"];
    args.extend(refspecs.iter().map(String::as_str));
    git(sandbox, &args);
}

pub fn new_pull_request(branch: &str) -> NewPullRequest {
    NewPullRequest {
        branch: branch.into(),
        base: "main".into(),
        title: "Add two notes".into(),
        description: String::new(),
        is_draft: false,
    }
}

/// Waits for the outcome of a call.
pub fn wait<T>(call: impl Future<Output = T> + Send) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(call)
}

/// Asserts how a call fails, and that its cause and next step together hold each of `words`.
#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, ForgeError>, retry: Retry, words: &[&str]) {
    let error = outcome.unwrap_err();
    assert_eq!(error.retry, retry, "{error:?}");
    let text = format!("{}; {}", error.problem.message, error.problem.hint);
    for word in words {
        assert!(text.contains(word), "no {word:?} in {text:?}");
    }
}

pub const MINUTE: Duration = Duration::from_secs(60);
