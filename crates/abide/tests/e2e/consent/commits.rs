//! A commit holds exactly what was shown, and no secret is kept.

use serde_json::json;
use testkit::Sandbox;
use testkit::model::{bash, text};

use crate::daily::{repository, runs, sh};

/// Starts a thread whose agent runs `command`, and returns its id once it has finished.
fn finished_thread(sandbox: &Sandbox, command: &str) -> String {
    runs(sandbox, command);
    let thread = sandbox.start("go");
    sandbox.ok(&["wait", &thread]);
    thread
}

#[test]
fn a_file_that_the_diff_shows_as_deleted_is_not_committed_with_its_new_secret() {
    let sandbox = repository();
    sh(&sandbox, "echo KEY= > .env; git add -f .env; git commit -m second");
    let thread = &finished_thread(&sandbox, "git rm --cached .env; echo KEY=real-key > .env");
    assert_eq!(sandbox.json(&["diff", thread, "--json"])["files"][0]["status"], "deleted");

    sandbox.ok(&["commit", thread, "-m", "third", ".env"]);
    assert_eq!(sh(&sandbox, "git show --name-status --format=; git status --short"), "D\t.env");
    let all_objects = sh(&sandbox, "git cat-file --batch-all-objects --batch | tr -cd '[:print:]'");
    assert!(!all_objects.contains("real-key"));
    assert_eq!(sandbox.read(".env"), "KEY=real-key\n");
}

#[test]
fn a_file_that_git_assumes_unchanged_is_neither_shown_nor_committed() {
    let sandbox = repository();
    sh(&sandbox, "git update-index --assume-unchanged b; echo private > b");
    let thread = &finished_thread(&sandbox, "echo two >> a");

    sandbox.ok(&["commit", thread, "-m", "second"]);
    assert_eq!(sh(&sandbox, "git show --name-status --format=; git ls-files -v b"), "M\ta\nh b");
}

#[test]
fn what_changed_after_the_user_looked_is_committed_only_once_they_have_looked_again() {
    let sandbox = repository();
    let thread = &finished_thread(&sandbox, "echo two >> a; mv b c");
    sandbox.ok(&["diff", thread]);
    sh(&sandbox, "echo unseen >> a; echo unseen > new; abide host restart");

    sandbox.abide(&["commit", thread, "-m", "second"]).fails(1, &["changes to a, new", "--uncommitted"]);
    sandbox.abide(&["commit", thread, "-m", "second", "a"]).fails(1, &["changes to a"]);
    sandbox.ok(&["commit", thread, "-m", "second", "b", "./c"]);
    sandbox.abide(&["commit", thread, "-m", "third", "."]).fails(1, &["changes to a, new"]);

    sandbox.ok(&["diff", thread, "--uncommitted"]);
    sandbox.ok(&["commit", thread, "-m", "third"]);
    assert_eq!(sh(&sandbox, "git log --format=%s; git status --short"), "third\nsecond\nfirst");
}

#[test]
fn a_client_is_held_to_the_versions_that_it_showed() {
    let sandbox = repository();
    let thread = &finished_thread(&sandbox, "echo two >> a");
    let version = sandbox.json(&["diff", thread, "--json"])["files"][0]["version"].clone();
    sh(&sandbox, &format!("echo three >> a; abide diff {thread} --uncommitted"));

    let commit = json!({"message": "second", "shown": {"a": version}});
    let reply = sandbox.http().call("POST", &format!("/api/threads/{thread}/commit"), &commit);

    assert_eq!(reply.status, 409);
}

#[test]
fn a_file_that_is_written_while_a_hook_runs_stays_out_of_the_commit() {
    let sandbox = repository();
    let hook = sandbox.script("hook", "#!/bin/sh\necho late >> a; echo tidy > b; git add b");
    std::os::unix::fs::symlink(hook, sandbox.project.join(".git/hooks/pre-commit")).unwrap();
    let thread = &finished_thread(&sandbox, "echo two >> a; echo untidy > b");

    sandbox.ok(&["commit", thread, "-m", "second"]);
    assert_eq!(sh(&sandbox, "git show HEAD:a HEAD:b; git status --short"), "one\ntwo\ntidy\n M a");
}

#[test]
fn a_refused_commit_leaves_the_index_as_it_was() {
    let sandbox = repository();
    let thread = &finished_thread(
        &sandbox,
        "echo two >> a; git add a; echo three >> a; echo x > new; git add -N new; rm b",
    );
    let print_index = "git status --short; git ls-files --stage";
    let before = sh(&sandbox, &format!("ln -s /bin/false .git/hooks/pre-commit; {print_index}"));

    sandbox.abide(&["commit", thread, "-m", "second"]).fails(1, &["git commit failed"]);
    sandbox.abide(&["commit", thread, "-m", "second", "a", "mistyped"]).fails(1, &["mistyped"]);

    assert_eq!(sh(&sandbox, print_index), before);
}

#[test]
fn the_first_commit_of_a_repository_can_take_a_large_file_by_its_name() {
    let sandbox = repository();
    sh(&sandbox, "rm -r .git; git init");
    let thread = &finished_thread(&sandbox, "head -c 11000000 /dev/zero > big");

    sandbox.ok(&["commit", thread, "-m", "first", "a", "big"]);
    assert_eq!(sh(&sandbox, "git ls-tree --name-only HEAD; git fsck --no-dangling"), "a\nbig");
}

#[test]
fn a_file_that_the_user_ignores_globally_is_in_no_snapshot() {
    let mut sandbox = repository();
    sandbox.write("../ignored", "*.key\n");
    sandbox.write("../other.gitconfig", "[core]\nexcludesFile = ~/ignored\n");
    // The host starts without the variable, and the login shell lacks it too.
    sandbox.ok(&["host", "start"]);
    let config = sandbox.home.join("other.gitconfig").display().to_string();
    sandbox.env.insert("GIT_CONFIG_GLOBAL".into(), config);
    let thread = &finished_thread(&sandbox, "echo secret > prod.key; echo two >> a");

    assert!(!sandbox.ok(&["diff", thread]).contains("prod.key"));

    sandbox.env.remove("GIT_CONFIG_GLOBAL");
    sandbox.ok(&["host", "stop"]);
    assert!(!sandbox.ok(&["diff", thread, "--uncommitted"]).contains("prod.key"));
}

#[test]
fn turns_that_a_message_from_the_web_app_imports_have_their_secrets_masked() {
    const SECRET: &str = "hunter2-0123456789";
    let mut sandbox = repository();
    sandbox.env.insert("DB_PASSWORD".into(), SECRET.into());
    sandbox.write_profile(|_| true);
    let thread = &finished_thread(&sandbox, "true");
    sandbox.ok(&["host", "stop"]);
    sandbox.model.replies([bash("printenv DB_PASSWORD")]).replies([text("Printed.")]);
    sh(&sandbox, "claude -p -c outside");

    sandbox.ok(&["host", "start"]);
    let sent =
        sandbox.http().call("POST", &format!("/api/threads/{thread}/messages"), &json!({"prompt": "next"}));
    assert_eq!(sent.status, 200);
    sandbox.ok(&["wait", thread]);

    assert!(sandbox.show(thread).to_string().contains("Printed."));
    assert_eq!(sh(&sandbox, &format!("grep -rl {SECRET} ~/abide || true")), "");
}

#[test]
fn the_threads_diff_does_not_vouch_for_what_was_uncommitted_before_it() {
    let sandbox = repository();
    sh(&sandbox, "echo KEY=real-key >> a");
    let thread = &finished_thread(&sandbox, "echo agent >> a");

    sandbox.ok(&["diff", thread]);
    sandbox.abide(&["commit", thread, "-m", "second"]).fails(1, &["changes to a"]);

    sandbox.ok(&["diff", thread, "--uncommitted"]);
    sandbox.ok(&["diff", thread]);
    sandbox.ok(&["commit", thread, "-m", "second"]);
}

#[test]
fn the_threads_diff_vouches_for_its_work_after_an_earlier_commit() {
    let sandbox = repository();
    let thread = &finished_thread(&sandbox, "echo two >> a");
    sh(&sandbox, "GIT_COMMITTER_DATE=2099-01-01T00:00 git commit -am second");
    runs(&sandbox, "echo three >> a");
    sandbox.ok(&["send", thread, "more"]);

    sandbox.ok(&["diff", thread]);
    sandbox.ok(&["commit", thread, "-m", "third"]);
}

#[test]
fn committing_all_that_was_shown_does_not_let_the_rest_through() {
    let sandbox = repository();
    let thread = &finished_thread(&sandbox, "echo two >> a");
    sandbox.ok(&["diff", thread]);
    sandbox.write("secret", "unseen");

    sandbox.ok(&["commit", thread, "-m", "second", "a"]);
    sandbox.abide(&["commit", thread, "-m", "third"]).fails(1, &["changes to secret"]);
}

#[test]
fn what_a_hook_adds_is_named_and_conflicts_are_refused() {
    let sandbox = repository();
    let hook = sandbox.script("hook", "#!/bin/sh\ngit add -A");
    std::os::unix::fs::symlink(hook, sandbox.project.join(".git/hooks/pre-commit")).unwrap();
    let thread = &finished_thread(&sandbox, "echo two >> a; echo more > other");
    let committed = sandbox.abide(&["commit", thread, "-m", "second", "a"]);
    assert_eq!(committed.stderr.trim(), "Your hooks added or changed: other");

    sh(&sandbox, "echo mine > a; git stash; echo theirs > a; git commit -am third; git stash pop || true");
    sandbox.abide(&["commit", thread, "-m", "fourth"]).fails(1, &["conflicts"]);
}
