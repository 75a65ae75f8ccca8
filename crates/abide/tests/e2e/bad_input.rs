//! Bad input gets a clear error and loses nothing. Awkward input just works.

use serde_json::json;
use testkit::Running;
use testkit::model::{bash, text};

use crate::{outline, sandbox, trusting_sandbox};

#[test]
fn a_wrong_call_names_its_cause_and_stores_nothing() {
    let sandbox = sandbox();
    let run = |args: &[&str]| sandbox.abide(&[&["run"], args].concat());

    run(&[" \n"]).fails(2, &["empty", "next:"]);
    run(&[]).fails(2, &["empty"]);
    run(&["--dir", "nowhere", "hi"]).fails(2, &["nowhere", "No such file"]);
    run(&["--agent", "clade", "hi"]).fails(2, &["no agent named `clade`", "claude, codex, demo"]);
    run(&["--mode", "yolo", "hi"]).fails(2, &["no mode `yolo`", "plan, ask, edits, full"]);
    run(&["--attach", "absent.png", "hi"]).fails(2, &["absent.png"]);
    run(&["--detatch"]).fails(2, &["--detatch"]);
    Running::with_input(&mut sandbox.command(&["run"]), b"\xff\xfe").finish().fails(2, &["UTF-8"]);
    for command in ["show", "wait", "stop", "continue", "queue"] {
        sandbox.abide(&[command, "no/such thread"]).fails(1, &["no thread", "abide list"]);
    }
    sandbox.abide(&["show", ""]).fails(2, &["THREAD"]);

    assert_eq!(sandbox.ok(&["list", "--json"]), "[]");
}

#[test]
fn an_agent_that_is_not_installed_is_named_with_a_way_out() {
    let sandbox = sandbox();
    std::fs::remove_file(sandbox.script("claude", "")).unwrap();

    sandbox.abide(&["run", "hi"]).fails(1, &["no agent is installed", "npm install", "--agent demo"]);
    let doctor = sandbox.abide(&["doctor"]);
    assert_eq!(doctor.code, 1);
    assert!(doctor.stdout.contains("not installed"));
    assert_eq!(sandbox.ok(&["list", "--json"]), "[]");
}

#[test]
fn an_agent_that_is_not_signed_in_says_so_and_the_message_is_answered_once_it_is() {
    let sandbox = sandbox();
    let signed_out =
        |args: &[&str]| Running::start(sandbox.command(args).env_remove("ANTHROPIC_API_KEY")).finish();

    let thread = &signed_out(&["run", "--detach", "mend the roof"]).ok();
    signed_out(&["wait", thread]).fails(1, &["not signed in", "claude auth login"]);
    assert!(signed_out(&["doctor"]).stdout.contains("not signed in"));

    sandbox.ok(&["continue", thread]);
    assert_eq!(sandbox.ok(&["wait", thread]), "ack");
    assert!(sandbox.model.last().conversation().contains("mend the roof"));
}

#[test]
fn a_mistyped_configuration_is_named_by_its_line_with_or_without_a_host() {
    let sandbox = sandbox();
    sandbox.configure("default_agent = \"demo\"\n\ncontinue_after_restrat = \"ask\"\n");
    let words = ["config.toml, line 3", "continue_after_restrat", "continue_after_restart"];
    sandbox.abide(&["host", "start"]).fails(1, &words);
    sandbox.abide(&["list"]).fails(1, &words);

    sandbox.configure("");
    sandbox.ok(&["host", "start"]);
    let host = sandbox.host_pid();
    sandbox.configure("\n\ncontinue_after_restrat = \"ask\"\n");
    sandbox.abide(&["run", "hi"]).fails(1, &words);
    sandbox.abide(&["host", "restart"]).fails(1, &words);
    assert_eq!(sandbox.host_pid(), host);
}

#[test]
fn a_journal_from_a_newer_version_is_left_untouched() {
    let sandbox = sandbox();
    sandbox.ok(&["list"]);
    sandbox.ok(&["host", "stop"]);
    let path = sandbox.abide_home().join("journal.sqlite");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&path).unwrap();

    for command in ["list", "check"] {
        sandbox.abide(&[command]).fails(1, &["newer version", "upgrade abide"]);
    }
    assert!(std::fs::read(&path).unwrap() == before);
}

#[test]
fn a_prompt_may_start_with_a_hyphen_or_come_with_crlf_in_any_script() {
    let sandbox = sandbox();
    let thread = &sandbox.start("- fix this");
    sandbox.ok(&["send", thread, "--help me out"]);
    sandbox.ok(&["send", thread, "--", "--version"]);
    let piped = "\u{feff}修正して\r\nשלום 🙂\r\n";
    Running::with_input(&mut sandbox.command(&["send", thread]), piped.as_bytes()).finish().ok();

    let prompts = ["- fix this", "--help me out", "--version", "修正して\nשלום 🙂"];
    let shown = outline(&sandbox.show(thread));
    let shown_prompts: Vec<_> = shown.iter().filter_map(|line| line.strip_prefix("> ")).collect();
    assert_eq!(shown_prompts, prompts);
    for (request, prompt) in sandbox.model.requests().iter().zip(prompts) {
        assert!(request.news().contains(prompt), "{prompt}");
    }
}

#[test]
fn paths_may_have_spaces_and_any_script_and_the_home_may_be_too_long_for_a_socket() {
    let mut sandbox = trusting_sandbox();
    let home = sandbox.home.join("a long name ".repeat(12)).join("дом");
    sandbox.env.insert("ABIDE_HOME".into(), home.display().to_string());
    sandbox.write("../mön projet 日本/file", "");
    sandbox.model.replies([bash("pwd")]).replies([text("done")]);

    let thread = sandbox.json(&["run", "--json", "--dir", "../mön projet 日本", "where?"]);
    let dir = json!(sandbox.home.join("mön projet 日本"));
    assert_eq!(thread["dir"], dir);
    assert_eq!(thread["responses"][0]["items"][0]["output"], dir);

    let id = thread["id"].as_str().unwrap();
    sandbox.kill_host();
    assert_eq!(sandbox.json(&["send", id, "--json", "again"])["agent_pid"], thread["agent_pid"]);
}

#[test]
fn an_agents_control_characters_reach_only_json() {
    let sandbox = sandbox();
    sandbox.model.replies([text("red\x1b[31m \x1b]0;title\x07text\x07")]);
    let thread = &sandbox.start("a\x1b[2Jb");

    assert_eq!(sandbox.ok(&["wait", thread]), "red text");
    for output in [sandbox.ok(&["show", thread, "--all"]), sandbox.ok(&["list"])] {
        assert!(!output.contains(['\x1b', '\x07']), "{output:?}");
    }
    assert!(sandbox.show(thread)["responses"][0]["answer"].as_str().unwrap().contains("\x1b[31m"));
}

#[test]
fn noise_from_an_agent_is_reported_or_kept_and_the_turn_goes_on() {
    let sandbox = sandbox();
    let noise = r#"echo 'Welcome!'; printf '\377\n'; echo '{"type":"from_the_future"}'"#;
    let claude = testkit::Agent::Claude.program();
    sandbox.script("claude", &format!("#!/bin/sh\n{noise}\nexec '{}' \"$@\"\n", claude.display()));

    let shown = outline(&sandbox.json(&["run", "--json", "hi"]));
    assert_eq!(shown[1], "notice: Skipped a line from claude: it is not a JSON object: Welcome!.");
    assert_eq!(shown[3..], ["message: ack", "= completed"]);

    let journal = rusqlite::Connection::open(sandbox.abide_home().join("journal.sqlite")).unwrap();
    let query = "SELECT group_concat(body) FROM events WHERE body LIKE '%line_kept%'";
    let kept: String = journal.query_row(query, [], |row| row.get(0)).unwrap();
    assert_eq!(kept, r#"{"line_kept":{"start":"{\"type\":\"from_the_future\"}"}}"#);
}
