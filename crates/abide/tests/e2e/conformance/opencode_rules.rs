//! The thread's mode wins over each kind of rule by which OpenCode would allow, and a denial takes no other call with it.

use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash};
use testkit::{Agent, Running, Sandbox};

use super::bare_adapter::BareAdapter;
use super::opencode::configure;
use super::{ending, sandbox, start};
use crate::says;

fn write(sandbox: &Sandbox, name: &str) -> Step {
    Step::Tool("Write", json!({"file_path": sandbox.project.join(name), "content": "written"}))
}

fn read_outside(sandbox: &Sandbox) -> Step {
    sandbox.write("../outside/note", "The leak is by the chimney.");
    Step::Tool("read", json!({"filePath": sandbox.home.join("outside/note")}))
}

fn scout_of_kind(kind: &str) -> Step {
    Step::Tool("task", json!({"description": "scout", "prompt": "You are scout.", "subagent_type": kind}))
}

fn has(sandbox: &Sandbox, name: &str) -> bool {
    sandbox.project.join(name).exists()
}

/// Waits for the thread's next request, which has to be this one, and gives the answer.
#[track_caller]
fn answer(sandbox: &Sandbox, thread: &str, title: &str, verdict: &str) {
    let page = sandbox.until(thread, |page| page["settled"].is_string());
    assert_eq!(page["requests"][0]["title"], title, "{:#?}", crate::outline(&page));
    sandbox.answer(thread, &[verdict]);
}

fn tool_lines(sandbox: &Sandbox, thread: &str) -> Vec<String> {
    let mut lines = ending(sandbox, thread);
    lines.retain(|line| line.contains("tool: "));
    lines.sort();
    lines
}

#[test]
fn plan_mode_holds_a_subagent_whose_own_file_allows_everything() {
    let sandbox = sandbox(Agent::OpenCode);
    let definition = "---\nmode: subagent\npermission:\n  edit: allow\n  bash: allow\n---\nMend roofs.";
    sandbox.write("../.config/opencode/agents/roofer.md", definition);
    sandbox.model.replies([scout_of_kind("roofer")]);
    sandbox.model.replies_as("scout", [write(&sandbox, "made")]).replies_as("scout", [bash("touch made")]);
    let thread = &start(&sandbox, "plan", "go");

    answer(&sandbox, thread, "Run touch made", "deny");

    let calls = tool_lines(&sandbox, thread);
    assert_eq!(calls, ["subagent's tool: Write made [denied]", "subagent's tool: touch made [denied]"]);
    assert!(!has(&sandbox, "made"));
    let of_scout = sandbox.model.all_requests().into_iter().find(|request| request.from_subagent).unwrap();
    assert!(of_scout.conversation().contains("Mend roofs."));
}

#[test]
fn plan_mode_holds_the_planning_agent_when_the_users_variable_allows_it_to_edit() {
    let mut sandbox = sandbox(Agent::OpenCode);
    let content = r#"{"agent": {"plan": {"prompt": "Think of roofs.", "tools": {"write": true},}}} // Mine."#;
    sandbox.env.insert("OPENCODE_CONFIG_CONTENT".into(), content.into());
    sandbox.model.replies([write(&sandbox, "made")]);

    assert_eq!(tool_lines(&sandbox, &start(&sandbox, "plan", "go")), ["tool: Write made [denied]"]);
    assert!(sandbox.model.last().conversation().contains("Think of roofs."));
}

#[test]
fn an_agent_that_allows_itself_commands_is_asked_and_its_denials_and_the_users_hold() {
    let sandbox = sandbox(Agent::OpenCode);
    // The order of the keys is that of the rules.
    let own_rules = r#"{"touch *": "allow", "touch own": "deny", "rm spare": "allow"}"#;
    let config = format!(r#"{{"mode": {{"build": {{"permission": {{"bash": {own_rules}}}}}}}}}"#);
    sandbox.write("../.config/opencode/opencode.jsonc", &config);
    configure(&sandbox, |config| config["permission"] = json!({"bash": {"rm *": "deny"}}));
    sandbox.write("data", "kept");
    sandbox.write("spare", "");
    for command in ["rm data", "touch own", "touch made", "rm spare"] {
        sandbox.model.replies([bash(command)]);
    }
    let thread = &start(&sandbox, "ask", "go");

    answer(&sandbox, thread, "Run touch made", "allow");
    answer(&sandbox, thread, "Run rm spare", "allow");

    let expected = [
        "tool: rm data [denied]",
        "tool: rm spare [completed]",
        "tool: touch made [completed]",
        "tool: touch own [denied]",
    ];
    assert_eq!(tool_lines(&sandbox, thread), expected);
}

#[test]
fn an_agent_keeps_its_exception_when_the_user_has_taken_the_shell_away() {
    let sandbox = sandbox(Agent::OpenCode);
    configure(&sandbox, |config| {
        config["permission"] = json!({"bash": "deny"});
        config["agent"]["build"]["permission"]["bash"]["touch *"] = json!("allow");
    });
    sandbox.model.replies([bash("touch made")]).replies([bash("rm made")]);

    let calls = tool_lines(&sandbox, &start(&sandbox, "full", "go"));

    assert_eq!(calls, ["tool: rm made [denied]", "tool: touch made [completed]"]);
}

#[test]
fn an_agents_own_rule_to_ask_wins_over_the_users_general_rule_to_allow() {
    let sandbox = sandbox(Agent::OpenCode);
    configure(&sandbox, |config| {
        config["permission"] = json!({"bash": "allow"});
        config["agent"]["build"]["permission"]["bash"]["rm *"] = json!("ask");
    });
    sandbox.model.replies([bash("touch made")]).replies([bash("rm made")]);
    let thread = &start(&sandbox, "ask", "go");

    answer(&sandbox, thread, "Run rm made", "deny");

    ending(&sandbox, thread);
    assert!(has(&sandbox, "made"));
}

#[test]
fn a_session_that_another_client_has_allowed_the_shell_is_asked() {
    let sandbox = sandbox(Agent::OpenCode);
    let thread = &start(&sandbox, "ask", "first");
    ending(&sandbox, thread);
    sandbox.ok(&["host", "stop"]);
    let rules = json!([
        {"permission": "bash", "pattern": "*", "action": "allow"},
        {"permission": "bash", "pattern": "rm *", "action": "deny"},
    ]);
    let update = format!("UPDATE session SET permission = '{rules}'");
    Running::start(&mut sandbox.program("opencode", &["db", &update])).finish().ok();
    sandbox.model.replies([bash("rm data")]).replies([bash("touch made")]);

    sandbox.ok(&["send", thread, "--detach", "second"]);

    answer(&sandbox, thread, "Run touch made", "deny");
    assert_eq!(tool_lines(&sandbox, thread), ["tool: rm data [denied]", "tool: touch made [denied]"]);
}

/// An administrator's configuration comes after OpenCode's variables.
fn with_rules_that_cannot_be_overridden() -> Sandbox {
    let mut sandbox = sandbox(Agent::OpenCode);
    let managed = json!({"agent": {"roofer": {"mode": "subagent", "permission": {"edit": "allow"}}}});
    sandbox.write("../managed/opencode.json", &managed.to_string());
    let managed_dir = sandbox.home.join("managed").display().to_string();
    sandbox.env.insert("OPENCODE_TEST_MANAGED_CONFIG_DIR".into(), managed_dir);
    sandbox
}

#[test]
fn a_turn_ends_when_its_mode_is_narrowed_and_the_rules_cannot_be_overridden() {
    let sandbox = with_rules_that_cannot_be_overridden();
    let hold = Hold::default();
    sandbox.model.replies([hold.step(), scout_of_kind("roofer")]);
    let thread = &start(&sandbox, "full", "go");
    hold.await_reached();

    sandbox.ok(&["set", thread, "--mode", "plan"]);

    let page = sandbox.until(thread, |page| page["settled"].is_string());
    assert_eq!(page["responses"][0]["state"], "failed");
    hold.release();
}

#[test]
fn rules_that_cannot_be_overridden_leave_only_full_mode() {
    let sandbox = with_rules_that_cannot_be_overridden();
    let thread = &start(&sandbox, "full", "go");
    ending(&sandbox, thread);

    sandbox.ok(&["set", thread, "--mode", "plan"]);
    sandbox.until(thread, says("abide cannot override: roofer"));

    sandbox.abide(&["send", thread, "again"]).fails(1, &["abide cannot override: roofer"]);
    assert_eq!(sandbox.model.requests().len(), 1);
}

#[test]
fn a_rule_denies_without_a_request_so_the_edits_beside_it_are_made() {
    let sandbox = sandbox(Agent::OpenCode);
    configure(&sandbox, |config| {
        config["permission"] = json!({"bash": {"rm *": "deny"}, "edit": {"*secret": "deny"}});
    });
    let calls = [write(&sandbox, "secret"), write(&sandbox, "one"), bash("rm data"), write(&sandbox, "two")];
    sandbox.model.replies(calls);

    let calls = tool_lines(&sandbox, &start(&sandbox, "full", "go"));

    let expected = [
        "tool: Write one [completed]",
        "tool: Write secret [denied]",
        "tool: Write two [completed]",
        "tool: rm data [denied]",
    ];
    assert_eq!(calls, expected);
    // These are OpenCode's words for a denial that needed no request.
    assert_eq!(sandbox.model.last().news().matches("has specified a rule").count(), 2);
}

#[test]
fn plan_modes_denial_of_an_edit_leaves_the_request_beside_it_to_the_user() {
    let sandbox = sandbox(Agent::OpenCode);
    sandbox.model.replies([read_outside(&sandbox), write(&sandbox, "made")]);
    let thread = &start(&sandbox, "plan", "go");

    sandbox.answer(thread, &["allow"]);

    assert!(tool_lines(&sandbox, thread).contains(&"tool: Write made [denied]".into()));
    assert!(sandbox.model.last().news().contains("by the chimney"));
}

#[test]
fn a_command_that_is_denied_a_path_outside_the_project_does_not_wait_for_itself() {
    let sandbox = sandbox(Agent::OpenCode);
    sandbox.write("../outside/note", "kept");
    let command = format!("rm {}", sandbox.home.join("outside/note").display());
    sandbox.model.replies([bash(&command)]);
    let thread = &start(&sandbox, "ask", "go");

    sandbox.answer(thread, &["deny"]);

    assert_eq!(tool_lines(&sandbox, thread), [format!("tool: {command} [denied]")]);
}

/// The real agent cannot be made to keep these events in one order.
#[test]
fn a_rejection_waits_for_each_request_that_a_call_beside_it_may_still_make() {
    let record = json!({"root": "main", "consent": {"mode": "plan"}, "speaking": {"main": "m"}});
    let mut adapter = BareAdapter::new(json!({"opencode/1": record}));
    let mut is_rejected_after = |kind: &str, mut properties: Value| {
        properties["sessionID"] = json!("main");
        let out = adapter.read(json!({"event": {"type": kind, "properties": properties}}));
        out.lines.iter().any(|line| line.contains("reject"))
    };
    let fetch = |status: &str| {
        let state = json!({"status": status});
        json!({"part": {"type": "tool", "tool": "webfetch", "sessionID": "main", "messageID": "m", "callID": "a",
            "state": state}})
    };
    let edit = json!({"id": "1", "permission": "edit", "tool": {"messageID": "m", "callID": "b"}});

    assert!(!is_rejected_after("message.part.updated", fetch("running")));
    assert!(!is_rejected_after("permission.asked", edit));
    assert!(is_rejected_after("message.part.updated", fetch("completed")));
}
