//! OpenCode and Gemini CLI work on while no host answers, as far as the user's choices reach and no further.

use abide_core::agent::{Command, Observation};
use abide_core::model::Mode;
use abide_sys::Signal;
use serde_json::json;
use testkit::model::{Hold, Step, bash, subagent, text};
use testkit::{Agent, Sandbox, eventually};

use super::bare_adapter::BareAdapter;
use super::{ending, sandbox, start};
use crate::{keeper_logs, says};

macro_rules! on_both_agents {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use testkit::Agent;
            #[test] fn opencode() { super::$test(Agent::OpenCode) }
            #[test] fn gemini() { super::$test(Agent::Gemini) }
        }
    )*};
}

on_both_agents!(
    full_mode_works_on,
    edits_mode_works_on_up_to_a_hidden_file,
    a_call_that_is_allowed_for_the_thread_runs,
    a_mode_that_was_narrowed_in_mid_turn_holds,
    a_narrower_mode_that_a_dying_host_never_sent_is_sent_by_the_next,
);

fn write(sandbox: &Sandbox, name: &str) -> Step {
    Step::Tool("Write", json!({"file_path": sandbox.project.join(name), "content": "written"}))
}

/// Freezes the host, lets the model go on, and thaws the host once `is_done` holds. A host that was killed would
/// be replaced by its keeper.
fn without_a_host(sandbox: &Sandbox, hold: &Hold, is_done: impl Fn() -> bool) {
    hold.await_reached();
    let host = sandbox.host_pid();
    abide_sys::signal(host, Signal::STOP);
    hold.release();
    eventually("the agent gets that far with no host", is_done);
    abide_sys::signal(host, Signal::CONT);
}

/// Whether the agent has asked for permission, in a line that has `subject`.
fn has_asked(sandbox: &Sandbox, subject: &str) -> bool {
    let is_request = |line: &str| line.contains("permission.asked") || line.contains("request_permission");
    keeper_logs(sandbox).lines().any(|line| is_request(line) && line.contains(subject))
}

/// Gemini CLI does not trust the folder here, so it refuses its own widest mode and asks about each call.
fn full_mode_works_on(agent: Agent) {
    let sandbox = sandbox(agent);
    let hold = Hold::default();
    sandbox.model.replies([hold.step(), write(&sandbox, ".hidden")]);
    sandbox.model.replies([bash("cat .hidden >> copy")]).replies([bash("> empty")]).replies([text("Done.")]);
    let thread = &start(&sandbox, "full", "go");

    without_a_host(&sandbox, &hold, || sandbox.model.requests().len() == 4);

    let lines = ending(&sandbox, thread);
    assert_eq!(lines.iter().filter(|line| line.ends_with("[completed]")).count(), 3, "{lines:#?}");
    assert!(!lines.iter().any(|line| line.starts_with("request")), "{lines:#?}");
    assert_eq!(sandbox.read("copy"), "written");
    assert!(sandbox.project.join("empty").exists());
}

fn edits_mode_works_on_up_to_a_hidden_file(agent: Agent) {
    let sandbox = sandbox(agent);
    let hold = Hold::default();
    sandbox.model.replies([hold.step(), write(&sandbox, "plain")]).replies([write(&sandbox, ".hidden")]);
    let thread = &start(&sandbox, "edits", "go");

    without_a_host(&sandbox, &hold, || has_asked(&sandbox, ".hidden"));

    sandbox.answer(thread, &["deny"]);
    ending(&sandbox, thread);
    assert_eq!(sandbox.read("plain"), "written");
    assert!(!sandbox.project.join(".hidden").exists());
}

fn a_call_that_is_allowed_for_the_thread_runs(agent: Agent) {
    let sandbox = sandbox(agent);
    let hold = Hold::default();
    sandbox.write("job.sh", "echo ran >> log");
    sandbox.model.replies([bash("sh job.sh")]).replies([hold.step(), bash("sh job.sh")]);
    let thread = &sandbox.start("go");
    sandbox.answer(thread, &["allow", "--always", "thread"]);

    without_a_host(&sandbox, &hold, || sandbox.model.requests().len() == 3);

    ending(&sandbox, thread);
    assert_eq!(sandbox.read("log"), "ran\nran\n");
}

fn a_mode_that_was_narrowed_in_mid_turn_holds(agent: Agent) {
    let sandbox = sandbox(agent);
    let hold = Hold::default();
    sandbox.model.replies([text("Going "), hold.step(), bash("touch made")]);
    let thread = &start(&sandbox, "full", "go");
    sandbox.until(thread, says("Going"));
    sandbox.ok(&["set", thread, "--mode", "ask"]);
    sandbox.until(thread, |thread| thread["running_mode"].is_null());

    without_a_host(&sandbox, &hold, || has_asked(&sandbox, "touch made"));

    sandbox.answer(thread, &["deny"]);
    ending(&sandbox, thread);
    assert!(!sandbox.project.join("made").exists());
}

fn a_narrower_mode_that_a_dying_host_never_sent_is_sent_by_the_next(agent: Agent) {
    let sandbox = sandbox(agent);
    let hold = Hold::default();
    sandbox.model.replies([text("Going "), hold.step(), bash("touch made")]);
    let thread = &start(&sandbox, "full", "go");
    sandbox.until(thread, says("Going"));

    sandbox.crash_at("input-stored", r#"{"deputy":"#);
    sandbox.abide(&["set", thread, "--mode", "ask"]);
    eventually("the host has died", || sandbox.has_crashed_at("input-stored"));
    sandbox.ok(&["host", "start"]);
    sandbox.until(thread, |thread| thread["mode"] == "ask" && thread["running_mode"].is_null());

    without_a_host(&sandbox, &hold, || has_asked(&sandbox, "touch made"));

    sandbox.answer(thread, &["deny"]);
    ending(&sandbox, thread);
    assert!(!sandbox.project.join("made").exists());
}

#[test]
fn opencodes_own_rules_deny_in_full_mode_and_its_subagents_work_on() {
    let sandbox = sandbox(Agent::OpenCode);
    let hold = Hold::default();
    sandbox.write("opencode.json", r#"{"permission": {"bash": {"rm *": "deny"}}}"#);
    sandbox.write("data", "kept");
    sandbox.model.replies([hold.step(), bash("rm data")]).replies([subagent("scout", false)]);
    sandbox.model.replies_as("scout", [bash("rm data")]).replies_as("scout", [bash("touch made")]);
    let thread = &start(&sandbox, "full", "go");

    without_a_host(&sandbox, &hold, || sandbox.model.requests().len() == 3);

    assert!(ending(&sandbox, thread).contains(&"tool: rm data [denied]".into()));
    assert_eq!(sandbox.read("data"), "kept");
    assert!(sandbox.project.join("made").exists());
}

#[test]
fn the_wider_mode_is_shown_until_the_deputy_has_confirmed_the_narrower() {
    let consent = json!({"mode": "full", "rule_files": ["opencode.json"]});
    let deputy = json!({"is_present": true, "instructed": consent});
    let record =
        json!({"is_ready": true, "consent": consent, "deputy": deputy, "turn": {}, "prompt": [1, true]});
    for name in ["opencode/1", "acp/1"] {
        let mut adapter = BareAdapter::new(json!({name: record}));

        let narrowing = adapter.write(Command::SetMode(Mode::Ask));
        assert_eq!(narrowing.observations, [Observation::RunningMode(Mode::Full)], "{name}");

        let confirmed = adapter.read(json!({"deputy": {"confirmed": true}}));
        assert_eq!(confirmed.observations, [Observation::RunningMode(Mode::Ask)], "{name}");
    }
}

/// The subagent's report starts a turn, which the deputy may serve before the new instructions reach it.
#[test]
fn the_wider_mode_is_shown_too_just_after_a_subagent_of_opencodes_has_ended() {
    let consent = json!({"mode": "full", "rule_files": ["opencode.json"]});
    let deputy = json!({"is_present": true, "instructed": consent});
    let children = json!({"scout": {"is_at_work": false}});
    let record = json!({"is_ready": true, "consent": consent, "deputy": deputy, "children": children});

    let narrowing = BareAdapter::new(json!({"opencode/1": record})).write(Command::SetMode(Mode::Ask));

    assert_eq!(narrowing.observations, [Observation::RunningMode(Mode::Full)]);
}

#[test]
fn an_agent_that_an_older_version_launched_is_sent_no_instructions() {
    for name in ["opencode/1", "acp/1"] {
        let mut adapter = BareAdapter::new(json!({name: {"is_ready": true, "consent": {"mode": "ask"}}}));
        assert!(adapter.write(Command::SetMode(Mode::Full)).lines.is_empty(), "{name}");
    }
}
