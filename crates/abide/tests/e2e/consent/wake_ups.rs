//! A stop cancels the prompts that Claude Code has scheduled for itself.

use serde_json::json;
use testkit::model::{Step, text};
use testkit::{Sandbox, is_alive};

use crate::sandbox;

fn cron(prompt: &str, durable: bool) -> Step {
    let job = json!({"cron": "5 5 5 5 *", "prompt": prompt, "recurring": true, "durable": durable});
    Step::Tool("CronCreate", job)
}

fn thread_that_schedules(sandbox: &Sandbox, calls: Vec<Step>) -> String {
    for call in calls {
        sandbox.model.replies([call]);
    }
    sandbox.model.replies([text("Scheduled.")]);
    let thread = sandbox.start("keep watch");
    sandbox.ok(&["wait", &thread]);
    thread
}

/// Returns a call for each way to schedule a prompt: a session's job, a durable job and a wake-up.
fn three_kinds() -> Vec<Step> {
    let wake_up = json!({"delaySeconds": 3600, "reason": "watch", "prompt": "wake-loop", "noop": false});
    vec![cron("wake-session", false), cron("wake-durable", true), Step::Tool("ScheduleWakeup", wake_up)]
}

/// Asks Claude Code itself what it has scheduled, and returns its answer.
fn agents_own_schedule(sandbox: &Sandbox, thread: &str) -> String {
    sandbox.model.replies([Step::Tool("CronList", json!({}))]);
    sandbox.ok(&["send", thread, "list them"]);
    sandbox.model.last().news()
}

/// Returns the scheduled prompts that abide shows on the thread, sorted.
fn shown_prompts(sandbox: &Sandbox, thread: &str) -> Vec<String> {
    let background = sandbox.show(thread)["background"].as_array().unwrap().clone();
    let mut prompts: Vec<String> =
        background.iter().map(|work| work["command"].as_str().unwrap().into()).collect();
    prompts.sort();
    prompts
}

#[test]
fn a_stop_cancels_every_kind_for_good() {
    let sandbox = sandbox();
    let thread = &thread_that_schedules(&sandbox, three_kinds());
    let agent = sandbox.agent_pid(thread);
    assert_eq!(agents_own_schedule(&sandbox, thread).matches("wake-").count(), 3);
    let shown = shown_prompts(&sandbox, thread);

    sandbox.ok(&["stop", thread]);
    sandbox.abide(&["wait", thread]);

    assert!(!agents_own_schedule(&sandbox, thread).contains("wake-"));
    assert!(!is_alive(agent));
    assert!(shown_prompts(&sandbox, thread).is_empty());
    assert_eq!(shown, ["wake-durable", "wake-loop", "wake-session"]);
    assert!(sandbox.model.last().conversation().contains("Scheduled."), "the model keeps its memory");
    sandbox.ok(&["check"]);
}

#[test]
fn a_stop_with_no_agent_cancels_them_even_if_the_host_then_dies() {
    let sandbox = sandbox();
    let thread = &thread_that_schedules(&sandbox, three_kinds());
    sandbox.ok(&["host", "stop"]);

    sandbox.crash_at("call-stored", "");
    sandbox.ok(&["stop", thread]);

    assert!(sandbox.has_crashed_at("call-stored"));
    assert!(!agents_own_schedule(&sandbox, thread).contains("wake-"));
}

#[test]
fn they_outlive_a_restart_and_a_stop_of_the_turn_and_one_alone_can_be_stopped() {
    let sandbox = sandbox();
    let thread = &thread_that_schedules(&sandbox, vec![cron("wake-session", false)]);
    sandbox.ok(&["stop", thread, "--turn"]);
    sandbox.ok(&["host", "stop"]);
    assert!(agents_own_schedule(&sandbox, thread).contains("wake-session"));

    let id = sandbox.show(thread)["background"][0]["id"].as_str().unwrap().to_owned();
    sandbox.ok(&["stop", thread, "--subagent", &id]);
    assert!(!agents_own_schedule(&sandbox, thread).contains("wake-"));
}

#[test]
fn a_stop_ends_an_agent_that_would_fire_another_sessions_job_and_leaves_that_job() {
    let sandbox = sandbox();
    let owner = &thread_that_schedules(&sandbox, vec![cron("wake-durable", true)]);
    let thread = &thread_that_schedules(&sandbox, Vec::new());
    assert_eq!(shown_prompts(&sandbox, thread), ["wake-durable"]);
    let agent = sandbox.agent_pid(thread);

    sandbox.ok(&["stop", thread]);
    testkit::eventually("its agent has ended", || !is_alive(agent));
    assert!(agents_own_schedule(&sandbox, owner).contains("wake-durable"));
}

#[test]
fn a_job_from_before_a_clear_is_still_the_threads_own() {
    let sandbox = sandbox();
    let thread = &thread_that_schedules(&sandbox, vec![cron("wake-durable", true)]);
    sandbox.ok(&["send", thread, "/clear"]);
    sandbox.ok(&["host", "stop"]);
    assert!(agents_own_schedule(&sandbox, thread).contains("wake-durable"));

    sandbox.ok(&["stop", thread]);
    assert!(!agents_own_schedule(&sandbox, thread).contains("wake-"));
}
