//! Threads that work in a git worktree of their own.

use std::path::PathBuf;

use serde_json::json;
use testkit::Sandbox;
use testkit::model::{Step, bash};

use super::{repository, runs, sh};

/// Runs a thread in a new worktree, and returns the thread's id and the worktree's directory.
fn start(sandbox: &Sandbox) -> (String, PathBuf) {
    let thread = sandbox.json(&["run", "--worktree", "--json", "go"]);
    let id = thread["id"].as_str().unwrap();
    let dir = thread["dir"].as_str().unwrap();
    (id.into(), dir.into())
}

/// Has git run `script` in the middle of each checkout.
fn filter_checkouts(sandbox: &Sandbox, script: &str) {
    let filter = sandbox.script("smudge", &format!("#!/bin/sh\n{script}\nexec cat\n"));
    sandbox.write(".git/info/attributes", "a filter=test\n");
    sh(sandbox, &format!("git config filter.test.smudge {}", filter.display()));
}

#[test]
fn a_worktree_is_ready_to_run_and_archiving_removes_it_only_once_it_holds_no_work() {
    let sandbox = repository();
    sh(&sandbox, "printf KEY=1 > .env; echo cache > .git/info/exclude");
    sandbox.configure("[projects.'~/project']\ncopy = ['.env', 'absent']\nsetup = 'cat .env > ../setup-saw; mkdir cache; touch cache/seed'");
    runs(&sandbox, "echo two >> a");
    let (thread, dir) = &start(&sandbox);
    assert_eq!(sandbox.read("a"), "one\n");
    assert_eq!(sandbox.read(dir.join("a")), "one\ntwo\n");
    assert_eq!(sandbox.read(dir.join("../setup-saw")), "KEY=1");

    assert!(sandbox.ok(&["show", thread, "--all"]).contains("Did not copy absent"));
    let branch = sandbox.show(thread)["branch"].as_str().unwrap().to_owned();
    let archive_keeps_it_because = |reason: &str| sandbox.abide(&["archive", thread]).fails(0, &[reason]);
    archive_keeps_it_because("it has uncommitted changes");

    sandbox.ok(&["commit", thread, "-m", "second"]);
    assert!(sandbox.ok(&["diff", thread, "--branch"]).ends_with("+two"));
    archive_keeps_it_because("it has commits that are merged nowhere");

    sh(&sandbox, &format!("git merge {branch}"));
    sandbox.write(dir.join(".env"), "KEY=2");
    archive_keeps_it_because("it has new or changed files that git ignores");

    sandbox.write(dir.join(".env"), "KEY=1");
    sandbox.write(dir.join("cache/results"), "precious");
    archive_keeps_it_because("it has new or changed files that git ignores");

    std::fs::remove_file(dir.join("cache/results")).unwrap();
    sandbox.ok(&["archive", thread]);
    assert!(!dir.exists());
    assert_eq!(sh(&sandbox, "git branch"), "* main");

    sandbox.ok(&["send", thread, "once more"]);
    assert_eq!(sandbox.read(dir.join(".env")), "KEY=1", "it is made again");
    assert_eq!(sandbox.read(dir.join("a")), "one\ntwo\n", "it is made again");

    sh(&sandbox, &format!("git branch -m {branch} mine"));
    sandbox.ok(&["archive", thread]);
    assert!(!dir.exists());
    assert_eq!(sh(&sandbox, "git branch"), "* main\n  mine");
}

#[test]
fn a_worktree_follows_its_project_to_a_new_place() {
    let mut sandbox = repository();
    runs(&sandbox, "echo two >> a");
    let (thread, dir) = &start(&sandbox);
    sandbox.ok(&["host", "stop"]);

    sh(&sandbox, "mv ~/project ~/shop");
    sandbox.project = sandbox.home.join("shop");
    sandbox.abide(&["send", thread, "go on"]).fails(3, &["is gone", "--dir"]);

    sandbox.ok(&["set", thread, "--dir", "."]);
    assert_eq!(sandbox.ok(&["wait", thread]), "ack");
    assert_eq!(sandbox.show(thread)["dir"], json!(dir));
    assert!(sandbox.ok(&["diff", thread, "--uncommitted"]).ends_with("+two"));
}

#[test]
fn a_set_up_that_fails_pauses_the_thread_and_one_that_a_crash_cut_is_finished() {
    let sandbox = repository();
    sandbox.configure("[projects.'~/project']\nsetup = 'echo no such package; false'");
    sandbox.abide(&["run", "--worktree", "go"]).fails(3, &["set-up command failed", "no such package"]);

    let gate = sandbox.gate("setup");
    let thread = sandbox.json(&["list", "--json"])[0]["id"].as_str().unwrap().to_owned();
    sandbox.configure(&format!("[projects.'~/project']\nsetup = 'cd ~/project; {}'", gate.command()));
    sandbox.ok(&["continue", &thread]);
    gate.await_begun();

    sandbox.kill_host();
    sandbox.ok(&["host", "start"]);
    sandbox.until(&thread, |thread| thread["activity"] == "Setting up its worktree");
    gate.open();
    testkit::eventually("it runs again", || gate.log() == "began\nended\nbegan\n");
    gate.open();
    assert_eq!(sandbox.ok(&["wait", &thread]), "ack");
}

#[test]
fn a_checkout_and_a_set_up_that_are_killed_run_again() {
    let sandbox = repository();
    filter_checkouts(&sandbox, "echo git >> ~/tries; mkdir ~/killed-git && kill -9 0");
    sandbox.configure(
        "[projects.'~/project']\nsetup = 'echo setup >> ~/tries; ! mkdir ~/killed-setup || kill $$'",
    );

    let (_, dir) = start(&sandbox);

    assert_eq!(sandbox.read(dir.join("a")), "one\n");
    assert_eq!(sandbox.read("../tries"), "git\ngit\nsetup\nsetup\n");
}

#[test]
fn an_agent_never_starts_in_a_checkout_that_a_crash_cut() {
    for (is_reboot, log) in [(false, "began\nended\n"), (true, "began\nbegan\nended\n")] {
        let sandbox = repository();
        sandbox.write_profile(|_| true);
        let (thread, dir) = &start(&sandbox);
        sandbox.ok(&["host", "stop"]);
        std::fs::remove_dir_all(dir).unwrap();

        let gate = sandbox.gate("checkout");
        filter_checkouts(&sandbox, &format!("(cd ~/project; {}) >&2", gate.command()));
        runs(&sandbox, "cat a > ~/seen");
        sandbox.ok(&["send", thread, "--detach", "go"]);
        gate.await_begun();

        if is_reboot {
            sandbox.kill_everything(&[]);
        } else {
            sandbox.kill_host();
        }
        sandbox.write(dir.join("notes"), "mine");
        sandbox.ok(&["host", "start"]);
        gate.open();
        sandbox.ok(&["wait", thread]);

        assert_eq!(sandbox.read("../seen"), "one\n");
        assert_eq!(sandbox.read(dir.join("notes")), "mine");
        assert_eq!(gate.log(), log);
        assert!(!sh(&sandbox, "git worktree list").contains("locked"));
    }
}

#[test]
fn a_daemon_that_a_set_up_left_does_not_hold_up_the_next_host() {
    let sandbox = repository();
    sandbox.write_profile(|_| true);
    let gate = sandbox.gate("setup");
    sandbox.configure(&format!(
        "[projects.'~/project']\nsetup = 'sleep 600 & cd ~/project; {}'",
        gate.command()
    ));
    let thread = &sandbox.ok(&["run", "--worktree", "--detach", "go"]);
    gate.await_begun();

    sandbox.kill_host();
    sandbox.configure("");
    gate.open();
    sandbox.ok(&["host", "start"]);

    assert_eq!(sandbox.ok(&["wait", thread]), "ack");
}

#[test]
fn a_stop_takes_back_a_checkout() {
    let sandbox = repository();
    let gate = sandbox.gate("checkout");
    filter_checkouts(&sandbox, &format!("(cd ~/project; {}) >&2", gate.command()));
    let thread = &sandbox.ok(&["run", "--worktree", "--detach", "go"]);
    gate.await_begun();

    sandbox.ok(&["stop", thread]);

    testkit::eventually("only the host is left", || sandbox.processes() == [sandbox.host_pid()]);
    assert_eq!(sh(&sandbox, "git worktree list | wc -l"), "1");
}

#[test]
fn a_stop_ends_a_set_up() {
    let sandbox = repository();
    let gate = sandbox.gate("setup");
    sandbox.configure(&format!("[projects.'~/project']\nsetup = 'cd ~/project; {}'", gate.command()));
    let thread = &sandbox.ok(&["run", "--worktree", "--detach", "go"]);
    gate.await_begun();

    sandbox.ok(&["stop", thread]);

    sandbox.abide(&["wait", thread]).fails(1, &["stopped"]);
    testkit::eventually("only the host is left", || sandbox.processes() == [sandbox.host_pid()]);
}

#[test]
fn a_child_can_have_a_worktree_whose_branch_its_parent_is_told() {
    let sandbox = repository();
    let spawn = json!({"name": "scout", "prompt": "Your name as a child is scout.", "worktree": true});
    sandbox.model.replies([Step::Tool("mcp__abide__spawn_subagent", spawn)]);
    sandbox.model.replies_as("scout", [bash("git commit --allow-empty -m found")]);

    sandbox.ok(&["run", "go"]);

    let conversation = sandbox.model.last().conversation();
    let (_, from_branch) = conversation.split_once(", on the branch ").unwrap();
    let branch = from_branch.split('.').next().unwrap();
    assert_eq!(
        sh(&sandbox, &format!("git log -1 --format=%s {branch}; git log -1 --format=%s")),
        "found\nfirst"
    );
}
