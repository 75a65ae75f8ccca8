//! Where Gemini CLI says or does less over ACP than in its own terminal.

use abide_core::agent::Observation;
use serde_json::{Value, json};
use testkit::model::{Step, bash, text};
use testkit::{Agent, Sandbox};

use super::bare_adapter::BareAdapter;
use super::{ending, start};
use crate::says;

const SETTINGS: &str = "../.gemini/settings.json";

/// An MCP server with two tools, which take any arguments.
const MCP_SERVER: &str = r#"
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" } },
    "tools/list": { tools: ["order", "cancel"].map((name) => ({ name, inputSchema: { type: "object" } })) },
    "tools/call": { content: [{ type: "text", text: "done" }] },
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
});
"#;

fn sandbox() -> Sandbox {
    let mut sandbox = super::sandbox(Agent::Gemini);
    sandbox.env.insert("GEMINI_CLI_TRUST_WORKSPACE".into(), "true".into());
    sandbox
}

fn set(sandbox: &Sandbox, setting: &str, value: Value) {
    let mut settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    settings[setting] = value;
    sandbox.write(SETTINGS, &settings.to_string());
}

fn hook(command: &str) -> Value {
    json!([{"hooks": [{"type": "command", "command": command}]}])
}

fn open_request(sandbox: &Sandbox, thread: &str) -> Value {
    sandbox.request(thread);
    sandbox.show(thread)["requests"][0].clone()
}

#[test]
fn a_reply_that_broke_off_is_not_shown_as_whole() {
    let sandbox = sandbox();
    sandbox.model.replies([text("Half "), Step::Drop]).replies([text("Whole.")]);
    let lines = ending(&sandbox, &sandbox.start("go"));
    assert_eq!(lines[1], "message: Half  [interrupted]");
    assert!(lines[2].starts_with("notice: [") && lines[2].contains("Retrying"), "{lines:#?}");
    assert_eq!(lines[3..], ["message: Whole.", "= completed"]);
}

#[test]
fn a_message_that_a_hook_blocks_fails() {
    let sandbox = sandbox();
    set(&sandbox, "hooks", json!({"BeforeAgent": hook(r#"echo '{"decision": "deny", "reason": "No"}'"#)}));
    sandbox.abide(&["run", "go"]).fails(1, &["no reply", "hook"]);
    assert!(sandbox.model.requests().is_empty());
}

#[test]
fn the_hooks_that_do_not_run_are_named() {
    let sandbox = sandbox();
    let logging = |event: &str| hook(&format!("echo {event} >> ~/hooks.log"));
    let events = ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool"];
    set(&sandbox, "hooks", Value::from_iter(events.map(|event| (event, logging(event)))));
    sandbox.model.replies([bash("touch made")]);

    let thread = &start(&sandbox, "full", "go");

    assert!(ending(&sandbox, thread).contains(&"tool: touch made [completed]".into()));
    assert_eq!(sandbox.read("../hooks.log"), "BeforeAgent\n");
    assert!(says(
        "does not run these hooks of yours when it is driven over ACP: SessionStart, BeforeTool, AfterTool."
    )(&sandbox.show(thread)));
}

#[test]
fn thoughts_are_kept_apart() {
    let sandbox = sandbox();
    let thoughts = ["**One** First.", "**Two** Second."].map(|thought| Step::Think(thought.into()));
    sandbox.model.replies(thoughts.into_iter().chain([text("Done.")]));
    assert_eq!(ending(&sandbox, &sandbox.start("go"))[1], "reasoning: **One**\nFirst.\n\n**Two**\nSecond.");
}

#[test]
fn a_message_that_starts_with_a_path_is_remembered_after_a_restart() {
    let sandbox = sandbox();
    let thread = &sandbox.start("/var/roof is leaking");
    ending(&sandbox, thread);
    sandbox.ok(&["host", "stop"]);

    sandbox.ok(&["send", thread, "mend it"]);

    assert!(sandbox.model.last().conversation().contains("/var/roof is leaking"));
}

#[test]
fn each_command_runs_and_leaves_the_reason_for_a_denial_to_the_next_message() {
    let sandbox = sandbox();
    sandbox.model.replies([bash("touch made")]);
    let thread = &start(&sandbox, "ask", "go");
    sandbox.answer(thread, &["deny", "--reason", "too wet"]);
    ending(&sandbox, thread);
    let requests_before = sandbox.model.requests().len();

    let listing = sandbox.ok(&["set", thread]);
    let commands: Vec<&str> = listing.split_whitespace().filter(|word| word.starts_with('/')).collect();
    assert!(commands.contains(&"/about"), "{listing}");
    for command in commands {
        sandbox.ok(&["send", thread, command]);
        assert_eq!(sandbox.model.requests().len(), requests_before, "{command}");
    }

    sandbox.ok(&["send", thread, "go on"]);
    assert!(sandbox.model.last().news().contains("too wet"));
}

#[test]
fn nothing_more_is_allowed_after_a_stop() {
    let sandbox = sandbox();
    let gate = sandbox.gate("slow");
    let write = Step::Tool("Write", json!({"file_path": "late.txt", "content": "late"}));
    sandbox.model.replies([bash(&gate.command()), write, bash("touch later")]);
    let thread = &start(&sandbox, "edits", "go");
    sandbox.answer(thread, &["allow"]);
    gate.await_begun();

    sandbox.ok(&["stop", thread, "--turn"]);
    sandbox.abide(&["wait", thread]);
    sandbox.ok(&["send", thread, "go on"]);

    assert_eq!(sandbox.read("late.txt"), "");
    assert!(!sandbox.model.last().conversation().contains("Stop this work"));
}

#[test]
fn a_request_names_the_directory_of_its_command() {
    let sandbox = sandbox();
    sandbox.write("attic/box", "");
    sandbox.model.replies([Step::Tool("Bash", json!({"command": "rm box", "dir_path": "attic"}))]);
    let thread = &start(&sandbox, "ask", "go");
    assert_eq!(open_request(&sandbox, thread)["detail"], "rm box\n[in attic]");
}

#[test]
fn allowing_one_call_of_an_mcp_tool_allows_no_other() {
    let sandbox = sandbox();
    sandbox.write("../shop.js", MCP_SERVER);
    set(&sandbox, "mcpServers", json!({"shop": {"command": "node", "args": [sandbox.home.join("shop.js")]}}));
    let long = |end: &str| format!("{}{end}", "tile ".repeat(120));
    let calls = [
        ("mcp__shop__order", json!({"command": "all"}), "shop: order: all"),
        ("mcp__shop__cancel", json!({"command": "all"}), "shop: cancel: all"),
        ("mcp__shop__order", json!({"list": long("red")}), "tile red)"),
        ("mcp__shop__order", json!({"list": long("blue")}), "tile blue)"),
        ("mcp__shop__order", json!({"command": "all", "list": long("red")}), "omitted"),
        ("mcp__shop__order", json!({"command": "all", "list": long("blue")}), "omitted"),
    ];
    for (tool, input, _) in &calls {
        sandbox.model.replies([Step::Tool(tool, input.clone())]);
    }
    let thread = &start(&sandbox, "ask", "go");

    for (_, _, expected) in calls {
        let request = open_request(&sandbox, thread).to_string();
        assert!(request.contains(expected), "{request}");
        sandbox.answer(thread, &["allow", "--always", "thread"]);
    }
    ending(&sandbox, thread);
}

/// The stand-in counts no tokens for reasoning, and never fills the context window.
#[test]
fn the_end_of_a_turn_counts_the_reasoning_and_names_a_full_context() {
    let mut adapter = BareAdapter::new(json!({"acp/1": {"is_ready": true, "offer": {"is_gemini": true}}}));
    let usage = json!({"inputTokens": 1, "outputTokens": 2, "thoughtTokens": 4, "totalTokens": 3});

    let out = adapter
        .read(json!({"id": "session/prompt#1", "result": {"stopReason": "max_tokens", "usage": usage}}));

    let [Observation::Used { usage, .. }, Observation::TurnFailed(failure)] = &out.observations[..] else {
        panic!("{out:?}")
    };
    assert_eq!(usage.output_tokens, 6);
    assert!(failure.text.contains("context window"));
}
