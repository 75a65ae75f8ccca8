//! Codex, on `codex app-server`. Each of its subagents is a thread of its own on the same connection.

mod children;
mod config;
mod items;
mod permissions;
mod profile;
mod requests;
mod rollout;
mod session;
mod turn;

use std::collections::BTreeMap;
use std::path::PathBuf;

use abide_core::agent::{Command, Observation};
use abide_core::model::{Author, Id, Level, TextKind, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::config::FOLDER_RULES;
pub use self::rollout::HistoryReader;
pub use self::session::FACTS;
use crate::consent::Consent;
use crate::json::Lenient;
use crate::rpc::{self, Incoming, Rpc};
use crate::{Adapter, Files, History, Output};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Codex {
    rpc: Rpc,
    consent: Consent,
    /// What marks this process's inputs in its history.
    tag: String,
    /// Its id for the conversation: the one to resume, until the handshake is done.
    root: Option<String>,
    rollout: Option<PathBuf>,
    tools: Option<Vec<String>>,
    model: Option<String>,
    effort: Option<String>,
    own_rules: permissions::OwnRules,
    /// The folders that it is told to trust for this process alone.
    trusted_folders: Vec<PathBuf>,
    /// The provider that the conversation may go to, and the one that the user's configuration names.
    accepted_provider: Option<String>,
    configured_provider: Option<String>,

    /// Whether its mode has changed to one with another policy than it was started with.
    is_outdated: bool,
    /// The mode in which the running turn began, if the user has chosen another since.
    mode_of_turn: Option<String>,

    turn: Option<turn::Turn>,
    /// Set when an interrupt has to wait for the id of the turn that is starting.
    is_interrupting: bool,
    /// Inputs that are written and not yet taken, and whether each is a steer.
    inputs: Vec<(Id, bool)>,
    limit_resets_at: Option<Time>,

    /// The main conversation's text that is streaming. A steer abandons it, with no word.
    streaming: Option<String>,
    calls: BTreeMap<String, items::Call>,
    asks: BTreeMap<String, requests::Pending>,
    children: BTreeMap<String, children::Child>,
    mail: Vec<children::Mail>,
}

impl Codex {
    fn author(&self, params: &Value) -> Author {
        let child = params["threadId"].owned().filter(|thread| Some(thread) != self.root.as_ref());
        child.map(Author::Subagent).unwrap_or_default()
    }

    fn notified(&mut self, method: &str, params: &Value, out: &mut Output) {
        let by = self.author(params);
        let mut delta = |kind, text: &str| {
            out.see(Observation::Text {
                key: params["itemId"].text().into(),
                by: by.clone(),
                kind,
                text: text.into(),
            });
        };
        match (method, by.subagent()) {
            ("item/agentMessage/delta" | "item/plan/delta", _) => {
                delta(TextKind::Message, params["delta"].text())
            }
            ("item/reasoning/summaryTextDelta" | "item/reasoning/textDelta", _) => {
                delta(TextKind::Reasoning, params["delta"].text())
            }
            ("item/reasoning/summaryPartAdded", _) => {
                delta(TextKind::Reasoning, if params["summaryIndex"] == 0 { "" } else { "\n\n" })
            }
            ("item/started", _) => self.item_started(&params["item"], by, out),
            ("item/completed", _) => self.item_completed(&params["item"], by, out),
            ("turn/started", None) => self.turn_started(params["turn"]["id"].text(), out),
            ("turn/started", Some(child)) => self.child_started(child, params["turn"]["id"].text(), out),
            ("turn/completed", None) => self.turn_completed(&params["turn"], out),
            ("turn/completed", Some(child)) => self.child_ended(child, &params["turn"], out),
            ("turn/plan/updated", None) => items::plan(params["plan"].list(), out),
            ("thread/tokenUsage/updated", _) => self.used(params, &by, out),
            ("error", None) if params["willRetry"].is_true() => self.retrying(&params["error"], out),
            ("account/rateLimits/updated", _) => self.limits(&params["rateLimits"]),
            ("serverRequest/resolved", _) => self.resolved(&params["requestId"].to_string(), out),
            ("mcpServer/startupStatus/updated", None) if params["status"] == "failed" => {
                out.see(Observation::Notice(
                    Level::Warning,
                    format!("The MCP server {} failed to start.", params["name"].text()),
                ));
            }
            _ if QUIET.iter().any(|start| method.starts_with(start)) => {}
            _ => rpc::keep(method, params, out),
        }
    }

    fn replied(&mut self, purpose: &str, outcome: Result<Value, Value>, out: &mut Output) {
        match (purpose.split_once(':').unwrap_or((purpose, "")), outcome) {
            (("greet", step), outcome) => self.greeted(step, outcome, out),
            (("turn", input), outcome) => self.turn_answered(input.parse().ok().map(Id), outcome, out),
            (("end", call), Ok(list)) => self.terminate(call, list["data"].list(), out),
            (("revive", child), outcome) => self.revived(child, outcome, out),
            (("go on", child), Err(error)) => {
                self.child_ended(child, &json!({"status": "failed", "error": error}), out)
            }
            _ => {}
        }
    }

    fn on_thread(&mut self, purpose: &str, method: &str, by: &Author, mut params: Value, out: &mut Output) {
        params["threadId"] = json!(by.subagent().or(self.root.as_deref()));
        self.rpc.request(purpose, method, params, out);
    }

    /// Adds to a model's history, as the application's words and not the user's.
    fn inject(&mut self, by: &Author, text: &str, out: &mut Output) {
        let item = json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]});
        self.on_thread("inject", "thread/inject_items", by, json!({"items": [item]}), out);
    }
}

impl Adapter for Codex {
    fn read(&mut self, line: &[u8], files: &dyn Files, out: &mut Output) {
        match rpc::parse(line, out) {
            Some(Incoming::Notification { method, params }) => self.notified(&method, &params, out),
            Some(Incoming::Request { key, method, params }) => {
                self.requested(&key, &method, &params, files, out)
            }
            Some(Incoming::Reply { purpose, outcome }) => self.replied(&purpose, outcome, out),
            None => {}
        }
    }

    fn loses_running_shells(&self) -> bool {
        !self.calls.is_empty()
    }

    fn write(&mut self, command: Command, files: &dyn Files, out: &mut Output) {
        match command {
            Command::Send { id, briefing, texts, attachments, steer } => {
                self.send(id, briefing, turn::input(texts, &attachments, files), steer, out);
            }
            Command::Answer { key, answer } => self.answer(&key, &answer, out),
            Command::Interrupt => self.interrupt(out),
            Command::StopSubagent { id } => self.stop_child(&id, out),
            Command::ResumeSubagent { id, briefing } => self.revive(id, briefing, out),
            Command::StopBackground { id } => self.end_command(&id, out),
            // It schedules nothing.
            Command::DropWakeUps => {}
            Command::SetModel(model) => self.model = Some(model),
            Command::SetEffort(effort) => self.effort = Some(effort),
            Command::SetMode(mode) => self.set_mode(mode.into(), out),
        }
    }

    fn history(&self) -> Option<History> {
        self.rollout.clone().map(History::File)
    }

    fn input_in(&self, line: &[u8]) -> Option<Id> {
        let (_, rest) = str::from_utf8(line).ok()?.split_once(&self.tag)?;
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().map(Id)
    }
}

/// Notifications that are known, and that add nothing to what the others say.
const QUIET: [&str; 13] = [
    "thread/",
    "turn/",
    "item/",
    "account/",
    "mcpServer/",
    "hook/",
    "model/",
    "skills/",
    "remoteControl/",
    "error",
    "warning",
    "configWarning",
    "deprecationNotice",
];
