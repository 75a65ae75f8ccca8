//! OpenCode, on its HTTP API, since over ACP its subagents are invisible and their approvals hang the turn.
//!
//! `abide opencode-bridge` turns that API into lines. Each subagent is a session of its own on the same stream.

mod accounts;
mod bridge;
mod children;
mod deputy;
mod failures;
mod folder;
mod forking;
mod history;
mod input;
mod launch;
mod notices;
mod overrides;
mod parts;
mod permissions;
mod rejections;
mod rules;
mod session;
mod settings;
mod tools;
mod turn;

use std::collections::BTreeMap;

use abide_core::agent::{Command, Observation};
use abide_core::model::{Author, Id, Time, Todo, TodoState};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::deputy::OpenCodeDeputy;
pub use self::folder::SETTINGS_FILE;
pub use self::history::{MessageReader, history_format};
pub use self::launch::{FACTS, PROGRAM, launch};
pub use self::overrides::opencode_overrides;
use crate::adapter::{Adapter, Files, Output, SavedInputs};
use crate::attachments::MessageContent;
use crate::consent::Consent;
use crate::deputy::DeputyLink;
use crate::json::{Lenient, parse_object};

/// The families of events that are known, and that add nothing to what the others say. `coverage.toml` has the
/// reason for each event.
const IGNORED_EVENTS: [&str; 23] = [
    "global",
    "models-dev",
    "pty",
    "workspace",
    "worktree",
    "permission.v2",
    "question.v2",
    "server",
    "session",
    "message",
    "todo",
    "file",
    "plugin",
    "catalog",
    "reference",
    "integration",
    "project",
    "vcs",
    "lsp",
    "mcp",
    "command",
    "installation",
    "tui",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OpenCode {
    pub(crate) consent: Consent,
    /// How the ids of this process's messages start. An input's id follows it.
    #[serde(rename = "tag")]
    input_prefix: String,
    /// Until the handshake is done, this is the session to resume.
    #[serde(rename = "root")]
    main_session: Option<String>,
    /// The model that the user chose, as `provider/model`.
    model: Option<String>,
    /// The model that last answered, as `provider/model`.
    model_seen: Option<String>,
    effort: Option<String>,
    /// The names of the slash commands.
    commands: Vec<String>,
    /// The slash commands that name an agent of their own, which then works in place of the thread's.
    commands_with_own_agent: Vec<String>,
    rules: rules::Rules,
    /// The agent to name outside plan mode. It is set only if OpenCode's default is the one that plans.
    working_agent: Option<String>,
    /// The agent that last answered in the main session.
    agent_seen: Option<String>,
    /// The agents that would edit or run commands unasked, since the bridge could not override their rules.
    self_allowing_agents: Vec<String>,
    /// Whether the session has a rule that denies the shell. Version 0.1.0 stored the user's own rule there.
    has_shell_denied: bool,
    deputy: DeputyLink,
    /// Whether the handshake is done. It is not set in the record of an older version, which has no deputy.
    is_ready: bool,

    /// The inputs that are written and not yet taken.
    inputs: Vec<Id>,
    turn: Option<turn::Turn>,
    /// Whether the reply to an abort has overtaken the events of the turn that it ended.
    is_aborted: bool,
    context_window: Option<u64>,

    /// For each session, its model's last message, which OpenCode goes on announcing even after an abort.
    #[serde(rename = "newest")]
    newest_messages: BTreeMap<String, String>,
    /// For each session, its model's message that is being written, if that is one to show.
    #[serde(rename = "speaking")]
    open_messages: BTreeMap<String, String>,
    #[serde(rename = "parts")]
    streaming_texts: BTreeMap<String, parts::StreamingText>,
    #[serde(rename = "asks")]
    requests: BTreeMap<String, permissions::PendingRequest>,
    /// The commands that have no result yet, by their calls.
    #[serde(rename = "shells")]
    open_commands: BTreeMap<String, permissions::OpenCommand>,
    /// The requests to run a command that came before their calls were announced.
    #[serde(rename = "early_asks")]
    early_requests: Vec<Value>,
    /// The rejections that wait to be sent.
    rejections: Vec<rejections::Rejection>,
    /// The calls that have no result yet, which those rejections may have to wait for.
    running_calls: BTreeMap<String, rejections::RunningCall>,
    children: BTreeMap<String, children::Child>,
    /// The subagents whose reports the main session has stored, and its model has yet to answer.
    reports: Vec<String>,
}

impl Adapter for OpenCode {
    fn read(&mut self, line: &[u8], files: &dyn Files, out: &mut Output) {
        if self.deputy.read(line) {
            self.forget_rejections_that_deputy_has_sent();
        } else {
            self.handle_line(line, files, out);
            self.send_rejections(out);
        }
        self.update_deputy(out);
    }

    fn write(&mut self, command: Command, files: &dyn Files, out: &mut Output) {
        match command {
            Command::Send { id, briefing, texts, attachments, .. } => {
                let content = MessageContent::new(texts, &attachments, files, true);
                self.send_input(id, briefing, content, out);
            }
            Command::Answer { key, answer } => self.answer(&key, &answer, out),
            Command::Interrupt => self.interrupt(out),
            Command::StopSubagent { id } => self.stop_child(&id, out),
            Command::ResumeSubagent { id, briefing } => self.resume_child(id, briefing, out),
            Command::SetModel(model) => self.model = Some(model),
            Command::SetEffort(effort) => self.effort = Some(effort),
            Command::SetMode(mode) => self.set_mode(mode, out),
            // OpenCode runs no command in the background, and schedules nothing.
            Command::StopBackground { .. } | Command::DropWakeUps => {}
        }
        self.update_deputy(out);
    }

    /// OpenCode announces a message once that is in its database.
    fn saved_inputs(&self) -> Option<SavedInputs> {
        Some(SavedInputs::AllTaken)
    }
}

impl OpenCode {
    fn main_session(&self) -> &str {
        self.main_session.as_deref().unwrap_or_default()
    }

    /// Returns the API's path for an action on the main session.
    fn main_path(&self, action: &str) -> String {
        format!("/session/{}/{action}", self.main_session())
    }

    fn handle_line(&mut self, line: &[u8], files: &dyn Files, out: &mut Output) {
        let frame = match parse_object(line) {
            Ok(frame) => frame,
            Err(garbled) => return out.observe(*garbled),
        };
        if frame["event"].is_object() {
            // The bridge of an older version does not say when it got an event.
            let received_at = frame["at"].as_i64().map(Time);
            self.handle_event(&frame["event"], received_at, files, out);
        } else if let Some(key) = frame["gate"].as_str() {
            self.handle_held_command(key, frame["command"].text(), out);
        } else if frame["status"].is_u64() {
            self.handle_reply(&frame, out);
        } else {
            out.observe(Observation::Unknown(frame.to_string()));
        }
    }

    fn handle_reply(&mut self, reply: &Value, out: &mut Output) {
        let outcome = bridge::outcome_of(reply);
        let id = reply["id"].text();
        let (purpose, subject) = id.split_once(':').unwrap_or((id, ""));
        match purpose {
            bridge::HANDSHAKE => self.handle_handshake_reply(subject, outcome, out),
            bridge::SEND_INPUT => {
                if let Ok(input) = subject.parse()
                    && let Err(error) = outcome
                {
                    self.handle_input_refused(Id(input), error.text, out);
                }
            }
            bridge::LOAD_CHILD => self.handle_child_loaded(subject, outcome, out),
            bridge::FIND_WINDOW => self.note_context_window(outcome.unwrap_or(&Value::Null)),
            bridge::CHECK_STATUS => {
                if let Ok(statuses) = outcome {
                    self.restart_if_stranded(statuses, out);
                }
            }
            bridge::ABORT => self.handle_abort_reply(out),
            _ => {}
        }
    }

    fn handle_event(
        &mut self,
        event: &Value,
        received_at: Option<Time>,
        files: &dyn Files,
        out: &mut Output,
    ) {
        let kind = event["type"].text();
        let properties = &event["properties"];
        let session = properties["sessionID"].text();
        let by =
            if session == self.main_session() { Author::Agent } else { Author::Subagent(session.into()) };
        match (kind, by.subagent()) {
            ("message.part.delta", _) => self.handle_delta(properties, by, out),
            ("message.part.updated", _) => self.handle_part(&properties["part"], by, out),
            ("message.updated", _) => self.handle_message(&properties["info"], &by, out),
            ("permission.asked", _) => {
                let is_plain_edit = self.is_plain_edit(properties, files);
                self.handle_permission_request(properties, by, is_plain_edit, out);
            }
            ("question.asked", _) => self.ask_questions(properties, by, out),
            ("permission.replied" | "question.replied" | "question.rejected", _) => {
                self.withdraw_request(properties["requestID"].text(), out);
            }
            ("session.status", None) => self.handle_status(&properties["status"], received_at, out),
            ("session.status", Some(child)) => match properties["status"]["type"].text() {
                "idle" => self.handle_child_idle(child, out),
                "retry" => {
                    self.abandon_texts(&by, out);
                    failures::report_retry_of_subagent(&properties["status"], received_at, out);
                }
                _ => {}
            },
            // An error of no session is about a plugin, a skill or a file of the configuration.
            ("session.error", _) if session.is_empty() => out.warn(bridge::error_text(&properties["error"])),
            ("session.error", None) => self.handle_error(&properties["error"], out),
            ("session.error", Some(child)) => self.handle_child_error(child, &properties["error"], out),
            ("session.compacted", None) => {
                out.observe(Observation::Compacted("Conversation compacted".into()))
            }
            ("todo.updated", None) => report_todos(properties["todos"].list(), out),
            ("session.deleted", None) => out.warn("OpenCode's session was deleted from outside abide."),
            ("tui.toast.show", _) => notices::report_toast(properties, out),
            ("mcp.browser.open.failed", _) => notices::report_sign_in_page(properties, out),
            ("installation.update-available", _) => notices::report_new_version(properties, out),
            _ if is_ignored(kind) => {}
            _ => out.observe(Observation::Unknown(event.to_string())),
        }
    }
}

fn is_ignored(kind: &str) -> bool {
    IGNORED_EVENTS.iter().any(|family| kind.strip_prefix(family).is_some_and(|rest| rest.starts_with('.')))
}

fn report_todos(entries: &[Value], out: &mut Output) {
    let mut todos = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        // The status is whatever the model wrote.
        let state = match entry["status"].text() {
            "cancelled" => continue,
            "completed" => TodoState::Completed,
            "in_progress" => TodoState::InProgress,
            _ => TodoState::Pending,
        };
        todos.push(Todo { id: (index + 1).to_string(), title: entry["content"].text().into(), state });
    }
    out.observe(Observation::Todos(todos));
}
