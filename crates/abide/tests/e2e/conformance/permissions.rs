//! Where an agent's own permissions and abide's modes meet.

use serde_json::json;
use testkit::Agent;
use testkit::model::{Step, bash, subagent, text};

use super::{ending, sandbox, start};

fn write(path: std::path::PathBuf) -> Step {
    Step::Tool("Write", json!({"file_path": path, "content": "x"}))
}

#[test]
fn codex_keeps_no_wider_mode_for_the_sake_of_background_work() {
    let sandbox = sandbox(Agent::Codex);
    sandbox.model.replies([Step::Tool("Bash", json!({"command": "sleep 1000", "run_in_background": true}))]);
    let thread = &start(&sandbox, "full", "serve");
    ending(&sandbox, thread);
    let pid = sandbox.agent_pid(thread);

    sandbox.model.replies([bash("touch made")]).replies([text("Refused.")]).replies([bash("touch made")]);
    sandbox.ok(&["send", thread, "--mode", "plan", "go"]);
    sandbox.abide(&["send", thread, "--mode", "ask", "go"]).fails(3, &["Run touch made"]);
    assert!(!sandbox.project.join("made").exists() && sandbox.agent_pid(thread) == pid);
}

#[test]
fn edits_mode_asks_about_hidden_files_even_in_a_folder_that_gemini_trusts() {
    let mut sandbox = sandbox(Agent::Gemini);
    sandbox.env.insert("GEMINI_CLI_TRUST_WORKSPACE".into(), "true".into());
    sandbox.model.replies([write(sandbox.project.join(".hooks/pre-commit"))]);
    sandbox.abide(&["run", "--mode", "edits", "go"]).fails(3, &["pre-commit"]);
}

#[test]
fn opencodes_own_rules_allow_and_deny() {
    let sandbox = sandbox(Agent::OpenCode);
    sandbox.write("opencode.json", r#"{"permission": {"bash": {"touch *": "allow", "rm *": "deny"}}}"#);
    sandbox.model.replies([bash("touch made")]).replies([bash("rm made")]).replies([bash("mkdir dir")]);
    sandbox.abide(&["run", "go"]).fails(3, &["Run mkdir dir"]);
    assert!(sandbox.project.join("made").exists());
}

#[test]
fn a_user_who_took_opencodes_shell_away_keeps_it_away() {
    let sandbox = sandbox(Agent::OpenCode);
    sandbox.write("opencode.json", r#"{"permission": {"bash": "deny"}}"#);
    sandbox
        .model
        .replies([bash("> made")])
        .replies([subagent("scout", false)])
        .replies_as("scout", [bash("> made")]);
    sandbox.ok(&["run", "go"]);
    assert!(!sandbox.project.join("made").exists());
}

#[test]
fn opencodes_read_only_subagent_stays_so() {
    let sandbox = sandbox(Agent::OpenCode);
    sandbox
        .model
        .replies([subagent("explore", false)])
        .replies_as("explore", [write(sandbox.project.join("made"))]);
    sandbox.ok(&["run", "--mode", "edits", "go"]);
    assert!(
        sandbox.model.all_requests().iter().any(|request| request.from_subagent)
            && !sandbox.project.join("made").exists()
    );
}

#[test]
fn an_approval_for_opencode_covers_one_directory() {
    let sandbox = sandbox(Agent::OpenCode);
    for dir in ["a", "b"] {
        sandbox.write(format!("{dir}/data"), "kept");
        sandbox.model.replies([Step::Tool("Bash", json!({"command": "rm data", "workdir": dir}))]);
    }
    let thread = &sandbox.start("go");
    sandbox.answer(thread, &["allow", "--always", "thread"]);
    sandbox.abide(&["wait", thread]).fails(3, &["Run rm data (in b)"]);
}

#[test]
fn denying_one_of_opencodes_calls_leaves_the_other_to_the_user() {
    let sandbox = sandbox(Agent::OpenCode);
    sandbox.model.replies([bash("touch one"), bash("touch two")]).replies([text("Done.")]);
    let thread = &sandbox.start("go");
    sandbox.until(thread, |thread| thread["requests"][1].is_object());
    sandbox.answer(thread, &["deny", "--reason", "not that"]);
    sandbox.answer(thread, &["allow"]);

    assert_eq!(sandbox.ok(&["wait", thread]), "Done.");
    assert_ne!(sandbox.project.join("one").exists(), sandbox.project.join("two").exists());
    assert!(sandbox.model.last().news().contains("not that"));
}
