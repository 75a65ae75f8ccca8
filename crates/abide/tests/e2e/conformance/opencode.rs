//! What only OpenCode does.

use abide_core::agent::Observation;
use abide_sys::Signal;
use serde_json::{Value, json};
use testkit::model::{Hold, Step, bash, subagent, text};
use testkit::{Agent, Running, Sandbox, eventually};

use super::bare_adapter::BareAdapter;
use super::{ending, sandbox, start};
use crate::subagents::first_subagent;
use crate::{items, keeper_logs, says};

const CONFIG: &str = "../.config/opencode/opencode.json";
const REPORT: &str = "The leak is by the chimney.";

pub(super) fn configure(sandbox: &Sandbox, change: impl FnOnce(&mut Value)) {
    let mut config: Value = serde_json::from_str(&sandbox.read(CONFIG)).unwrap();
    change(&mut config);
    sandbox.write(CONFIG, &config.to_string());
}

fn scout_entry(page: &Value) -> &Value {
    &items(page).find(|item| item["kind"] == "roster").unwrap()["subagents"][0]
}

fn scout_of_kind(kind: &str) -> Step {
    let task = json!({"description": "scout", "prompt": "You are scout.", "subagent_type": kind, "background": true});
    Step::Tool("task", task)
}

fn await_first_response(sandbox: &Sandbox, thread: &str) -> Value {
    sandbox.until(thread, |page| page["responses"][0]["state"] == "completed")
}

#[test]
fn a_default_agent_that_only_plans_is_used_in_plan_mode_alone() {
    let sandbox = sandbox(Agent::OpenCode);
    configure(&sandbox, |config| config["default_agent"] = json!("plan"));
    let is_told_to_plan = |mode: &str| {
        sandbox.ok(&["run", "--mode", mode, "go"]);
        sandbox.model.last().news().contains("Plan Mode")
    };

    assert!(is_told_to_plan("plan"));
    assert!(!is_told_to_plan("edits"));
}

#[test]
fn the_users_rules_hold_when_the_usual_agent_is_disabled() {
    let sandbox = sandbox(Agent::OpenCode);
    configure(&sandbox, |config| {
        config["agent"] = json!({"build": {"disable": true}, "roofer": {"mode": "primary"}});
        config["default_agent"] = json!("roofer");
        config["permission"] = json!({"bash": {"rm *": "deny"}});
    });
    sandbox.write("data", "kept");
    sandbox.model.replies([bash("rm data")]);

    assert!(ending(&sandbox, &start(&sandbox, "full", "go")).contains(&"tool: rm data [denied]".into()));
    assert_eq!(sandbox.read("data"), "kept");
}

#[test]
fn a_rule_that_denies_one_command_leaves_those_beside_it_to_run() {
    let sandbox = sandbox(Agent::OpenCode);
    configure(&sandbox, |config| config["permission"] = json!({"bash": {"rm *": "deny"}}));
    sandbox.model.replies([bash("rm data"), bash("touch one"), bash("cd ."), bash("touch two")]);

    let mut calls = ending(&sandbox, &start(&sandbox, "full", "go"));

    calls.retain(|line| line.starts_with("tool: ") && !line.ends_with("[completed]"));
    assert_eq!(calls, ["tool: rm data [denied]"]);
    assert!(sandbox.project.join("two").exists());
}

#[test]
fn a_call_that_an_agents_own_rule_forbids_shows_as_denied() {
    let sandbox = sandbox(Agent::OpenCode);
    configure(&sandbox, |config| config["agent"]["build"]["permission"]["bash"]["rm *"] = json!("deny"));
    sandbox.model.replies([bash("rm data")]);

    assert!(ending(&sandbox, &start(&sandbox, "full", "go")).contains(&"tool: rm data [denied]".into()));
}

#[test]
fn a_session_gets_the_shell_back_when_the_user_gives_it_back() {
    let sandbox = sandbox(Agent::OpenCode);
    configure(&sandbox, |config| config["permission"] = json!({"bash": "deny"}));
    let thread = &start(&sandbox, "full", "first");
    ending(&sandbox, thread);
    sandbox.ok(&["host", "stop"]);
    // Version 0.1.0 stored the user's rule on the session.
    let rules = json!([{"permission": "bash", "pattern": "*", "action": "deny"}]);
    let update = format!("UPDATE session SET permission = '{rules}'");
    testkit::Running::start(&mut sandbox.program("opencode", &["db", &update])).finish().ok();
    configure(&sandbox, |config| config["permission"] = json!({}));
    sandbox.model.replies([bash("touch made")]);

    sandbox.ok(&["send", thread, "second"]);

    assert!(sandbox.project.join("made").exists());
}

/// OpenCode gives OpenAI's models a tool for patches, in place of those that edit one file.
#[test]
fn a_patch_shows_each_file_and_where_it_is_moved() {
    let sandbox = sandbox(Agent::OpenCode);
    configure(&sandbox, |config| {
        let models = &mut config["provider"]["stand-in"]["models"];
        models["gpt-5"] = models["one"].clone();
    });
    sandbox.write("old", "before\n");
    let patch = "*** Begin Patch\n*** Update File: old\n*** Move to: .hidden\n@@\n-before\n+after\n\
                 *** Add File: new\n+line\n*** End Patch";
    sandbox.model.replies([Step::Tool("apply_patch", json!({"patchText": patch}))]);
    let thread = &sandbox.ok(&["run", "--detach", "--model", "stand-in/gpt-5", "go"]);

    let waiting = sandbox.until(thread, |page| page["state"] == "waiting");
    assert_eq!(waiting["requests"][0]["title"], "Edit old, .hidden, new");
    assert!(waiting["requests"][0]["detail"].to_string().contains("@@ old, moved to .hidden @@"));
    sandbox.answer(thread, &["allow"]);

    ending(&sandbox, thread);
    let shown = sandbox.show(thread);
    let call = items(&shown).find(|item| item["kind"] == "tool").unwrap();
    assert_eq!(call["diff"], json!({"added": 2, "removed": 1}));
}

#[test]
fn the_reason_for_not_answering_a_question_reaches_the_model() {
    let sandbox = sandbox(Agent::OpenCode);
    let options = json!([{"label": "Red", "description": "Warm"}]);
    let question = json!({"header": "Colour", "question": "Walls?", "options": options});
    sandbox.model.replies([Step::Tool("question", json!({"questions": [question]}))]);
    let thread = &sandbox.start("paint");

    sandbox.answer(thread, &["deny", "--reason", "Ask the landlord"]);

    ending(&sandbox, thread);
    assert!(sandbox.model.last().news().contains("Ask the landlord"));
}

#[test]
fn a_cancelled_task_is_not_shown_as_done() {
    let sandbox = sandbox(Agent::OpenCode);
    let todo = |content: &str, status: &str| json!({"content": content, "status": status, "priority": "low"});
    let todos = [todo("Sand", "completed"), todo("Varnish", "cancelled"), todo("Paint", "blocked")];
    sandbox.model.replies([Step::Tool("todowrite", json!({"todos": todos}))]);
    let thread = &sandbox.start("go");

    ending(&sandbox, thread);

    let shown = sandbox.show(thread);
    let list = items(&shown).find_map(|item| item["todos"].as_array()).unwrap();
    let states: Vec<Value> = list.iter().map(|todo| json!([todo["title"], todo["state"]])).collect();
    assert_eq!(states, [json!(["Sand", "completed"]), json!(["Paint", "pending"])]);
}

/// After an error OpenCode says that it is idle, and only then has git look for changed files.
#[test]
fn a_message_is_answered_that_came_while_the_failed_turn_was_being_tidied_up() {
    let sandbox = sandbox(Agent::OpenCode);
    Running::start(&mut sandbox.program("git", &["init"])).finish().ok();
    let gate = sandbox.gate("git");
    let slow_git = format!(
        "#!/bin/sh\ncase \"$*\" in *opencode/snapshot*--cached*--name-only*)\n\
         [ -e git.log ] || {{ {}; }} >/dev/null;;\nesac\nexec /usr/bin/git \"$@\"\n",
        gate.command()
    );
    sandbox.script("git", &slow_git);
    sandbox.model.replies([Step::Fail(400, "")]).replies([text("Done.")]);
    let thread = &sandbox.start("first");
    gate.await_begun();
    sandbox.until(thread, crate::is_settled);

    sandbox.ok(&["send", thread, "--detach", "mend the roof"]);
    eventually("the message is stored", || keeper_logs(&sandbox).contains(r#""text":"mend the roof""#));
    gate.open();

    assert_eq!(sandbox.ok(&["wait", thread]), "Done.");
    assert_eq!(sandbox.model.last().conversation().matches("mend the roof").count(), 1);
}

#[test]
fn a_subagent_that_compacts_its_way_past_an_error_has_not_failed() {
    let sandbox = sandbox(Agent::OpenCode);
    let overflow = json!({"error": {"code": "context_length_exceeded", "message": "Too long"}});
    sandbox.model.replies([subagent("scout", false)]);
    sandbox.model.replies_as("scout", [Step::FailWithBody(400, overflow)]);
    // The request for the summary is not marked as a subagent's.
    sandbox.model.replies([text("You are scout.")]).replies_as("scout", [text(REPORT)]);
    let thread = &sandbox.start("go");

    ending(&sandbox, thread);

    assert!(sandbox.model.last().news().contains(REPORT));
    assert_eq!(scout_entry(&sandbox.show(thread))["state"], "completed");
}

#[test]
fn a_subagent_that_is_given_more_to_do_stays_at_work_until_it_has_done_that() {
    let sandbox = sandbox(Agent::OpenCode);
    let first_task = Hold::default();
    let second_task = Hold::default();
    sandbox.model.replies([subagent("scout", true)]).replies([text("Sent.")]);
    sandbox.model.replies_as("scout", [first_task.step(), text("The roof is sound.")]);
    sandbox.model.replies_as("scout", [text("Climbing. "), second_task.step(), text(REPORT)]);
    let thread = &sandbox.start("go");
    let scout = first_subagent(&await_first_response(&sandbox, thread));
    let more =
        json!({"description": "more", "prompt": "Look on.", "subagent_type": "general", "task_id": scout});
    sandbox.model.replies([Step::Tool("task", more)]).replies([text("Told.")]).replies([text("Found.")]);
    sandbox.ok(&["send", thread, "--detach", "the chimney too"]);
    sandbox.until(thread, says("Told."));

    first_task.release();
    assert_eq!(scout_entry(&sandbox.until(thread, says("Climbing.")))["state"], "working");
    second_task.release();

    assert_eq!(sandbox.ok(&["wait", thread]), "Found.");
    assert_eq!(scout_entry(&sandbox.show(thread))["state"], "completed");
}

/// Starts a thread with high effort, and waits until its turn has ended with a scout of this kind at work.
fn scouting(sandbox: &Sandbox, kind: &str) -> String {
    let hold = Hold::default();
    sandbox.model.replies([scout_of_kind(kind)]).replies_as("scout", [hold.step()]);
    let thread = sandbox.ok(&["run", "--detach", "--effort", "high", "go"]);
    hold.await_reached();
    await_first_response(sandbox, &thread);
    thread
}

#[test]
fn a_resumed_subagent_keeps_its_effort() {
    let sandbox = sandbox(Agent::OpenCode);
    let thread = &scouting(&sandbox, "general");

    abide_sys::signal_group(sandbox.agent_pid(thread), Signal::KILL);

    sandbox.until(thread, |page| scout_entry(page)["state"] == "completed");
    let of_scout = sandbox.model.all_requests().into_iter().filter(|request| request.from_subagent);
    let efforts: Vec<Value> = of_scout.map(|request| request.body["reasoning_effort"].clone()).collect();
    assert_eq!(efforts, ["high", "high"]);
}

#[test]
fn a_subagent_whose_kind_is_gone_after_a_restart_fails() {
    let sandbox = sandbox(Agent::OpenCode);
    configure(&sandbox, |config| config["agent"]["roofer"] = json!({"mode": "subagent"}));
    let thread = &scouting(&sandbox, "roofer");
    configure(&sandbox, |config| config["agent"] = json!({}));

    abide_sys::signal_group(sandbox.agent_pid(thread), Signal::KILL);

    sandbox.until(thread, |page| scout_entry(page)["state"] == "failed");
    ending(&sandbox, thread);
    assert!(sandbox.model.last().conversation().contains("<task_error>\nAgent not found"));
}

#[test]
fn a_usage_limit_is_only_warned_of_while_a_subagent_works() {
    let sandbox = sandbox(Agent::OpenCode);
    let hold = Hold::default();
    sandbox.model.replies([subagent("scout", true)]).replies([Step::Fail(429, "retry-after: 7200\r\n")]);
    sandbox.model.replies_as("scout", [hold.step(), text(REPORT)]);
    let thread = &sandbox.start("go");

    let warned = sandbox.until(thread, says("A usage limit was reached"));
    assert!(says("OpenCode tries again in")(&warned));
    assert_eq!(warned["pause"], Value::Null);
    hold.release();

    let page = sandbox.until(thread, |page| scout_entry(page)["state"] != "working");
    assert_eq!(scout_entry(&page)["state"], "completed");
    assert_eq!(page["state"], "working");
}

#[test]
fn a_subagents_own_usage_limit_is_warned_of() {
    let sandbox = sandbox(Agent::OpenCode);
    sandbox.model.replies([subagent("scout", false)]);
    sandbox.model.replies_as("scout", [Step::Fail(429, "retry-after: 7200\r\n")]);
    let thread = &sandbox.start("go");

    let warned = sandbox.until(thread, says("A usage limit was reached"));

    assert_eq!(scout_entry(&warned)["state"], "working");
    assert_eq!(warned["pause"], Value::Null);
}

/// The stand-in cannot fail in mid-reply in a way that OpenCode retries, so the events are made by hand.
#[test]
fn a_text_that_a_retry_leaves_behind_is_interrupted() {
    let streaming = json!({"half": {"by": "agent", "kind": "message"}});
    let mut adapter =
        BareAdapter::new(json!({"opencode/1": {"root": "main", "turn": {}, "parts": streaming}}));
    let status = json!({"type": "retry", "attempt": 1, "message": "Connection reset", "next": 0});
    let event = json!({"type": "session.status", "properties": {"sessionID": "main", "status": status}});

    let out = adapter.read(json!({"event": event}));

    assert_eq!(out.observations[0], Observation::TextAbandoned { key: "half".into() });
}
