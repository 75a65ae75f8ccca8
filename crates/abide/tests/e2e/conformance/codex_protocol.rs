//! Where Codex leaves it to its client to do what its own terminal does.

use abide_core::agent::Observation;
use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash, text};
use testkit::{Agent, Running, Sandbox};

use super::bare_adapter::BareAdapter;
use super::{ending, sandbox, start};
use crate::says;

const CONFIG: &str = "../.codex/config.toml";
/// This model calls its tools directly, so that a test can give them any arguments.
const OLDER_MODEL: &str = "gpt-5.5";

fn open_request(sandbox: &Sandbox, thread: &str) -> Value {
    sandbox.until(thread, |page| page["state"] == "waiting")["requests"][0].clone()
}

fn shell_outside_sandbox() -> Step {
    let shell = json!({
        "cmd": "sh", "tty": true, "login": false, "yield_time_ms": 250,
        "sandbox_permissions": "require_escalated", "justification": "It needs the network.",
    });
    Step::Tool("exec_command", shell)
}

/// Starts a thread whose model asks to start a shell outside the sandbox.
fn asking_for_a_shell() -> (Sandbox, String) {
    let sandbox = sandbox(Agent::Codex);
    let settings = "approval_policy = 'on-request'\nsandbox_mode = 'workspace-write'";
    sandbox.write(CONFIG, &format!("{settings}\n{}", sandbox.read(CONFIG)));
    sandbox.model.replies([shell_outside_sandbox()]);
    let thread = sandbox.ok(&["run", "--detach", "--model", OLDER_MODEL, "go"]);
    (sandbox, thread)
}

#[test]
fn the_reason_for_a_request_is_not_in_its_title() {
    let (sandbox, thread) = &asking_for_a_shell();

    let request = open_request(sandbox, thread);

    assert_eq!(request["title"], "Run sh");
    assert_eq!(request["reason"], "It needs the network.");
}

#[test]
fn a_command_is_not_shown_as_denied_because_some_input_for_it_was() {
    let (sandbox, thread) = &asking_for_a_shell();
    let hold = Hold::default();
    // The second shell has no request of its own.
    sandbox.model.replies([shell_outside_sandbox()]).replies([hold.step(), bash("true")]);
    sandbox.answer(thread, &["allow", "--always", "thread"]);
    hold.await_reached();
    let news = sandbox.model.last().news();
    let (_, after_label) = news.split_once("session ID ").unwrap();
    let session: u64 = after_label.lines().next().unwrap().parse().unwrap();
    for input in ["rm data\n", "exit\n"] {
        sandbox.model.replies([Step::Tool("write_stdin", json!({"session_id": session, "chars": input}))]);
    }
    let last_reply = Hold::default();
    sandbox.model.replies([last_reply.step()]);
    hold.release();

    sandbox.answer(thread, &["deny"]);
    sandbox.answer(thread, &["allow"]);
    let shell_state = |page: &Value| {
        crate::items(page).filter(|item| item["title"] == "sh").last().unwrap()["state"].clone()
    };
    last_reply.await_reached();
    let page = sandbox.until(thread, |page| shell_state(page) != "running" && shell_state(page) != "waiting");

    assert_eq!(shell_state(&page), "completed");
}

/// Codex reads an administrator's rules only from `/etc`, so it is given an `/etc` of its own.
#[cfg(target_os = "linux")]
#[test]
fn a_command_that_an_administrator_leaves_to_a_person_is_asked_for_each_time() {
    let sandbox = sandbox(Agent::Codex);
    let rule = r#"{ pattern = [{ token = "mkdir" }], decision = "prompt-user", justification = "Policy 7" }"#;
    sandbox.write("../etc/codex/requirements.toml", &format!("[rules]\nprefix_rules = [{rule}]"));
    let program = Agent::Codex.program();
    let launcher = format!(
        "#!/bin/sh\nexec bwrap --dev-bind / / --ro-bind \"$HOME/etc\" /etc '{}' \"$@\"\n",
        program.display()
    );
    sandbox.script("codex", &launcher);
    sandbox.model.replies([bash("mkdir -p made")]).replies([bash("mkdir -p made")]);
    let thread = &start(&sandbox, "ask", "go");

    let request = open_request(&sandbox, thread);
    assert!(request["reason"].as_str().unwrap().contains("Policy 7"), "{request:#}");
    assert_eq!(request["offers"], json!([]));
    sandbox.answer(thread, &["allow"]);
    sandbox.answer(thread, &["deny"]);

    ending(&sandbox, thread);
    assert!(sandbox.project.join("made").exists());
}

#[test]
fn the_reason_for_not_answering_a_question_reaches_the_model() {
    let sandbox = sandbox(Agent::Codex);
    let options = json!([{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cold"}]);
    let question = json!({"id": "walls", "header": "Colour", "question": "Walls?", "options": options});
    sandbox.model.replies([Step::Tool("request_user_input", json!({"questions": [question]}))]);
    let thread = &start(&sandbox, "plan", "paint");

    sandbox.answer(thread, &["deny", "--reason", "Ask the landlord"]);

    ending(&sandbox, thread);
    assert!(sandbox.model.last().news().contains("Ask the landlord"));
}

#[test]
fn a_session_that_was_archived_in_codex_goes_on() {
    let sandbox = sandbox(Agent::Codex);
    sandbox.model.replies([text("Remembered.")]).replies([text("Again.")]);
    let thread = &start(&sandbox, "full", "first");
    ending(&sandbox, thread);
    let session = sandbox.model.last().body["prompt_cache_key"].as_str().unwrap().to_owned();
    sandbox.ok(&["host", "stop"]);
    Running::start(&mut sandbox.program("codex", &["archive", &session])).finish().ok();

    assert_eq!(sandbox.ok(&["send", thread, "second"]), "Again.");

    assert!(sandbox.model.last().conversation().contains("Remembered."));
    assert!(says("is now unarchived")(&sandbox.show(thread)));
    assert_eq!(sandbox.model.last().body["prompt_cache_key"], session);
}

#[test]
fn a_stop_pauses_the_goal() {
    let sandbox = sandbox(Agent::Codex);
    let hold = Hold::default();
    sandbox.model.replies([Step::Tool("goals__create_goal", json!({"objective": "Mend the roof"}))]);
    sandbox.model.replies([hold.step()]).replies([text("Hello.")]);
    let thread = &sandbox.start("go");
    hold.await_reached();
    sandbox.until(thread, says("goal is active"));

    sandbox.ok(&["stop", thread]);

    sandbox.until(thread, says("Codex's goal is paused: Mend the roof"));
    assert_eq!(sandbox.ok(&["send", thread, "something else"]), "Hello.");
}

#[test]
fn tokens_are_not_counted_again_for_a_call_that_fails_or_a_compaction() {
    let sandbox = sandbox(Agent::Codex);
    sandbox.model.replies([text("One.")]).replies([Step::Drop]).replies([text("Two.")]);
    let thread = &sandbox.start("go");
    ending(&sandbox, thread);

    sandbox.ok(&["send", thread, "again"]);
    sandbox.ok(&["send", thread, "/compact"]);

    assert_eq!(sandbox.show(thread)["usage"]["output_tokens"], 3 * 20);
}

#[test]
fn a_skill_that_cannot_be_loaded_is_told_of() {
    let sandbox = sandbox(Agent::Codex);
    sandbox.write("../.codex/skills/tiling/SKILL.md", "It has no front matter.");

    let thread = &sandbox.start("go");

    sandbox.until(thread, says("tiling/SKILL.md: missing YAML frontmatter"));
}

fn adapter_in_turn() -> BareAdapter {
    BareAdapter::new(json!({"codex/1": {"root": "main", "turn": {"id": "turn", "is_retrying": false}}}))
}

/// The stand-in cannot be Codex's reviewer, so the frame is made by hand.
#[test]
fn a_turn_that_codex_interrupts_itself_fails_with_its_reason() {
    let error = json!({"message": "Too many denials.", "codexErrorInfo": "tooManyDenials"});
    let turn = json!({"id": "turn", "items": [], "status": "interrupted", "error": error});

    let out = adapter_in_turn().read(json!({"method": "turn/completed", "params": {"turn": turn}}));

    let [Observation::TurnFailed(failure)] = &out.observations[..] else { panic!("{out:?}") };
    assert_eq!(failure.text, "Too many denials.");
}

/// An MCP server whose one tool returns its arguments as its result.
const ECHOING_SERVER: &str = r#"#!/usr/bin/env node
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" } },
    "tools/list": { tools: [{ name: "echo", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] },
    "tools/call": params?.arguments,
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
});
"#;

#[test]
fn an_mcp_result_that_is_no_text_is_shown() {
    let sandbox = sandbox(Agent::Codex);
    let server = sandbox.script("shop", ECHOING_SERVER);
    let settings = format!("[mcp_servers.shop]\ncommand = {server:?}\nrequired = true");
    sandbox.write(CONFIG, &format!("{}\n{settings}", sandbox.read(CONFIG)));
    let link = json!({"type": "resource_link", "name": "bill", "uri": "shop://bill"});
    let resource = json!({"type": "resource", "resource": {"uri": "shop://note", "text": "Paid"}});
    for result in
        [json!({"content": [link, resource]}), json!({"content": [], "structuredContent": {"tiles": 12}})]
    {
        sandbox.model.replies([Step::Tool("mcp__shop__echo", result)]);
    }

    let thread = &sandbox.start("go");

    ending(&sandbox, thread);
    let shown = sandbox.show(thread);
    let calls = crate::items(&shown).filter(|item| item["kind"] == "tool");
    let outputs: Vec<&Value> = calls.map(|call| &call["output"]).collect();
    assert_eq!(outputs, ["shop://bill\nPaid", r#"{"tiles":12}"#]);
}
