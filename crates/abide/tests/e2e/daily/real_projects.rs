//! Diffs and worktrees where the host has a part in them. What git alone decides is tested in `abide-workspace`.

use serde_json::Value;
use testkit::{Sandbox, eventually};

use super::{repository, runs, sh};

fn changed_paths(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let changes = sandbox.json(&[&["diff", "--json"], args].concat());
    changes["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().into()).collect()
}

fn finished_thread(sandbox: &Sandbox, flags: &[&str], command: &str) -> String {
    runs(sandbox, command);
    let thread = sandbox.ok(&[&["run", "--detach", "go"], flags].concat());
    sandbox.ok(&["wait", &thread]);
    thread
}

fn runs_outside(sandbox: &Sandbox, flags: &str, command: &str) {
    runs(sandbox, command);
    sh(sandbox, &format!("claude -p {flags} --allowedTools=Bash outside"));
}

#[test]
fn a_response_goes_by_its_number_and_an_unknown_one_says_so() {
    let sandbox = repository();
    let thread = &finished_thread(&sandbox, &[], "echo two >> a");
    runs(&sandbox, "echo new > new");
    sandbox.ok(&["send", thread, "more"]);

    assert_eq!(changed_paths(&sandbox, &[thread, "--response", "1"]), ["a"]);
    assert_eq!(changed_paths(&sandbox, &[thread, "--response", "2"]), ["new"]);
    sandbox.abide(&["diff", thread, "--response", "3"]).fails(1, &["no response 3"]);
    let by_id = format!("/api/threads/{thread}/changes?of=response&response=999999");
    assert_eq!(sandbox.http().call("GET", &by_id, &Value::Null).status, 404);

    sandbox.ok(&["rewind", thread, "--yes"]);
    assert_eq!(changed_paths(&sandbox, &[thread]), ["a"]);
}

#[test]
fn a_threads_diff_has_the_work_that_was_done_in_the_agents_own_terminal() {
    let sandbox = repository();
    let thread = &finished_thread(&sandbox, &[], "echo two >> a");
    sandbox.ok(&["host", "stop"]);
    runs_outside(&sandbox, "-c", "echo new > new");
    sandbox.ok(&["import", "--all"]);

    assert_eq!(changed_paths(&sandbox, &[thread]), ["a", "new"]);
}

#[test]
fn a_continued_import_has_the_imported_work_in_its_diff() {
    let sandbox = repository();
    runs_outside(&sandbox, "", "echo two >> a");
    let imported = sandbox.json(&["import", "--all", "--json"]);
    let thread = imported[0]["thread"].as_str().unwrap();
    sandbox.ok(&["send", thread, "thanks"]);
    sandbox.write("later", "the user's own");

    assert_eq!(changed_paths(&sandbox, &[thread]), ["a"]);
    sandbox.abide(&["diff", thread]).fails(0, &["starts at the last commit before"]);
}

#[test]
fn an_archived_thread_keeps_its_diffs_and_two_threads_can_be_compared() {
    let sandbox = repository();
    let one = &finished_thread(&sandbox, &["--worktree"], "echo one > way; git add .; git commit -m one");
    let other = &finished_thread(&sandbox, &["--worktree"], "echo other > way");
    let compare = || sandbox.ok(&["diff", other, "--against", one]);
    assert!(compare().ends_with("-one\n+other"), "{}", compare());

    sh(&sandbox, &format!("git merge abide/{one:.8}"));
    sandbox.ok(&["archive", one]);

    assert_eq!(sh(&sandbox, "git worktree list | wc -l"), "2");
    for span in [&["--branch"][..], &["--response"], &[]] {
        assert_eq!(changed_paths(&sandbox, &[&[one.as_str()], span].concat()), ["way"]);
    }
    sandbox.abide(&["diff", one, "--uncommitted"]).fails(1, &["removed when it was archived"]);
    assert!(compare().ends_with("-one\n+other"));

    sh(&sandbox, "git init ~/unrelated");
    let unrelated = &finished_thread(&sandbox, &["--dir", "../unrelated"], "true");
    sandbox.abide(&["diff", other, "--against", unrelated]).fails(2, &["not in the same project"]);
}

#[test]
fn a_thread_that_starts_in_a_linked_worktree_gets_its_projects_copy_and_setup() {
    let sandbox = repository();
    sandbox.configure(
        "[projects.'~/project']\r\ncopy = ['.env']\r\nsetup = '''\r\ncat .env > made\r\ntrue\r\n'''\r\n",
    );
    sh(&sandbox, "echo KEY=1 > .env; git worktree add ../linked; mkdir ../linked/inner");

    let thread = sandbox.json(&["run", "--worktree", "--dir", "../linked/inner", "--json", "go"]);

    assert_eq!(sandbox.read(format!("{}/../made", thread["dir"].as_str().unwrap())), "KEY=1\n");
}

#[test]
fn a_stop_ends_a_set_up_that_a_killed_host_left_running() {
    let sandbox = repository();
    let set_up = sandbox.gate("setup");
    sandbox.configure(&format!(
        "[projects.'~/project']\nsetup = 'trap \"\" TERM; cd ~/project; {}'",
        set_up.command()
    ));
    let thread = &sandbox.ok(&["run", "--agent", "demo", "--worktree", "--detach", "go"]);
    set_up.await_begun();
    sandbox.kill_host();

    sandbox.ok(&["stop", thread]);

    eventually("only the host is left", || sandbox.processes() == [sandbox.host_pid()]);
}

#[test]
fn snapshots_come_back_with_a_backup() {
    let sandbox = repository();
    let thread = &finished_thread(&sandbox, &[], "echo two >> a");
    sandbox.ok(&["backup", "../saved"]);
    sandbox.ok(&["delete", thread]);
    sandbox.ok(&["host", "stop"]);

    sandbox.ok(&["restore", "../saved"]);

    assert!(sandbox.ok(&["diff", thread]).ends_with("+two"));
    sandbox.ok(&["rewind", thread, "--yes"]);
    assert_eq!(sandbox.read("a"), "one\n");
}

#[test]
fn claude_code_is_not_offered_a_move_to_a_worktree_that_abide_would_not_see() {
    let sandbox = repository();
    let enter = testkit::model::Step::Tool("EnterWorktree", serde_json::json!({"name": "aside"}));
    sandbox.model.replies([enter]);

    let thread = &finished_thread(&sandbox, &[], "echo two >> a");

    assert_eq!(changed_paths(&sandbox, &[thread]), ["a"]);
    assert!(!sandbox.model.last().body["tools"].to_string().contains(r#""name":"EnterWorktree""#));
}
