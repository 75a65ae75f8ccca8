//! Finding threads: by name, as `last`, with filters and by completion; and waiting for several.

use serde_json::Value;
use testkit::model::{Hold, Step};
use testkit::{Running, Sandbox};

use super::{repository, sh};
use crate::pty::Terminal;
use crate::sandbox;

#[track_caller]
fn start_named(sandbox: &Sandbox, name: &str, flags: &[&str]) -> String {
    sandbox.ok(&[&["run", "--detach", "--name", name], flags, &["go"]].concat())
}

#[track_caller]
fn listed_names(sandbox: &Sandbox, filters: &[&str]) -> Vec<Value> {
    let threads = sandbox.json(&[&["list", "--json"], filters].concat());
    threads.as_array().unwrap().iter().map(|thread| thread["name"].clone()).collect()
}

/// Asks bash itself, with abide's script loaded, for the completions of the last of `words`.
#[track_caller]
fn completions(sandbox: &Sandbox, words: &[&str]) -> Vec<String> {
    let script = r#"source <(abide completions bash)
        COMP_WORDS=(abide "$@") COMP_CWORD=$#
        completer=$(complete -p abide | sed 's/.*-F \([^ ]*\).*/\1/')
        "$completer" abide "${COMP_WORDS[COMP_CWORD]}"
        printf '%s\n' "${COMPREPLY[@]}""#;
    let mut bash = sandbox.program("bash", &[&["-c", script, "bash"], words].concat());
    Running::start(&mut bash).finish().ok().lines().map(String::from).collect()
}

#[test]
fn a_name_stands_for_its_thread_and_for_no_other() {
    let sandbox = sandbox();
    let first = &start_named(&sandbox, "flaky-cart-test", &["--agent", "demo"]);
    let second = &start_named(&sandbox, "db", &["--agent", "demo"]);

    assert_eq!(sandbox.show("flaky-cart-test")["id"], *first);
    assert_eq!(sandbox.http().get("/api/threads/db").body["id"], *second);
    let hint = format!("abide wait {:.8}", first);
    sandbox.abide(&["wait", "flaky-cart-test", "--timeout", "0"]).fails(4, &[&hint]);

    sandbox.abide(&["run", "--agent", "demo", "--name", "db", "go"]).fails(1, &[&second[..8], "--name ''"]);
    sandbox.abide(&["set", first, "--name", "db"]).fails(1, &[&second[..8]]);
    sandbox.abide(&["set", first, "--name", "two words"]).fails(2, &["letters"]);
    assert_eq!(listed_names(&sandbox, &[]).len(), 2);

    sandbox.ok(&["set", "db", "--name", ""]);
    sandbox.ok(&["set", "flaky-cart-test", "--name", "db"]);
    assert_eq!(sandbox.show("db")["id"], *first);
    sandbox.abide(&["show", "flaky-cart-test"]).fails(1, &["no thread", "abide list"]);
    sandbox.ok(&["check"]);
}

#[test]
fn last_is_the_thread_that_the_user_last_used_in_this_project() {
    let sandbox = repository();
    sh(&sandbox, "mkdir src ../project-two");
    sandbox.abide(&["show", "last"]).fails(1, &["no thread", "abide run"]);
    let older = &start_named(&sandbox, "older", &["--agent", "demo"]);
    let newer = &start_named(&sandbox, "newer", &["--agent", "demo", "--dir", "src"]);
    let other = &start_named(&sandbox, "other", &["--agent", "demo", "--dir", "../project-two"]);
    let last_in = |dir: &str| {
        let shown: Value =
            serde_json::from_str(&sh(&sandbox, &format!("cd {dir}; abide show last --json"))).unwrap();
        shown["id"].as_str().unwrap().to_owned()
    };

    assert_eq!(last_in("."), *newer);
    assert_eq!(last_in("../project-two"), *other);
    sandbox.ok(&["send", older, "--detach", "more"]);
    assert_eq!(last_in("src"), *older);
    sandbox.ok(&["archive", "last"]);
    assert_eq!(last_in("."), *newer);
}

#[test]
fn what_an_agent_starts_or_sends_is_marked_and_is_not_the_last_thread() {
    let sandbox = crate::trusting_sandbox();
    start_named(&sandbox, "older", &["--agent", "demo"]);
    let commands = "abide run -d --agent demo --name new hello; abide send older -d more";
    sandbox.model.replies([testkit::model::bash(commands)]);
    sandbox.ok(&["run", "--name", "mine", "go"]);

    assert_eq!(sandbox.json(&["show", "last", "--json"])["name"], "mine");
    assert!(sandbox.ok(&["show", "new"]).contains("From an agent:"));
    assert!(!sandbox.ok(&["show", "mine"]).contains("From an agent:"));
    sandbox.ok(&["archive", "mine", "older"]);
    sandbox.abide(&["show", "last"]).fails(1, &["no thread"]);
}

#[test]
fn threads_are_filtered_and_waited_for_together() {
    let mut sandbox = sandbox();
    sandbox.env.insert("CLAUDE_CODE_MAX_RETRIES".into(), "0".into());
    sh(&sandbox, "mkdir web web-two");
    let hold = Hold::default();
    sandbox.model.replies([Step::Fail(501, "")]).replies([hold.step()]);
    let broken = &start_named(&sandbox, "broken", &["--dir", "web"]);
    sandbox.abide(&["wait", broken]).fails(1, &[]);
    let slow = &start_named(&sandbox, "slow", &["--dir", "web-two"]);
    hold.await_reached();

    assert_eq!(listed_names(&sandbox, &["--state", "working"]), ["slow"]);
    assert_eq!(listed_names(&sandbox, &["--dir", "web"]), ["broken"]);
    assert_eq!(listed_names(&sandbox, &["--dir", ".", "--agent", "claude"]), ["slow", "broken"]);
    assert!(listed_names(&sandbox, &["--state", "failed", "--agent", "codex"]).is_empty());
    sandbox.abide(&["list", "--state", "done"]).fails(2, &["idle"]);
    let page = sandbox.http().get("/api/threads?state=failed&limit=1").body;
    assert_eq!(page["threads"][0]["id"], *broken);
    assert_eq!(page["next"], Value::Null);

    let first = sandbox.abide(&["wait", "slow", "broken", "--any"]);
    assert_eq!((first.code, first.stdout), (1, format!("{broken} failed broken\n")));
    sandbox.abide(&["wait", "slow", "broken", "--timeout", "0"]).fails(4, &["timed out"]);
    sandbox.abide(&["wait", "slow", "nobody"]).fails(1, &["no thread"]);

    let doomed = &sandbox.ok(&["run", "--detach", "--agent", "demo", "go"]);
    sandbox.ok(&["delete", doomed]);
    let all = sandbox.spawn(&["wait", "slow", "broken", doomed]);
    testkit::eventually("the first is reported", || all.stdout().contains(broken));
    sandbox.kill_host();
    hold.release();
    let all = all.finish();
    assert_eq!((all.code, all.stdout), (1, format!("{broken} failed broken\n{slow} completed slow\n")));
}

#[test]
fn the_shell_completes_flags_agents_modes_and_threads() {
    let sandbox = sandbox();
    sandbox.configure("[agents.cobol]\nprotocol = 'acp'\ncommand = ['cobol']");

    assert_eq!(completions(&sandbox, &["send", "x", "--ste"]), ["--steer"]);
    assert_eq!(completions(&sandbox, &["run", "--agent", "cob"]), ["cobol"]);
    assert_eq!(completions(&sandbox, &["run", "--mode", "ed"]), ["edits"]);
    assert_eq!(completions(&sandbox, &["show", "l"]), ["last"]);
    sandbox.abide(&["host", "status"]).fails(1, &["no host"]);

    start_named(&sandbox, "shop", &["--agent", "demo"]);
    let unnamed = sandbox.ok(&["run", "--detach", "--agent", "demo", "go"]);
    assert_eq!(completions(&sandbox, &["wait", "last", "sh"]), ["shop"]);
    assert_eq!(completions(&sandbox, &["diff", "shop", "--against", &unnamed[..3]]), [&unnamed[..8]]);
}

#[test]
fn bash_escapes_a_path_that_it_completes_and_goes_on_from_there() {
    let sandbox = sandbox();
    sandbox.write("my docs/notes.md", "");
    start_named(&sandbox, "shop", &["--agent", "demo"]);
    let mut bash = Terminal::run(&sandbox, &["exec", "shop", "--", "bash", "--norc", "-i"]);

    bash.press("source <(abide completions bash); PS1=$((6 * 7))'> '\r");
    bash.type_at("42> ", "abide run --attach my\t");
    bash.type_at(r"my\ docs/", "no\t");
    testkit::eventually("the file is completed", || bash.shows("notes.md"));
}
