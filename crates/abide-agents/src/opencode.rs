//! OpenCode, on its HTTP API, since over ACP its subagents are invisible and their approvals hang the turn.
//!
//! `abide opencode-bridge` turns that API into lines. Each subagent is a session of its own on the same stream.

mod children;
mod folder;
mod parts;
mod permissions;
mod rules;
mod session;
mod turn;

use std::collections::BTreeMap;

use abide_core::agent::{Command, Observation};
use abide_core::model::{Author, Id, Todo, TodoState};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::folder::FOLDER_RULES;
pub use self::session::FACTS;
use crate::consent::Consent;
use crate::json::{Lenient, parse_object};
use crate::{Adapter, Files, History, Output};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OpenCode {
    consent: Consent,
    /// How the ids of this process's messages start.
    tag: String,
    /// The main session: the one to resume, until the handshake is done.
    root: Option<String>,
    /// As `provider/model`: the chosen one, and the one that last answered.
    model: Option<String>,
    model_seen: Option<String>,
    effort: Option<String>,
    commands: Vec<String>,
    /// The slash commands that name an agent of their own, which then works in place of the thread's.
    commands_with_own_agent: Vec<String>,
    rules: rules::Rules,

    /// Inputs that are written and not yet taken.
    inputs: Vec<Id>,
    turn: Option<turn::Turn>,
    /// The reply to an abort has overtaken the events of the turn that it ended.
    is_aborted: bool,
    context_window: Option<u64>,

    /// For each session, its model's last message, which it goes on announcing even after an abort.
    newest: BTreeMap<String, String>,
    /// For each session, its model's message that is being written, if it is one to show.
    speaking: BTreeMap<String, String>,
    parts: BTreeMap<String, parts::Part>,
    asks: BTreeMap<String, permissions::Pending>,
    /// The commands that have no result yet, by their calls.
    shells: BTreeMap<String, permissions::Shell>,
    early_asks: Vec<Value>,
    rejections: Vec<permissions::Rejection>,
    children: BTreeMap<String, children::Child>,
    /// Subagents whose reports the main session has stored, and its model has yet to answer.
    reports: Vec<String>,
}

impl Adapter for OpenCode {
    fn read(&mut self, line: &[u8], files: &dyn Files, out: &mut Output) {
        match parse_object(line) {
            Ok(frame) if frame["event"].is_object() => self.event(&frame["event"], files, out),
            Ok(frame) if frame["gate"].is_string() => {
                self.gate(frame["gate"].text(), frame["command"].text(), out)
            }
            Ok(frame) if frame["status"].is_u64() => {
                let outcome = if frame["status"].count() < 300 {
                    Ok(&frame["body"])
                } else {
                    Err((frame["status"].count(), error_text(&frame["body"])))
                };
                match frame["id"].text().split_once(':').unwrap_or((frame["id"].text(), "")) {
                    ("greet", step) => self.greeted(step, outcome, out),
                    ("input", id) => self.input_answered(id.parse().ok().map(Id), outcome, out),
                    ("revive", child) => self.revived(child, outcome, out),
                    ("window", _) => self.note_window(outcome.ok()),
                    ("abort", _) => self.aborted(out),
                    _ => {}
                }
            }
            Ok(frame) => out.see(Observation::Unknown(frame.to_string())),
            Err(garbled) => out.see(*garbled),
        }
    }

    fn write(&mut self, command: Command, files: &dyn Files, out: &mut Output) {
        match command {
            Command::Send { id, briefing, texts, attachments, .. } => {
                self.send(id, briefing, turn::parts(texts, &attachments, files), out);
            }
            Command::Answer { key, answer } => self.answer(&key, &answer, out),
            Command::Interrupt => self.interrupt(out),
            Command::StopSubagent { id } => self.stop_child(&id, out),
            Command::ResumeSubagent { id, briefing } => self.revive(id, briefing, out),
            Command::SetModel(model) => self.model = Some(model),
            Command::SetEffort(effort) => self.effort = Some(effort),
            Command::SetMode(mode) => self.consent.mode = Some(mode.into()),
            // It runs no command in the background, and schedules nothing.
            Command::StopBackground { .. } | Command::DropWakeUps => {}
        }
    }

    /// It announces a message once that is in its database.
    fn history(&self) -> Option<History> {
        Some(History::Taken)
    }
}

/// The body of a reply, or its status and what went wrong.
type Outcome<'a> = Result<&'a Value, (u64, String)>;

fn get(id: &str, path: &str, out: &mut Output) {
    out.print(json!({"id": id, "path": path}));
}

fn post(id: &str, path: &str, body: Value, out: &mut Output) {
    out.print(json!({"id": id, "path": path, "body": body}));
}

fn error_text(error: &Value) -> String {
    error["data"]["message"].owned().or(error["message"].owned()).unwrap_or_else(|| error.to_string())
}

impl OpenCode {
    fn root(&self) -> &str {
        self.root.as_deref().unwrap_or_default()
    }

    fn event(&mut self, event: &Value, files: &dyn Files, out: &mut Output) {
        let (kind, about) = (event["type"].text(), &event["properties"]);
        let session = about["sessionID"].text();
        let by = if session == self.root() { Author::Agent } else { Author::Subagent(session.into()) };
        match (kind, by.subagent()) {
            ("message.part.delta", _) => self.delta(about, by, out),
            ("message.part.updated", _) => self.part(&about["part"], by, out),
            ("message.updated", _) => self.message(&about["info"], &by, out),
            ("permission.asked", _) => self.permission(about, by, self.is_plain_edit(about, files), out),
            ("question.asked", _) => self.question(about, by, out),
            ("permission.replied" | "question.replied" | "question.rejected", _) => {
                self.resolved(about["requestID"].text(), out)
            }
            ("session.status", None) => self.status(&about["status"], out),
            ("session.status", Some(child)) if about["status"]["type"] == "idle" => {
                self.child_idle(child, out)
            }
            ("session.error", None) => self.errored(&about["error"], out),
            ("session.error", Some(child)) => self.child_errored(child, &about["error"]),
            ("session.compacted", None) => out.see(Observation::Compacted("Conversation compacted".into())),
            ("todo.updated", None) => {
                let todo = |(todo, number): (&Value, usize)| Todo {
                    id: number.to_string(),
                    title: todo["content"].text().into(),
                    state: serde_json::from_value(todo["status"].clone()).unwrap_or(TodoState::Completed),
                };
                out.see(Observation::Todos(about["todos"].list().iter().zip(1..).map(todo).collect()));
            }
            _ if QUIET.contains(&kind.split('.').next().unwrap_or_default()) => {}
            _ => out.see(Observation::Unknown(event.to_string())),
        }
    }
}

/// Families of events that are known, and that add nothing to what the others say.
const QUIET: [&str; 16] = [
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
