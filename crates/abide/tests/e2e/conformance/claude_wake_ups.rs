//! Claude Code's wake-ups outlive its process.
//!
//! It schedules by the minute, so two of these tests wait for up to a minute and a quarter. It ignores a
//! time zone whose offset has seconds, so its minute cannot be brought forward.

use std::time::SystemTime;

use abide_core::agent::Observation;
use abide_core::model::Time;
use serde_json::{Value, json};
use testkit::model::{Step, text};
use testkit::{Sandbox, eventually, kill};

use super::bare_adapter::BareAdapter;
use super::ending;
use crate::scene::transcripts;
use crate::{sandbox, says};

const JOBS: &str = ".claude/scheduled_tasks.json";

fn seconds_now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

/// Returns a call that schedules one prompt for the first whole minute that leaves time for a restart, and that time.
fn soon() -> (Step, u64) {
    let mut due_minute = (seconds_now() + 15).div_ceil(60);
    // Claude Code brings a job on the hour or the half hour forward, so that one might be due at once.
    if due_minute.is_multiple_of(30) {
        due_minute += 1;
    }
    let cron = format!("{} * * * *", due_minute % 60);
    (
        Step::Tool("CronCreate", json!({"cron": cron, "prompt": "look again", "recurring": false})),
        due_minute * 60,
    )
}

/// The sandbox's zone is UTC, in which the minute of the hour is that of the epoch.
fn sandbox_in_utc() -> Sandbox {
    let mut sandbox = sandbox();
    sandbox.env.insert("TZ".into(), "UTC".into());
    sandbox.write_profile(|_| true);
    sandbox
}

/// Time itself is what these tests wait for, and it may be longer than a wait for an event is allowed to be.
fn sleep_until(seconds: u64) {
    std::thread::sleep(std::time::Duration::from_secs(seconds.saturating_sub(seconds_now())));
}

fn thread_that_calls(sandbox: &Sandbox, call: Step) -> String {
    sandbox.model.replies([call]).replies([text("Scheduled.")]);
    let thread = sandbox.start("keep watch");
    sandbox.ok(&["wait", &thread]);
    eventually("it is saved", || {
        transcripts(sandbox).iter().any(|path| sandbox.read(path).contains("Scheduled."))
    });
    thread
}

fn await_new_agent(sandbox: &Sandbox, thread: &str, old_agent: u32) -> Value {
    sandbox.until(thread, |thread| thread["agent_pid"].is_u64() && thread["agent_pid"] != old_agent)
}

#[test]
fn one_fires_after_its_agent_was_killed() {
    let sandbox = sandbox_in_utc();
    let (call, due_at) = soon();
    let thread = &thread_that_calls(&sandbox, call);
    sandbox.model.replies([text("Woken.")]);
    let agent = sandbox.agent_pid(thread);

    kill(agent);
    await_new_agent(&sandbox, thread, agent);
    sleep_until(due_at);
    sandbox.until(thread, says("Woken."));

    assert_eq!(
        ending(&sandbox, thread)[4..],
        ["> -", "notice: Wake-up: look again", "message: Woken.", "= completed"]
    );
    assert!(sandbox.model.last().news().contains("look again"));
    sandbox.until(thread, |thread| thread["background"] == json!([]));
}

#[test]
fn one_that_came_due_while_the_host_was_stopped_is_reported() {
    let sandbox = sandbox_in_utc();
    let (call, due_at) = soon();
    let thread = &thread_that_calls(&sandbox, call);
    sandbox.ok(&["host", "stop"]);
    sleep_until(due_at + 2);
    sandbox.ok(&["host", "start"]);

    let shown = sandbox.until(thread, says("Missed while no agent was running: Wake-up"));
    assert_eq!(shown["background"], json!([]));
}

#[test]
fn an_agent_is_resumed_for_them_by_a_host_that_is_started_to_work_and_not_by_a_look() {
    let sandbox = sandbox();
    let job = json!({"cron": "5 5 5 5 *", "prompt": "look again"});
    let thread = &thread_that_calls(&sandbox, Step::Tool("CronCreate", job));
    let first_agent = sandbox.agent_pid(thread);
    sandbox.ok(&["host", "stop"]);

    let held = sandbox.show(thread);
    assert_eq!(held["pause"]["reason"], "held");
    assert_eq!(held["agent_pid"], Value::Null);
    sandbox.ok(&["continue", thread]);
    await_new_agent(&sandbox, thread, first_agent);

    let second_agent = sandbox.agent_pid(thread);
    sandbox.kill_everything(&[]);
    sandbox.ok(&["host", "start"]);
    let resumed = await_new_agent(&sandbox, thread, second_agent);
    assert_eq!(resumed["state"], "idle");
    assert_eq!(resumed["background"][0]["command"], "look again");
    assert_eq!(sandbox.model.requests().len(), 2, "the model is not called for this");
    sandbox.ok(&["check"]);
}

#[test]
fn the_model_is_asked_to_schedule_a_loop_again_since_no_resume_restores_it() {
    let sandbox = sandbox();
    let wake_up = json!({"delaySeconds": 3600, "reason": "watch", "prompt": "/loop watch", "noop": false});
    let call = Step::Tool("ScheduleWakeup", wake_up);
    let thread = &thread_that_calls(&sandbox, call.clone());
    sandbox.model.replies([call]).replies([text("Scheduled again.")]);

    kill(sandbox.agent_pid(thread));
    sandbox.until(thread, says("Scheduled again."));

    assert_eq!(ending(&sandbox, thread)[5], "restart: Asked to restart background work after agent restart");
    let briefing = sandbox.model.requests()[2].news();
    assert!(briefing.contains("Schedule it again:\n> /loop watch"), "{briefing}");
    assert_eq!(sandbox.show(thread)["background"][0]["command"], "/loop watch");
}

#[test]
fn a_durable_job_that_came_due_with_no_agent_is_reported_and_runs_late() {
    let sandbox = sandbox_in_utc();
    let minute_in_half_an_hour = (seconds_now() / 60 + 30) % 60;
    let job =
        json!({"cron": format!("{minute_in_half_an_hour} * * * *"), "prompt": "look again", "durable": true});
    let thread = &thread_that_calls(&sandbox, Step::Tool("CronCreate", job));
    sandbox.ok(&["host", "stop"]);
    let mut saved: Value = serde_json::from_str(&sandbox.read(JOBS)).unwrap();
    saved["tasks"][0]["createdAt"] = json!((seconds_now() - 3 * 3600) * 1000);
    sandbox.write(JOBS, &saved.to_string());

    // The first agent fires nothing, or it might do so before abide has looked.
    sandbox.configure("[agents.claude]\nenv = { CLAUDE_CODE_DISABLE_CRON = '1' }");
    sandbox.ok(&["host", "start"]);
    sandbox.until(thread, says("Came due while no agent was running, and is late: Wake-up"));

    sandbox.ok(&["host", "stop"]);
    sandbox.configure("");
    sandbox.model.replies([text("Woken.")]);
    sandbox.ok(&["host", "start"]);
    let shown = sandbox.until(thread, says("Woken."));
    assert!(!says("Missed")(&shown));
}

/// Saves hourly jobs that are overdue, which the next agent fires as it starts. Returns the outline of that turn.
fn fire_overdue_jobs(sandbox: &Sandbox, prompts: &[&str]) -> Vec<String> {
    let cron = format!("{} * * * *", (seconds_now() / 60 + 30) % 60);
    let call = |prompt| Step::Tool("CronCreate", json!({"cron": cron, "prompt": prompt, "durable": true}));
    sandbox.model.replies(prompts.iter().map(call)).replies([text("Scheduled.")]).replies([text("Woken.")]);
    let thread = &sandbox.start("keep watch");
    sandbox.ok(&["wait", thread]);
    sandbox.ok(&["host", "stop"]);
    let mut saved: Value = serde_json::from_str(&sandbox.read(JOBS)).unwrap();
    for job in saved["tasks"].as_array_mut().unwrap() {
        job["createdAt"] = json!((seconds_now() - 3 * 3600) * 1000);
    }
    sandbox.write(JOBS, &saved.to_string());

    sandbox.ok(&["host", "start"]);

    sandbox.until(thread, says("Woken."));
    let mut lines = ending(sandbox, thread);
    lines.retain(|line| !line.starts_with("notice: Came due"));
    lines.into_iter().skip_while(|line| line != "> -").collect()
}

#[test]
fn a_turn_shows_the_prompts_of_all_that_fired_together() {
    let sandbox = sandbox_in_utc();

    let lines = fire_overdue_jobs(&sandbox, &["look up", "look down"]);

    assert_eq!(lines, ["> -", "notice: Wake-up: look up\nlook down", "message: Woken.", "= completed"]);
    assert!(!sandbox.model.last().conversation().contains("hook_event_name"));
}

#[test]
fn with_hooks_off_a_turn_still_says_that_a_wake_up_began_it() {
    let sandbox = sandbox_in_utc();
    sandbox.write("../.claude/settings.json", r#"{"disableAllHooks": true}"#);

    let lines = fire_overdue_jobs(&sandbox, &["look up"]);

    assert_eq!(lines[1], "notice: A wake-up fired. Claude Code did not pass on its prompt.");
}

#[test]
fn the_time_of_a_recurring_job_is_read_though_it_has_a_fraction() {
    let job = json!({"id": "a", "schedule": "* * * * *", "prompt": "look", "next_fire_at": 1000.5});
    let body = json!({"work_in_flight": {"session_cron_list": [job]}});
    let response = json!({"subtype": "success", "request_id": "list_wake_ups#1", "response": body});

    let out = BareAdapter::new(json!({"claude/1": {}}))
        .read(json!({"type": "control_response", "response": response}));

    let [Observation::WakeUps(listed)] = &out.observations[..] else { panic!("{out:?}") };
    assert_eq!(listed[0].due_at, Some(Time(1000)));
}
