//! Work outside the journal is finished whatever cuts it off, and holds up no thread but its own.

use std::path::{Path, PathBuf};

use abide_sys::Signal;
use serde_json::Value;
use testkit::model::{Hold, bash, text};
use testkit::{Gate, Sandbox, eventually};

use crate::daily::{repository, runs, sh};
use crate::{sandbox, says};

const FILES: usize = 5000;

/// A thread that is idle in a worktree of a large repository.
struct LargeWorktree {
    sandbox: Sandbox,
    thread: String,
    dir: PathBuf,
}

impl LargeWorktree {
    fn new() -> Self {
        let sandbox = repository();
        sandbox.write_profile(|_| true);
        sh(
            &sandbox,
            &format!("mkdir many; cd many; seq {FILES} | xargs touch; git add .; git commit -qm many"),
        );
        let started = sandbox.json(&["run", "--worktree", "--json", "go"]);
        let thread = started["id"].as_str().unwrap().into();
        let dir = started["dir"].as_str().unwrap().into();
        Self { sandbox, thread, dir }
    }

    /// Holds the next removal just after it has found no work in the worktree.
    fn hold_removal(&self) -> Gate {
        let gate = self.sandbox.gate("removal");
        let hold_once =
            format!("mkdir ~/held 2> /dev/null && (cd ~/project; {}) > /dev/null", gate.command());
        let script = format!(
            "#!/bin/sh\ncase \"$*\" in *'rev-list -1'*--not*) {hold_once};; esac\nexec /usr/bin/git \"$@\"\n"
        );
        self.sandbox.script("git", &script);
        gate
    }

    #[track_caller]
    fn assert_removed_in_the_end(&self) {
        let has_files =
            |dir: &Path| sh(&self.sandbox, &format!("find {} -name {FILES} || true", dir.display()));
        eventually("nothing of the worktree is left", || {
            has_files(self.dir.parent().unwrap()).is_empty() && sh(&self.sandbox, "git branch") == "* main"
        });
        assert!(!self.dir.exists());
        assert_eq!(sh(&self.sandbox, "git worktree list | wc -l"), "1");
    }

    #[track_caller]
    fn assert_next_agent_finds_all_files(&self) {
        runs(&self.sandbox, "ls many | wc -l > ~/found; git status --porcelain > ~/changed");
        self.sandbox.ok(&["send", &self.thread, "count"]);
        assert_eq!(self.sandbox.read("../found").trim(), FILES.to_string());
        assert_eq!(self.sandbox.read("../changed"), "");
    }
}

#[test]
fn a_message_that_comes_during_an_archive_gets_a_whole_worktree() {
    let worktree = LargeWorktree::new();
    let LargeWorktree { sandbox, thread, .. } = &worktree;
    let removal = worktree.hold_removal();
    let archive = sandbox.spawn(&["archive", thread]);
    removal.await_begun();
    let has_agent = || sandbox.machine_home().join("keepers").read_dir().unwrap().next().is_some();
    eventually("the archived thread's keeper has gone", || !has_agent());

    let until_archive_ends = Hold::default();
    let count = bash("ls many | wc -l > ~/found");
    sandbox.model.replies([until_archive_ends.step(), count]).replies([text("Counted.")]);
    sandbox.ok(&["send", thread, "--detach", "count"]);
    assert!(!has_agent(), "an agent was started in a worktree that is being removed");
    removal.open();
    archive.finish().ok();
    until_archive_ends.release();

    assert_eq!(sandbox.ok(&["wait", thread]), "Counted.");
    assert_eq!(sandbox.read("../found").trim(), FILES.to_string());
    assert_eq!(sandbox.show(thread)["archived"], false);
}

#[test]
fn an_archive_goes_on_after_ctrl_c() {
    let worktree = LargeWorktree::new();
    let removal = worktree.hold_removal();
    let archive = worktree.sandbox.spawn(&["archive", &worktree.thread]);
    removal.await_begun();

    abide_sys::signal(archive.child.id(), Signal::INT);
    eventually("the command has ended", || !testkit::is_alive(archive.child.id()));
    removal.open();

    worktree.assert_removed_in_the_end();
    worktree.assert_next_agent_finds_all_files();
}

#[test]
fn an_archive_that_a_reboot_cuts_off_among_the_files_is_finished() {
    let worktree = LargeWorktree::new();
    let LargeWorktree { sandbox, thread, dir } = &worktree;
    let _archive = sandbox.spawn(&["archive", thread]);
    eventually("files have begun to go", || dir.join("many").read_dir().map_or(0, Iterator::count) < FILES);

    sandbox.kill_everything(&[]);
    sandbox.ok(&["host", "start"]);

    worktree.assert_removed_in_the_end();
    worktree.assert_next_agent_finds_all_files();
}

#[test]
fn a_message_after_a_removal_that_was_cut_off_gets_a_whole_worktree() {
    let worktree = LargeWorktree::new();
    let LargeWorktree { sandbox, thread, .. } = &worktree;
    sandbox.crash_at("worktree-moved-aside", "");
    let _archive = sandbox.spawn(&["archive", thread]);
    eventually("the host has died", || sandbox.has_crashed_at("worktree-moved-aside"));
    sandbox.kill_everything(&[]);

    worktree.assert_next_agent_finds_all_files();
}

#[test]
fn a_deletion_that_is_cut_off_is_finished_by_the_next_host() {
    for (point, subject) in
        [("call-stored", ""), ("job-begun", "Delete"), ("files-deleted", ""), ("thread-deleted", "")]
    {
        let sandbox = repository();
        runs(&sandbox, "yes zanzibar | head -3000 | tee made");
        let thread = &sandbox.start("tell of zanzibar");
        sandbox.ok(&["wait", thread]);
        let find_traces = format!(
            "cd $ABIDE_HOME; grep -rla -e anzibar -e {thread} . || true; find . -name '{thread}*' || true"
        );
        assert!(sh(&sandbox, &find_traces).contains("journal.sqlite"));

        sandbox.crash_at(point, subject);
        let host = sandbox.host_pid();
        assert!(sandbox.http().try_call("DELETE", &format!("/api/threads/{thread}"), &Value::Null).is_none());
        eventually("the host has died", || !testkit::is_alive(host));
        sandbox.ok(&["host", "start"]);

        eventually(&format!("no trace is left after {point}"), || sh(&sandbox, &find_traces).is_empty());
        assert_eq!(sandbox.ok(&["list", "--json"]), "[]");
        sandbox.ok(&["check"]);
    }
}

#[test]
fn a_notification_that_is_due_when_the_host_dies_is_started_by_the_next() {
    let sandbox = sandbox();
    sandbox.configure("notify = 'cat >> ~/events'");
    sandbox.model.replies([bash("touch made")]).replies([text("Made.")]);
    sandbox.crash_at("line-committed", "can_use_tool");
    let thread = &sandbox.start("go");
    eventually("the host has died", || sandbox.has_crashed_at("line-committed"));
    assert_eq!(sandbox.read("../events"), "");

    sandbox.ok(&["host", "start"]);
    eventually("it has been told of the request", || sandbox.read("../events").contains("Run touch made"));
    sandbox.ok(&["host", "restart"]);
    sandbox.answer(thread, &["allow"]);

    eventually("it has been told of the end", || sandbox.read("../events").contains("Made."));
    assert_eq!(sandbox.read("../events").lines().count(), 2);
}

#[test]
fn slow_set_ups_keep_no_other_thread_from_continuing() {
    const SLOW_THREADS: usize = 5;
    let sandbox = repository();
    sandbox.write_profile(|_| true);
    let set_up = sandbox.gate("setup");
    sandbox.configure(&format!("[projects.'~/project']\nsetup = 'cd ~/project; {}'", set_up.command()));
    let runs_begun = || set_up.log().matches("began").count();
    for _ in 0..SLOW_THREADS {
        sandbox.ok(&["run", "--agent", "demo", "--worktree", "--detach", "go"]);
    }
    eventually("all the set-ups run", || runs_begun() == SLOW_THREADS);
    let hold = Hold::default();
    sandbox.model.replies([text("Half "), hold.step()]).replies([text("Whole.")]);
    let other = &sandbox.start("go");
    sandbox.until(other, says("Half"));

    sandbox.kill_everything(&[]);
    sandbox.ok(&["host", "start"]);

    sandbox.until(other, says("Whole."));
    eventually("all the set-ups run again", || runs_begun() == 2 * SLOW_THREADS);
    assert!(!set_up.log().contains("ended"));
}

#[test]
fn a_set_up_that_has_outlived_its_host_does_not_hold_up_an_archive() {
    let sandbox = repository();
    let set_up = sandbox.gate("setup");
    sandbox.configure(&format!("[projects.'~/project']\nsetup = 'cd ~/project; {}'", set_up.command()));
    let thread = &sandbox.ok(&["run", "--agent", "demo", "--worktree", "--detach", "go"]);
    set_up.await_begun();
    sandbox.kill_host();

    sandbox.ok(&["archive", thread]);

    sandbox.ok(&["host", "stop"]);
    eventually("nothing is left running", || sandbox.processes().is_empty());
    assert!(!set_up.log().contains("ended"));
}

#[test]
fn a_resumed_agent_is_launched_once() {
    let sandbox = repository();
    let thread = &sandbox.start("first");
    sandbox.ok(&["wait", thread]);
    sandbox.ok(&["host", "stop"]);

    sandbox.ok(&["send", thread, "second"]);

    assert_eq!(sandbox.read(sandbox.abide_home().join("host.log")), "");
}

#[test]
fn a_restore_that_is_cut_off_in_the_middle_says_so_and_can_be_repeated() {
    let sandbox = repository();
    sandbox.ok(&["run", "go"]);
    sandbox.ok(&["backup", "../saved"]);
    sandbox.ok(&["host", "stop"]);
    sandbox.crash_at("home-set-aside", "");
    sandbox.abide(&["restore", "../saved"]);

    sandbox.abide(&["list"]).fails(1, &["`abide restore` was cut off", "before-restore", "run it again"]);

    sandbox.ok(&["restore", "../saved"]);
    assert_eq!(sandbox.json(&["list", "--json"])[0]["title"], "go");
}
