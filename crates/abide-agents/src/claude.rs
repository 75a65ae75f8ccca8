//! Claude Code, on its stream-json protocol.

mod control;
mod folder;
mod history;
mod input;
mod launch;
mod messages;
mod modes;
mod permissions;
mod tasks;
mod tools;
mod transcript;
mod turn;
mod wake_ups;

use std::collections::BTreeMap;
use std::path::PathBuf;

use abide_core::agent::{Command, Observation};
use abide_core::model::{FailureKind, Id, Level, Time};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::folder::FOLDER_RULES;
pub use self::launch::FACTS;
pub use self::transcript::HistoryReader;
use crate::json::{Lenient, parse_object};
use crate::{Adapter, Files, History, Output};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claude {
    seed: String,
    dir: String,
    /// Where its transcripts are.
    projects: PathBuf,
    session: String,

    /// The mode that it was launched with, or last said it is in. In its own words.
    mode: Option<String>,
    may_bypass: bool,
    has_tools: bool,
    model: Option<String>,
    controls_sent: u64,
    mcp_failures: Vec<String>,

    /// Inputs that are written and not yet taken.
    inputs: Vec<Id>,
    in_turn: bool,
    has_activity: bool,
    /// The block that is streaming. Subagents do not stream, so there is only one.
    block: Option<messages::Block>,
    context_tokens: u64,
    failure: Option<(FailureKind, String)>,
    limit_resets_at: Option<Time>,

    calls: BTreeMap<String, tools::Call>,
    /// Whether a command may have moved its shell, which a resumed session forgets.
    shell_moved: bool,
    asks: BTreeMap<String, permissions::Pending>,
    tasks: BTreeMap<String, tasks::Task>,
    reports: Vec<tasks::Report>,
    wake_ups: wake_ups::WakeUps,
}

impl Adapter for Claude {
    fn read(&mut self, line: &[u8], files: &dyn Files, out: &mut Output) {
        if self.read_delta(line, out) || line.trim_ascii().is_empty() {
            return;
        }
        let frame = match parse_object(line) {
            Ok(frame) => frame,
            Err(garbled) => return out.see(*garbled),
        };
        match (frame["type"].text(), frame["subtype"].text()) {
            ("stream_event", _) => self.stream_event(&frame, out),
            ("assistant", _) => self.assistant(&frame, out),
            ("user", _) => self.user(&frame, out),
            ("result", _) => self.result(&frame, out),
            ("command_lifecycle", _) => self.lifecycle(&frame, out),
            ("rate_limit_event", _) => self.rate_limit(&frame["rate_limit_info"]),
            ("conversation_reset", _) => out.see(Observation::Compacted("Context cleared".into())),
            ("control_request", _) => self.control_request(&frame, out),
            ("control_response", _) => self.control_response(&frame["response"], files, out),
            ("control_cancel_request", _) => self.cancel_ask(frame["request_id"].text(), out),
            ("system", "init") => self.init(&frame, out),
            ("system", "status") => self.status(&frame, out),
            ("system", "session_state_changed") if frame["state"] == "idle" => self.idle(out),
            ("system", "api_retry") => self.retry(&frame, out),
            ("system", "compact_boundary") => turn::compacted(&frame["compact_metadata"], out),
            ("system", "permission_denied") => self.denied(frame["tool_use_id"].text()),
            ("system", "task_started") => self.task_started(&frame, out),
            ("system", "background_tasks_changed") => self.tasks_changed(frame["tasks"].list(), out),
            ("system", "task_notification") => self.task_ended(&frame, out),
            // One that ends the turn is said again by the result.
            ("system", "informational")
                if frame["level"] == "warning" && frame["prompt_submit_outcome"].is_null() =>
            {
                out.see(Observation::Notice(Level::Warning, frame["content"].text().into()));
            }
            ("system", "session_writes_lost") => {
                out.see(Observation::Notice(
                    Level::Warning,
                    "Claude Code could not save its own history.".into(),
                ));
            }
            ("keep_alive" | "tool_progress", _) => {}
            ("system", subtype) if QUIET.contains(&subtype) => {}
            _ => out.see(Observation::Unknown(frame.to_string())),
        }
    }

    fn write(&mut self, command: Command, files: &dyn Files, out: &mut Output) {
        match command {
            Command::Send { id, briefing, texts, attachments, steer } => {
                self.send(id, briefing, input::content(texts, &attachments, files), steer, out);
            }
            Command::Answer { key, answer } => self.answer(&key, answer, out),
            Command::Interrupt => self.control(json!({"subtype": "interrupt", "cancel_queued": true}), out),
            Command::StopSubagent { id } | Command::StopBackground { id } => {
                self.control(json!({"subtype": "stop_task", "task_id": id}), out);
            }
            Command::DropWakeUps => self.drop_loop_wake_up(out),
            Command::SetModel(model) => self.set_model(&model, out),
            Command::SetEffort(_) => out.see(Observation::Outdated),
            Command::ResumeSubagent { .. } => unreachable!("only its model resumes Claude Code's subagents"),
            Command::SetMode(mode) => self.set_mode(mode.name(), out),
        }
    }

    fn history(&self) -> Option<History> {
        Some(History::Under { root: self.projects.clone(), file: format!("{}.jsonl", self.session) })
    }

    fn input_in(&self, line: &[u8]) -> Option<Id> {
        self.saved_input(line)
    }

    fn command_in(&self, command_line: &str) -> Option<String> {
        history::command_in(command_line)
    }
}

/// System frames that are known, and that add nothing to what the others say.
const QUIET: [&str; 9] = [
    "session_state_changed",
    "thinking_tokens",
    "informational",
    "task_progress",
    "task_updated",
    "hook_started",
    "hook_progress",
    "hook_response",
    "commands_changed",
];
