//! The prompts that Claude Code schedules for itself, with `CronCreate` and with `/loop`.
//!
//! No control request cancels a cron job. A resumed session restores each one that its transcript has,
//! unless a later row says that it has ended. Claude Code's own terminal writes such a row when its user
//! stops one, and so does abide.
//!
//! It restores no job whose only time has passed, and never the wake-up of a self-paced `/loop`. A durable
//! recurring job that came due with no agent is run once, as soon as there is one.

use std::path::Path;

use abide_core::agent::{Observation, Scheduled, ToolCall};
use abide_core::model::Time;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::control::LIST_WAKE_UPS;
use super::wake_up_prompts::Firing;
use super::{Claude, cron};
use crate::adapter::{Files, Output};
use crate::history::{Lines, WakeUpFiles};
use crate::json::{Lenient, parse_object};

pub(super) const FILES: WakeUpFiles = WakeUpFiles { saved_in: DURABLE_FILE, saved_without, closing_line };

/// A durable job is saved here, and any later Claude Code in that folder runs it.
pub(super) const DURABLE_FILE: &str = ".claude/scheduled_tasks.json";
/// A self-paced `/loop` has one wake-up at a time, whose own id changes with each round.
const LOOP_ID: &str = "loop";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct WakeUps {
    known: Vec<Scheduled>,
    /// This is set when a tool call or a firing has touched them. They are then listed at the end of the turn.
    may_have_changed: bool,
}

impl Claude {
    /// The agent may die before the turn ends, so a new wake-up is reported without waiting for the list.
    pub(super) fn follow_wake_up_call(&mut self, call: &ToolCall, result: &Value, out: &mut Output) {
        let id = match call.name.as_str() {
            "CronCreate" | "CronDelete" => result["id"].text(),
            "ScheduleWakeup" => LOOP_ID,
            _ => return,
        };
        // Only the start of a long input was kept, and that is no longer JSON.
        let input: Value =
            serde_json::from_str(&call.input).unwrap_or_else(|_| json!({"prompt": call.input}));
        self.wake_ups.known.retain(|known| known.id != id);
        if call.name != "CronDelete" && !input["stop"].is_true() {
            let schedule = input["cron"].as_str().unwrap_or(LOOP_ID).into();
            let due_at = time_in(&result["nextFireAt"]).or(time_in(&result["scheduledFor"]));
            self.wake_ups.known.push(Scheduled {
                id: id.into(),
                schedule,
                prompt: input["prompt"].text().into(),
                is_foreign: false,
                due_at,
                dies_with_agent: id == LOOP_ID,
                catches_up: result["durable"].is_true(),
            });
        }
        self.wake_ups.may_have_changed = true;
        out.observe(Observation::WakeUps(self.wake_ups.known.clone()));
    }

    /// They are listed at once as well as at the end of the turn. Otherwise a death in that turn would make the
    /// one that has fired look missed.
    pub(super) fn follow_firing(&mut self, out: &mut Output) {
        self.firing = Some(Firing::default());
        self.wake_ups.may_have_changed = true;
        self.send_initialize(LIST_WAKE_UPS, out);
    }

    pub(super) fn list_wake_ups_if_changed(&mut self, out: &mut Output) {
        if self.wake_ups.may_have_changed {
            self.wake_ups.may_have_changed = false;
            self.send_initialize(LIST_WAKE_UPS, out);
        }
    }

    /// Takes the reply to `initialize`, which lists all but the durable ones.
    pub(super) fn handle_wake_up_list(&mut self, reply: &Value, files: &dyn Files, out: &mut Output) {
        let Some(in_session) = reply["work_in_flight"]["session_cron_list"].as_array() else { return };
        let mut known = Vec::new();
        for job in in_session {
            let is_loop = job["loop"].is_true();
            let id = if is_loop { LOOP_ID } else { job["id"].text() };
            let schedule = if is_loop { LOOP_ID } else { job["schedule"].text() };
            known.push(Scheduled {
                id: id.into(),
                schedule: schedule.into(),
                prompt: job["prompt"].text().into(),
                is_foreign: false,
                due_at: time_in(&job["next_fire_at"]),
                dies_with_agent: is_loop,
                catches_up: false,
            });
        }
        let saved_text = files.read_text(&Path::new(&self.dir).join(DURABLE_FILE)).unwrap_or_default();
        let saved: Value = serde_json::from_str(&saved_text).unwrap_or_default();
        for job in saved["tasks"].list() {
            known.push(Scheduled {
                id: job["id"].text().into(),
                schedule: job["cron"].text().into(),
                prompt: job["prompt"].text().into(),
                is_foreign: job["createdBySessionId"] != *self.session,
                due_at: self.next_time_of_durable(job),
                dies_with_agent: false,
                catches_up: true,
            });
        }
        out.observe(Observation::WakeUps(known.clone()));
        self.wake_ups.known = known;
    }

    /// A job that runs once keeps the time that was given when it was scheduled.
    fn next_time_of_durable(&self, job: &Value) -> Option<Time> {
        if !job["recurring"].is_true() {
            return None;
        }
        let last = time_in(&job["lastFiredAt"]).or(time_in(&job["createdAt"]))?;
        cron::next_after(job["cron"].text(), last, self.utc_offset_seconds)
    }

    pub(super) fn drop_loop_wake_up(&mut self, out: &mut Output) {
        self.send_control(json!({"subtype": "interrupt", "cancel_loop_wakeups": true}), out);
    }
}

/// A time has a fraction of a millisecond where Claude Code has added its random delay.
fn time_in(milliseconds: &Value) -> Option<Time> {
    Some(Time(milliseconds.as_f64()? as i64))
}

fn saved_without(text: &str, ids: &[String]) -> Option<String> {
    let mut saved: Value = serde_json::from_str(text).ok()?;
    let jobs = saved.get_mut("tasks")?.as_array_mut()?;
    let count_before = jobs.len();
    jobs.retain(|job| ids.iter().all(|id| job["id"] != *id));
    if jobs.len() == count_before {
        return None;
    }
    Some(format!("{saved:#}\n"))
}

/// The row has to hang from the conversation's newest, or a resume does not come across it.
fn closing_line(lines: &mut Lines, ids: &[String], uuid: &str) -> Option<String> {
    let rows = lines.filter_map(|line| parse_object(&line).ok());
    let is_in_conversation = |row: &Value| {
        row["uuid"].is_string() && row.get("parentUuid").is_some() && !row["isSidechain"].is_true()
    };
    let newest = rows.filter(is_in_conversation).last()?;
    let row = json!({
        "type": "attachment",
        "attachment": {"type": "session_cron_carry", "tasks": [], "ended": ids},
        "uuid": uuid,
        "parentUuid": newest["uuid"],
        "isSidechain": false,
        "timestamp": newest["timestamp"],
        "sessionId": newest["sessionId"],
    });
    Some(row.to_string())
}
