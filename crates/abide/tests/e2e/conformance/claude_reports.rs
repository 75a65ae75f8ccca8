//! What Claude Code makes of a message, and what it reports beside its model's words.

use abide_core::agent::{Observation, Verdict};
use serde_json::json;
use testkit::model::{Step, delegate, subagent, text};

use super::bare_adapter::BareAdapter;
use super::ending;
use crate::{sandbox, says, trusting_sandbox};

#[test]
fn a_command_with_a_model_of_its_own_leaves_the_threads_model_alone() {
    let sandbox = sandbox();
    sandbox.write("../.claude/commands/quick.md", "---\nmodel: haiku\n---\nBe quick.");
    let thread = &sandbox.ok(&["run", "--detach", "--model", "opus", "go"]);
    ending(&sandbox, thread);
    sandbox.ok(&["send", thread, "/quick"]);
    assert!(sandbox.model.last().model.contains("haiku"));

    sandbox.ok(&["host", "stop"]);
    sandbox.ok(&["send", thread, "go on"]);
    assert!(sandbox.model.last().model.contains("opus"), "{}", sandbox.model.last().model);
}

#[test]
fn a_model_that_was_chosen_with_config_outlives_the_agent() {
    let sandbox = sandbox();
    let thread = &sandbox.ok(&["run", "--detach", "--model", "opus", "go"]);
    ending(&sandbox, thread);
    sandbox.ok(&["send", thread, "/config model=sonnet"]);

    sandbox.ok(&["host", "stop"]);
    sandbox.ok(&["send", thread, "go on"]);
    assert!(sandbox.model.last().model.contains("sonnet"), "{}", sandbox.model.last().model);
}

#[test]
fn a_switch_to_the_fallback_model_is_shown() {
    let sandbox = sandbox();
    sandbox.write("../.claude/settings.json", r#"{"fallbackModel": ["haiku"]}"#);
    for _ in 0..3 {
        sandbox.model.replies([Step::Fail(529, "retry-after: 0\r\n")]);
    }
    let thread = &sandbox.start("go");
    let lines = ending(&sandbox, thread);
    assert!(sandbox.model.last().model.contains("haiku"));
    assert!(lines.iter().any(|line| line.starts_with("notice: Switched to Haiku")), "{lines:#?}");
}

/// Claude Code gives its model this text for the keyword `ultracode`, but only if a person has typed that.
const TEXT_FOR_KEYWORD: &str = "Workflow authoring reference";

#[test]
fn the_users_message_counts_as_typed_by_a_person() {
    let sandbox = sandbox();
    sandbox.ok(&["run", "ultracode the roof"]);
    assert!(sandbox.model.last().conversation().contains(TEXT_FOR_KEYWORD));
}

#[test]
fn a_parents_message_does_not_count_as_typed_by_a_person() {
    let sandbox = trusting_sandbox();
    let Step::Tool(name, mut input) = delegate("Ann", "claude") else { unreachable!() };
    input["prompt"] = json!(format!("{} Now ultracode the roof", input["prompt"].as_str().unwrap()));
    sandbox.model.replies([Step::Tool(name, input)]);
    ending(&sandbox, &sandbox.start("go"));

    let childs = sandbox.model.all_requests().into_iter().find(|request| request.child.is_some()).unwrap();
    assert!(childs.conversation().contains("ultracode the roof"));
    assert!(!childs.conversation().contains(TEXT_FOR_KEYWORD));
}

#[test]
fn the_preview_of_a_choice_is_shown() {
    let sandbox = sandbox();
    let options = json!([
        {"label": "Flat", "description": "Cheap", "preview": "____"},
        {"label": "Pitched", "description": "Dry"},
    ]);
    let question =
        json!({"question": "Which roof?", "header": "Roof", "options": options, "multiSelect": false});
    sandbox.model.replies([Step::Tool("AskUserQuestion", json!({"questions": [question]}))]);
    let thread = &sandbox.start("go");

    sandbox.request(thread);
    assert_eq!(
        sandbox.show(thread)["requests"][0]["questions"][0]["choices"][0]["description"],
        "Cheap\n____"
    );
}

#[test]
fn the_findings_of_a_review_are_a_message() {
    let sandbox = sandbox();
    let finding =
        json!({"file": "roof.rs", "line": 2, "summary": "It leaks.", "failure_scenario": "Rain gets in."});
    sandbox.model.replies([Step::Tool("ReportFindings", json!({"findings": [finding]}))]);
    let lines = ending(&sandbox, &sandbox.start("go"));
    assert_eq!(lines[1], "message: - `roof.rs:2`: It leaks.\n  Rain gets in.");
}

#[test]
fn a_subagents_message_to_the_model_is_shown() {
    let sandbox = trusting_sandbox();
    let message = json!({"to": "main", "message": "The ladder is short.", "summary": "Ladder"});
    sandbox.model.replies([subagent("Ann", true)]);
    sandbox.model.replies_as("Ann", [Step::Tool("SendMessage", message)]).replies_as("Ann", [text("Done.")]);
    let thread = &sandbox.start("go");
    sandbox.until(thread, says("Message from general-purpose: The ladder is short."));
    ending(&sandbox, thread);
}

/// The real program cannot be made to send these without an account, another session or a full disk.
#[test]
fn rare_frames_say_what_happened() {
    let mut adapter = BareAdapter::new(json!({"claude/1": {}}));
    let lost = json!({"type": "system", "subtype": "session_writes_lost", "lost": ["global_config"]});
    assert!(adapter.notices_for(lost).contains("its settings"));
    let watcher = json!({"type": "system", "subtype": "task_started", "task_id": "1", "ambient": true});
    assert_eq!(adapter.read(watcher).observations, []);
}

#[test]
fn a_command_in_a_worktree_is_not_taken_for_the_same_command_outside_it() {
    let mut adapter = BareAdapter::new(json!({"claude/1": {"seed": "seed", "dir": "/p"}}));
    let request = json!({"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "rm a"}});
    let asking = json!({"type": "control_request", "request_id": "1", "request": request});
    let outside = adapter.read(asking.clone()).observations;

    let call = json!({"type": "tool_use", "id": "call", "name": "EnterWorktree", "input": {}});
    adapter.read(json!({"type": "assistant", "message": {"content": [call]}}));
    adapter.read(
        json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "call"}]}}),
    );

    assert_ne!(adapter.read(asking).observations, outside);
}

#[test]
fn a_reply_that_replaces_an_earlier_one_says_so() {
    let mut adapter = BareAdapter::new(json!({"claude/1": {}}));
    let mut reply =
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "Again."}]}});
    assert_eq!(adapter.notices_for(reply.clone()), "");

    reply["supersedes"] = json!(["0b0c7d52-5a3c-4b53-9d0e-0d6c6e1f2a11"]);
    assert!(adapter.notices_for(reply).contains("withdrawn its last attempt"));
}

/// Only `/workflows` pauses a task, and Claude Code has that command in its own terminal alone. So the frames
/// are made by hand, after the published types.
#[test]
fn a_paused_task_is_not_waited_for_and_works_in_a_new_run_once_it_is_resumed() {
    let mut adapter = BareAdapter::new(json!({"claude/1": {}}));
    for (id, kind) in [("flow", "local_workflow"), ("shell", "local_bash")] {
        let task = json!({"type": "system", "subtype": "task_started", "task_id": id, "task_type": kind,
            "run_id": "first", "description": "Survey"});
        adapter.read(task);
    }
    let mut update = |id: &str, status: &str| {
        let patch = json!({"status": status});
        let frame =
            json!({"type": "system", "subtype": "task_updated", "task_id": id, "patch": patch, "uuid": "u"});
        adapter.read(frame).observations
    };
    assert_eq!(update("flow", "running"), []);

    let paused = update("flow", "paused");
    let [ended, Observation::Notice(_, text)] = &paused[..] else { panic!("{paused:?}") };
    assert_eq!(*ended, Observation::SubagentEnded { id: "flow".into(), verdict: Verdict::Stopped });
    assert!(text.contains("paused") && text.contains("Survey"), "{text}");
    assert_eq!(update("flow", "paused"), []);
    let resumed = update("flow", "running");
    assert!(matches!(&resumed[..], [Observation::SubagentStarted(start)] if start.run != "first"));

    assert!(matches!(update("shell", "paused")[0], Observation::BackgroundEnded { completed: false, .. }));
    assert!(matches!(update("shell", "running")[..], [Observation::BackgroundStarted { .. }]));
}
