//! What only Codex does.

use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash, subagent, text};
use testkit::{Agent, Sandbox, eventually};

use super::{ending, sandbox, start};
use crate::pty::Terminal;
use crate::{items, says};

const CONFIG: &str = "../.codex/config.toml";
const SECRET: &str = "hunter2-0123456789";

fn add_to_config(sandbox: &Sandbox, toml: &str) {
    sandbox.write(CONFIG, &format!("{}\n{toml}\n", sandbox.read(CONFIG)));
}

fn notices(sandbox: &Sandbox, thread: &str) -> Vec<String> {
    let mut lines = ending(sandbox, thread);
    lines.retain(|line| line.starts_with("notice: "));
    lines
}

#[test]
fn a_server_error_and_a_short_rate_limit_are_waited_out() {
    let sandbox = sandbox(Agent::Codex);
    for (status, headers) in [(500, ""), (522, ""), (429, "retry-after: 1\r\n")] {
        sandbox.model.replies([Step::Fail(status, headers)]).replies([text("Done.")]);
        assert_eq!(sandbox.ok(&["run", "go"]), "Done.", "{status}");
    }
}

#[test]
fn the_agent_for_a_new_mode_is_launched_without_trouble() {
    let sandbox = sandbox(Agent::Codex);
    let thread = &start(&sandbox, "full", "first");
    ending(&sandbox, thread);

    sandbox.ok(&["send", thread, "--mode", "ask", "second"]);

    let log = sandbox.read(sandbox.abide_home().join("host.log"));
    assert!(!log.contains("WARN"), "{log}");
}

/// Makes a sandbox in which nothing more of Codex's is heard from the moment that it announces a command. To
/// abide, any later death is then one that came before the announcement.
fn sandbox_that_misses_commands() -> Sandbox {
    let mut sandbox = sandbox(Agent::Codex);
    sandbox.env.insert("DEPLOY_TOKEN".into(), SECRET.into());
    sandbox.write_profile(|_| true);
    let filter = r#"while IFS= read -r line; do
        case $line in *commandExecution*) exec cat >/dev/null;; esac
        printf '%s\n' "$line"
    done"#;
    sandbox
        .script("codex", &format!("#!/bin/sh\n'{}' \"$@\" | {filter}\n", Agent::Codex.program().display()));
    sandbox
}

fn reboot(sandbox: &Sandbox) {
    sandbox.kill_everything(&[]);
    sandbox.ok(&["host", "start"]);
}

fn restart_host(sandbox: &Sandbox) {
    sandbox.ok(&["host", "stop"]);
    sandbox.ok(&["host", "start"]);
}

/// Checks that a command which was never announced is shown and told of after `die`, with its secret masked.
fn assert_unannounced_command_is_recovered(model: &str, die: fn(&Sandbox), cause: &str) {
    let sandbox = sandbox_that_misses_commands();
    let gate = sandbox.gate("work");
    let command = format!("{} # {SECRET}", gate.command());
    sandbox.model.replies([text("Deploying."), bash(&command)]).replies([text("Checked.")]);
    let thread = &sandbox.ok(&["run", "--detach", "--mode", "full", "--model", model, "go"]);
    sandbox.until(thread, says("Deploying."));
    gate.await_begun();

    die(&sandbox);

    let masked = command.replace(SECRET, "[masked]");
    let mut lines = ending(&sandbox, thread);
    lines.retain(|line| !line.starts_with("notice: Ended what"));
    let tool = format!("tool: {masked} [interrupted]");
    let note = &format!("restart: Continued after {cause}");
    assert_eq!(lines[2..], [&tool, note, "message: Checked.", "= completed"]);
    assert!(sandbox.model.last().news().contains(&format!("check before you repeat it:\n> {masked}")));
    assert!(!sandbox.show(thread).to_string().contains(SECRET));
}

#[test]
fn a_scripts_unannounced_command_is_recovered_after_a_reboot() {
    assert_unannounced_command_is_recovered("gpt-6.3-astra", reboot, crate::reboot());
}

#[test]
fn a_scripts_unannounced_command_is_recovered_after_host_stop() {
    assert_unannounced_command_is_recovered("gpt-6.3-astra", restart_host, "server restart");
}

#[test]
fn an_older_models_unannounced_command_is_recovered_after_a_reboot() {
    assert_unannounced_command_is_recovered("gpt-5.5", reboot, crate::reboot());
}

#[test]
fn an_older_models_unannounced_command_is_recovered_after_host_stop() {
    assert_unannounced_command_is_recovered("gpt-5.5", restart_host, "server restart");
}

#[test]
fn an_unannounced_command_that_had_ended_is_shown_too() {
    let sandbox = sandbox_that_misses_commands();
    let hold = Hold::default();
    sandbox.model.replies([text("Making."), bash("touch made")]).replies([hold.step()]);
    let thread = &start(&sandbox, "full", "go");
    sandbox.until(thread, says("Making."));
    hold.await_reached();

    restart_host(&sandbox);

    let mut tools = ending(&sandbox, thread);
    tools.retain(|line| line.starts_with("tool: "));
    assert_eq!(tools, ["tool: touch made [interrupted]"]);
}

#[test]
fn a_subagents_unannounced_command_is_recovered() {
    let sandbox = sandbox_that_misses_commands();
    let gate = sandbox.gate("work");
    let hold = Hold::default();
    sandbox.model.replies([subagent("scout", true)]).replies([text("Sent.")]);
    sandbox.model.replies_as("scout", [hold.step(), bash(&gate.command())]);
    let thread = &start(&sandbox, "full", "go");
    hold.await_reached();
    sandbox.until(thread, |page| page["responses"][0]["state"] == "completed");
    hold.release();
    gate.await_begun();

    reboot(&sandbox);

    let lines = ending(&sandbox, thread);
    assert!(lines.contains(&format!("subagent's tool: {} [interrupted]", gate.command())), "{lines:#?}");
    assert!(sandbox.model.last().news().contains(&format!("> {}\n(made by the subagent", gate.command())));
}

fn async_question() -> Step {
    Step::Tool(
        "request_user_input_async",
        json!({"questions": [{"title": "Walls?", "options": ["Red", "Blue"]}]}),
    )
}

#[test]
fn the_answer_to_an_asynchronous_question_joins_the_running_turn() {
    let sandbox = sandbox(Agent::Codex);
    let hold = Hold::default();
    sandbox.model.replies([async_question()]).replies([text("Sanding "), hold.step()]);
    sandbox.model.replies([text("Painted.")]);
    let thread = &sandbox.start("paint");
    sandbox.until(thread, says("Sanding"));

    sandbox.answer(thread, &["2"]);

    let expected = [
        "> paint",
        "request: Walls? [answered: Blue]",
        "message: Sanding  [interrupted]",
        "steer: > Walls?\n\nBlue",
        "message: Painted.",
        "= completed",
    ];
    assert_eq!(ending(&sandbox, thread), expected);
    assert!(sandbox.model.last().news().contains("> Walls?\n\nBlue"));
}

#[test]
fn an_asynchronous_question_outlives_its_turn_and_its_agent() {
    let sandbox = sandbox(Agent::Codex);
    sandbox.model.replies([async_question()]).replies([text("Sanded.")]).replies([text("Painted.")]);
    let thread = &sandbox.start("paint");
    sandbox.until(thread, |page| page["responses"][0]["state"] == "completed");
    restart_host(&sandbox);
    assert_eq!(sandbox.abide(&["wait", thread]).code, 3);

    sandbox.answer(thread, &["1"]);

    assert_eq!(
        ending(&sandbox, thread)[1..],
        [
            "request: Walls? [answered: Red]",
            "message: Sanded.",
            "= completed",
            "> > Walls?\n\nRed",
            "message: Painted.",
            "= completed"
        ]
    );
}

/// An MCP server whose one tool asks the user what its arguments say, and returns the answer.
const ASKING_SERVER: &str = r#"#!/usr/bin/env node
const send = (frame) => console.log(JSON.stringify({ jsonrpc: "2.0", ...frame }));
let call;
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "shop", version: "1" };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    const tool = { name: "ask", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } };
    send({ id, result: { tools: [tool] } });
  } else if (method === "tools/call") {
    call = id;
    send({ id: "question", method: "elicitation/create", params: params.arguments });
  } else if (id === "question") {
    const text = `${result.action} ${Object.entries(result.content ?? {}).map(([name, value]) => `${name}=${value}:${typeof value}`)}`;
    send({ id: call, result: { content: [{ type: "text", text }] } });
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "unknown" } });
  }
});
"#;

/// Starts a thread in which an MCP server asks this.
fn elicit(request: Value) -> (Sandbox, String) {
    let sandbox = sandbox(Agent::Codex);
    let server = sandbox.script("shop", ASKING_SERVER);
    add_to_config(&sandbox, &format!("[mcp_servers.shop]\ncommand = {server:?}\nrequired = true"));
    sandbox.model.replies([Step::Tool("mcp__shop__ask", request)]);
    let thread = sandbox.start("order");
    (sandbox, thread)
}

#[test]
fn an_mcp_servers_form_is_asked_until_the_answers_fit() {
    let properties =
        json!({"count": {"type": "integer"}, "size": {"type": "string", "enum": ["small", "large"]}});
    let schema = json!({"type": "object", "properties": properties, "required": ["count", "size"]});
    let (sandbox, thread) = &elicit(json!({"message": "Order what?", "requestedSchema": schema}));

    sandbox.answer(thread, &["many", "large"]);
    sandbox.until(thread, says("\"many\" does not fit count"));
    sandbox.answer(thread, &["12", "large"]);

    let lines = ending(sandbox, thread);
    assert!(
        lines.contains(
            &"request: shop asks: Order what? — count (a whole number) [answered: 12; large]".into()
        ),
        "{lines:#?}"
    );
    let news = sandbox.model.last().news();
    assert!(news.contains("accept count=12:number,size=large:string"), "{news}");
}

#[test]
fn an_mcp_servers_page_is_shown_and_can_be_declined() {
    let url = "http://127.0.0.1/sign-in";
    let (sandbox, thread) =
        &elicit(json!({"mode": "url", "message": "Sign in", "url": url, "elicitationId": "1"}));
    let waiting = sandbox.until(thread, |page| page["state"] == "waiting");
    assert!(waiting["requests"][0]["detail"].to_string().contains(url), "{waiting:#}");

    sandbox.answer(thread, &["deny"]);

    assert!(ending(sandbox, thread).contains(&"request: shop asks: Sign in [denied]".into()));
    assert!(sandbox.model.last().news().contains("decline"));
}

#[test]
fn each_warning_about_the_configuration_is_shown_once() {
    let sandbox = sandbox(Agent::Codex);
    let config = sandbox.read(CONFIG).replace("apps = false", "apps = false, web_search_request = true");
    sandbox.write(CONFIG, &format!("mistyped = 1\n{config}\n[mcp_servers.broken]\ncommand = 'nonesuch'"));
    let hold = Hold::default();
    sandbox.model.replies([hold.step(), text("Done.")]);

    let thread = &sandbox.ok(&["run", "--detach", "--model", "unheard-of", "go"]);
    sandbox.until(thread, says("broken failed to start"));
    hold.release();

    let notices = notices(&sandbox, thread);
    for expected in [
        "`mistyped` is ignored",
        "web_search_request` is deprecated",
        "`unheard-of` not found",
        "No such file",
    ] {
        assert_eq!(
            notices.iter().filter(|notice| notice.contains(expected)).count(),
            1,
            "{expected}: {notices:#?}"
        );
    }
}

/// Codex keeps this digest of the hook below once its user has reviewed it.
const HOOK_DIGEST: &str = "sha256:adde309685ae823fec3901ed85f9dcf1fe9ba7e43b4368a69ba1af4345f69ba5";
const HOOK: &str = "[[hooks.UserPromptSubmit]]
hooks = [{ type = 'command', statusMessage = 'Checking', command = 'sh hook.sh' }]";

#[test]
fn a_hook_that_is_skipped_or_that_objects_is_told_of() {
    let sandbox = sandbox(Agent::Codex);
    sandbox
        .write("hook.sh", r#"echo '{"decision": "block", "reason": "Not today", "systemMessage": "Hello"}'"#);
    add_to_config(&sandbox, HOOK);
    let unreviewed = &sandbox.start("go");
    sandbox.until(unreviewed, says("Codex skips the new or changed hooks in"));
    ending(&sandbox, unreviewed);

    let key = format!("{}/.codex/config.toml:user_prompt_submit:0:0", sandbox.home.display());
    add_to_config(&sandbox, &format!("[hooks.state.'{key}']\ntrusted_hash = '{HOOK_DIGEST}'"));
    let reviewed = &sandbox.start("go");

    assert_eq!(notices(&sandbox, reviewed), ["notice: A userPromptSubmit hook objected: Hello\nNot today"]);
}

#[test]
fn a_goal_and_a_sleep_are_shown() {
    let sandbox = sandbox(Agent::Codex);
    sandbox.model.replies([Step::Tool("goals__create_goal", json!({"objective": "Mend the roof"}))]);
    sandbox.model.replies([Step::Tool("sleep", json!({"duration_ms": 1000}))]);
    sandbox.model.replies([Step::Tool("goals__update_goal", json!({"status": "complete"}))]);

    let expected = [
        "notice: Codex's goal is active: Mend the roof",
        "tool: Wait for 1s [completed]",
        "notice: Codex's goal is complete: Mend the roof",
    ];
    assert_eq!(ending(&sandbox, &sandbox.start("go"))[1..4], expected);
}

#[test]
fn a_message_can_be_sent_as_soon_as_codexs_own_terminal_has_closed() {
    let sandbox = sandbox(Agent::Codex);
    add_to_config(&sandbox, &format!("[projects.'{}']\ntrust_level = 'trusted'", sandbox.project.display()));
    sandbox.model.replies([text("Remembered.")]).replies([text("Again.")]);
    let thread = &start(&sandbox, "full", "first");
    ending(&sandbox, thread);

    let mut terminal = Terminal::run(&sandbox, &["open", thread]);
    eventually("the conversation is open", || terminal.shows("Remembered."));
    // Codex exits at the end of input, which it may miss while it is still starting.
    eventually("Codex has closed", || {
        terminal.press("\x04");
        terminal.shows("Back from")
    });
    assert_eq!(terminal.exit_code(), 0);

    assert_eq!(sandbox.ok(&["send", thread, "second"]), "Again.");
    assert_eq!(items(&sandbox.show(thread)).count(), 2);
}
