//! Codex, on `codex app-server`. Each of its subagents is a thread of its own on the same connection.

mod children;
mod config;
mod failure;
mod folder;
mod forking;
mod items;
mod launch;
mod notices;
mod passed_over;
mod permissions;
mod profile;
mod reports;
mod requests;
mod rollout;
mod session;
mod tools;
mod turn;
mod unseen;

use std::collections::BTreeMap;
use std::path::PathBuf;

use abide_core::agent::{Command, Observation, ToolCall};
use abide_core::model::{Author, Id, Mode, TextKind, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::launch::{FACTS, PROGRAM, launch};
pub use self::rollout::{RolloutReader, history_format};
use crate::adapter::{Adapter, Files, OpenTurn, Output, SavedInputs};
use crate::attachments::MessageContent;
use crate::consent::Consent;
use crate::json::Lenient;
use crate::rpc::{self, Incoming, Outcome, Rpc};

// The purposes of the requests whose replies matter. A colon and the request's subject follow each. A reply
// may be read by a later version of abide than sent the request, so these values must not change.
const HANDSHAKE: &str = "greet";
const START_TURN: &str = "turn";
const FIND_COMMAND: &str = "end";
const LOAD_CHILD: &str = "revive";
const LIST_HOOKS: &str = "hooks";
const LIST_SKILLS: &str = "skills";
const START_CHILD: &str = "go on";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Codex {
    rpc: Rpc,
    pub(crate) consent: Consent,
    /// What marks this process's inputs in its history. An input's id follows it.
    #[serde(rename = "tag")]
    input_prefix: String,
    /// Codex's id for the main conversation. Until the handshake is done, it is the one to resume.
    #[serde(rename = "root")]
    main_thread: Option<String>,
    /// The file that holds the main conversation's history.
    rollout: Option<PathBuf>,
    /// The command of abide's own MCP server.
    tools: Option<Vec<String>>,
    model: Option<String>,
    effort: Option<String>,
    #[serde(rename = "own_rules")]
    user_rules: permissions::UserRules,
    /// The folders that Codex is told to trust for this process alone.
    trusted_folders: Vec<PathBuf>,
    /// The provider that the user has agreed the conversation may go to.
    accepted_provider: Option<String>,
    /// The provider that the user's configuration names.
    configured_provider: Option<String>,

    /// Whether the mode has changed to one with another policy than the process was started with.
    is_outdated: bool,
    /// The mode in which the running turn began, if the user has chosen another since.
    mode_of_turn: Option<Mode>,

    turn: Option<turn::Turn>,
    /// This is set when an interrupt has to wait for the id of the turn that is starting.
    is_interrupting: bool,
    /// The inputs that are written and not yet taken, and whether each is a steer.
    inputs: Vec<(Id, bool)>,
    limit_resets_at: Option<Time>,
    /// Whether the main conversation has a goal, for which Codex starts one turn after another.
    has_active_goal: bool,
    /// How many tokens Codex last said that each conversation had used in all, by the conversation's id.
    token_totals: BTreeMap<String, u64>,

    /// The key of the main conversation's text that is streaming. A steer abandons that text with no word.
    streaming: Option<String>,
    calls: BTreeMap<String, tools::OpenCall>,
    #[serde(rename = "asks")]
    requests: BTreeMap<String, requests::PendingRequest>,
    children: BTreeMap<String, children::Child>,
    #[serde(rename = "mail")]
    reports: Vec<reports::UnreadReport>,
    notices: notices::Notices,
    /// The turns that are under way, by the id of the main conversation or of the subagent.
    watched_turns: BTreeMap<String, unseen::WatchedTurn>,
}

impl Adapter for Codex {
    fn read(&mut self, line: &[u8], files: &dyn Files, out: &mut Output) {
        let Some(message) = rpc::parse(line, out) else { return };
        match message {
            Incoming::Notification { method, params } => self.handle_notification(&method, &params, out),
            Incoming::Request { key, method, params } => {
                self.handle_request(&key, &method, &params, files, out)
            }
            Incoming::Reply { purpose, outcome } => self.handle_reply(&purpose, outcome, out),
        }
    }

    fn write(&mut self, command: Command, files: &dyn Files, out: &mut Output) {
        match command {
            Command::Send { id, briefing, texts, attachments, steer, .. } => {
                let content = MessageContent::new(texts, &attachments, files, true);
                self.send_input(id, briefing, turn::input_items(content, files), steer, out);
            }
            Command::Answer { key, answer } => self.answer(&key, &answer, out),
            Command::Interrupt => self.interrupt(out),
            Command::StopSubagent { id } => self.stop_child(&id, out),
            Command::ResumeSubagent { id, briefing } => self.resume_child(id, briefing, out),
            Command::StopBackground { id } => self.stop_command(&id, out),
            // Codex schedules nothing.
            Command::DropWakeUps => {}
            Command::SetModel(model) => self.model = Some(model),
            Command::SetEffort(effort) => self.effort = Some(effort),
            Command::SetMode(mode) => self.set_mode(mode, out),
        }
    }

    fn saved_inputs(&self) -> Option<SavedInputs> {
        self.rollout.clone().map(SavedInputs::File)
    }

    fn input_in(&self, line: &[u8]) -> Option<Id> {
        self.input_named_in(str::from_utf8(line).ok()?)
    }

    fn open_turns(&self) -> Vec<OpenTurn> {
        self.list_open_turns()
    }

    fn unseen_calls(&self, by: &Author, history: &mut dyn Iterator<Item = Vec<u8>>) -> Vec<ToolCall> {
        self.find_unseen_calls(by, history)
    }

    fn loses_running_shells(&self) -> bool {
        !self.calls.is_empty()
    }
}

impl Codex {
    fn author_of(&self, params: &Value) -> Author {
        match params["threadId"].as_str() {
            Some(thread) if Some(thread) != self.main_thread.as_deref() => Author::Subagent(thread.into()),
            _ => Author::Agent,
        }
    }

    fn handle_notification(&mut self, method: &str, params: &Value, out: &mut Output) {
        let by = self.author_of(params);
        let delta = |kind, text: &str| Observation::Text {
            key: params["itemId"].text().into(),
            by: by.clone(),
            kind,
            text: text.into(),
        };
        match (method, by.subagent()) {
            ("item/agentMessage/delta" | "item/plan/delta", _) => {
                out.observe(delta(TextKind::Message, params["delta"].text()));
            }
            ("item/reasoning/summaryTextDelta" | "item/reasoning/textDelta", _) => {
                out.observe(delta(TextKind::Reasoning, params["delta"].text()));
            }
            ("item/reasoning/summaryPartAdded", _) => {
                let separator = if params["summaryIndex"] == 0 { "" } else { "\n\n" };
                out.observe(delta(TextKind::Reasoning, separator));
            }
            ("item/started", _) => self.handle_item_started(&params["item"], by, out),
            ("item/completed", _) => self.handle_item_completed(&params["item"], by, out),
            ("turn/started", None) => self.handle_turn_started(params["turn"]["id"].text(), out),
            ("turn/started", Some(child)) => {
                self.handle_child_started(child, params["turn"]["id"].text(), out)
            }
            ("turn/completed", None) => self.handle_turn_completed(&params["turn"], out),
            ("turn/completed", Some(child)) => self.end_child_run(child, &params["turn"], out),
            ("turn/plan/updated", None) => items::report_plan(params, out),
            ("thread/tokenUsage/updated", _) => self.handle_usage(params, &by, out),
            ("turn/plan/updated", Some(_)) => {}
            ("error", None) if params["willRetry"].is_true() => self.handle_retry(&params["error"], out),
            ("error", None) => self.handle_error(&params["error"], out),
            // If a subagent's turn fails, its report is the error.
            ("error", Some(_)) => {}
            ("item/commandExecution/terminalInteraction", _) => self.handle_typing(params, by, out),
            ("account/rateLimits/updated", _) => self.handle_rate_limits(&params["rateLimits"], out),
            ("serverRequest/resolved", _) => self.withdraw_request(&params["requestId"].to_string(), out),
            _ if passed_over::has_notification(method) => {}
            _ => {
                let is_known = self.show_notification(method, params, &by, out);
                if !is_known {
                    rpc::keep_unknown(method, params, out);
                }
            }
        }
        self.watch_turns(method, params);
    }

    fn handle_reply(&mut self, purpose: &str, outcome: Outcome, out: &mut Output) {
        let (purpose, subject) = purpose.split_once(':').unwrap_or((purpose, ""));
        match (purpose, outcome) {
            (HANDSHAKE, outcome) => self.handle_handshake_reply(subject, outcome, out),
            (START_TURN, outcome) => {
                if let Ok(input) = subject.parse() {
                    self.handle_turn_reply(Id(input), outcome, out);
                }
            }
            (FIND_COMMAND, Ok(list)) => self.terminate_command(subject, list["data"].list(), out),
            (LIST_HOOKS, Ok(list)) => self.notices.show_skipped_hooks(list["data"].list(), out),
            (LIST_SKILLS, Ok(list)) => self.notices.show_skipped_skills(list["data"].list(), out),
            (LOAD_CHILD, outcome) => self.handle_child_loaded(subject, outcome, out),
            (START_CHILD, Err(error)) => self.fail_child_run(subject, error, out),
            _ => {}
        }
    }

    /// Sends a request about the main conversation or about a subagent, whichever `by` is.
    fn request_on_thread(
        &mut self,
        purpose: &str,
        method: &str,
        by: &Author,
        mut params: Value,
        out: &mut Output,
    ) {
        params["threadId"] = json!(by.subagent().or(self.main_thread.as_deref()));
        self.rpc.request(purpose, method, params, out);
    }

    /// Adds a text to a model's history, as the application's words and not the user's.
    fn inject(&mut self, by: &Author, text: &str, out: &mut Output) {
        let content = json!([{"type": "input_text", "text": text}]);
        let item = json!({"type": "message", "role": "developer", "content": content});
        self.request_on_thread("inject", "thread/inject_items", by, json!({"items": [item]}), out);
    }
}
