//! Any agent that speaks the Agent Client Protocol, version 1.
//!
//! It has no way to say what it has saved, so every input's fate is unknown. It streams chunks with no
//! ends, so a text lasts until anything else comes.

mod modes;
mod session;
mod tools;

use std::collections::BTreeMap;

use abide_core::agent::{Command, Observation};
use abide_core::model::{
    Attachment, Author, Context, Failure, FailureKind, Id, TextKind, Todo, TodoState, Usage,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::session::FACTS;
use crate::consent::Consent;
use crate::json::Lenient;
use crate::rpc::{self, Incoming, Rpc};
use crate::{Adapter, Files, Output, images};

/// The protocol's code for "authentication required".
const SIGNED_OUT: i64 = -32000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Acp {
    rpc: Rpc,
    consent: Consent,
    /// The one to resume, until the handshake is done.
    session: Option<String>,
    model: Option<String>,
    tools: Option<Vec<String>>,
    offer: session::Offer,
    /// Until then, updates are a replay of what the journal already has.
    is_ready: bool,
    /// How many of our own changes of mode it has yet to answer. What it says of its mode meanwhile is stale.
    mode_changes_pending: u32,
    /// Whether the user has allowed a call in this turn that may be the approval of a plan.
    may_leave_plan: bool,

    /// The input whose turn is running, and whether the agent has shown any sign of it.
    prompt: Option<(Id, bool)>,
    /// How many texts there have been, and the kind of the one that is open.
    texts: u64,
    streaming: Option<TextKind>,
    context: Option<Context>,
    cost_usd: Option<f64>,

    /// Some agents call a command completed that a cancel has killed.
    is_cancelled: bool,
    calls: BTreeMap<String, Value>,
    asks: BTreeMap<String, tools::Pending>,
    /// Reasons for denials, which the protocol has no room for, to go ahead of the next message.
    reasons: Vec<String>,
}

impl Adapter for Acp {
    fn read(&mut self, line: &[u8], files: &dyn Files, out: &mut Output) {
        match rpc::parse(line, out) {
            Some(Incoming::Notification { method, params }) if method == "session/update" => {
                self.updated(&params["update"], out)
            }
            Some(Incoming::Notification { method, params }) => rpc::keep(&method, &params, out),
            Some(Incoming::Request { key, method, params }) if method == "session/request_permission" => {
                self.show_sign(out);
                self.ask(&key, &params, files, out);
            }
            Some(Incoming::Request { key, method, params }) => rpc::refuse(&key, &method, &params, out),
            Some(Incoming::Reply { purpose, outcome }) if purpose == "session/prompt" => {
                self.prompted(outcome, out)
            }
            Some(Incoming::Reply { purpose, outcome }) => self.greeted(&purpose, outcome, out),
            None => {}
        }
    }

    fn loses_running_shells(&self) -> bool {
        !self.calls.is_empty()
    }

    fn write(&mut self, command: Command, files: &dyn Files, out: &mut Output) {
        match command {
            Command::Send { id, briefing, texts, attachments, .. } => {
                self.send(id, briefing, texts, &attachments, files, out)
            }
            Command::Answer { key, answer } => self.answer(&key, &answer, out),
            Command::Interrupt => {
                self.is_cancelled = true;
                rpc::notify("session/cancel", json!({"sessionId": self.session}), out);
                self.cancel_asks(out);
            }
            Command::SetModel(model) => self.set_model(model, out),
            Command::SetMode(mode) => self.set_mode(mode.into(), out),
            // Its capabilities say that it has none of these.
            Command::SetEffort(_)
            | Command::StopSubagent { .. }
            | Command::ResumeSubagent { .. }
            | Command::StopBackground { .. }
            | Command::DropWakeUps => {}
        }
    }
}

impl Acp {
    fn call(&mut self, method: &str, mut params: Value, out: &mut Output) {
        params["sessionId"] = json!(self.session);
        self.rpc.request(method, method, params, out);
    }

    fn send(
        &mut self,
        id: Id,
        briefing: Option<String>,
        mut texts: Vec<String>,
        attachments: &[Attachment],
        files: &dyn Files,
        out: &mut Output,
    ) {
        let images = images(attachments, files, &mut texts, self.offer.images).into_iter();
        let images =
            images.map(|(file, data)| json!({"type": "image", "mimeType": file.media_type, "data": data}));
        // A prompt is all that the protocol has, so the label is in the text.
        let notice = |text: String| format!("[Not a message from the user]\n{text}");
        let texts = self.reasons.drain(..).chain(briefing).map(notice).chain(texts);
        let prompt: Vec<_> = texts.map(|text| json!({"type": "text", "text": text})).chain(images).collect();
        (self.prompt, self.is_cancelled) = (Some((id, false)), false);
        self.may_leave_plan = false;
        out.observations.extend(self.session.clone().map(Observation::Session));
        self.call("session/prompt", json!({"prompt": prompt}), out);
    }

    fn show_sign(&mut self, out: &mut Output) {
        if let Some((id, is_taken @ false)) = &mut self.prompt {
            *is_taken = true;
            out.see(Observation::InputTaken(*id));
        }
    }

    fn updated(&mut self, update: &Value, out: &mut Output) {
        if let Some(mode) = self.mode_in(update) {
            return self.agent_changed_mode(mode, out);
        }
        match update["sessionUpdate"].text() {
            "available_commands_update" => {
                return self.list_commands(update["availableCommands"].list(), out);
            }
            "user_message_chunk" | "current_mode_update" | "config_option_update" | "session_info_update" => {
                return;
            }
            "usage_update" => return self.used(update, out),
            _ if !self.is_ready => return,
            _ => self.show_sign(out),
        }
        match update["sessionUpdate"].text() {
            "agent_message_chunk" => self.chunk(TextKind::Message, &update["content"], out),
            "agent_thought_chunk" => self.chunk(TextKind::Reasoning, &update["content"], out),
            "tool_call" | "tool_call_update" => drop(self.tool_call(update, out)),
            "plan" => {
                let todo = |(entry, number): (&Value, usize)| Todo {
                    id: number.to_string(),
                    title: entry["content"].text().into(),
                    state: serde_json::from_value(entry["status"].clone()).unwrap_or(TodoState::Pending),
                };
                self.end_text(out);
                out.see(Observation::Todos(update["entries"].list().iter().zip(1..).map(todo).collect()));
            }
            _ => rpc::keep("session/update", update, out),
        }
    }

    /// Outside a prompt nothing would ever end a text, so there each chunk is one of its own.
    fn chunk(&mut self, kind: TextKind, content: &Value, out: &mut Output) {
        if self.streaming != Some(kind) {
            self.end_text(out);
        }
        self.streaming = Some(kind);
        out.see(Observation::Text {
            key: format!("text {}", self.texts),
            by: Author::Agent,
            kind,
            text: content["text"].text().into(),
        });
        if self.prompt.is_none() {
            self.end_text(out);
        }
    }

    fn end_text(&mut self, out: &mut Output) {
        if let Some(kind) = self.streaming.take() {
            out.see(Observation::TextEnded {
                key: format!("text {}", self.texts),
                by: Author::Agent,
                kind,
                whole: None,
            });
            self.texts += 1;
        }
    }

    /// The cost is the session's running total, and a resumed session's first is where this process starts from.
    fn used(&mut self, update: &Value, out: &mut Output) {
        self.context = update["size"]
            .as_u64()
            .map(|window_tokens| Context { used_tokens: update["used"].count(), window_tokens });
        let Some(total) = update["cost"]["amount"].as_f64().filter(|_| update["cost"]["currency"] == "USD")
        else {
            return;
        };
        if let Some(before) = self.cost_usd.replace(total).filter(|&before| total > before) {
            out.see(Observation::Used {
                usage: Usage { cost_usd: total - before, ..Usage::default() },
                context: self.context,
            });
        }
    }

    fn prompted(&mut self, outcome: Result<Value, Value>, out: &mut Output) {
        self.show_sign(out);
        let other = |text: &str| Some(Failure { kind: FailureKind::Other, text: text.into() });
        let failure = match outcome.as_ref().map(|result| result["stopReason"].text()) {
            Ok("cancelled") => other("The agent's turn was cancelled from outside abide."),
            Ok("refusal") => other("The model refused to go on."),
            Ok("max_tokens" | "max_turn_requests") => other("The agent reached its limit for one turn."),
            Ok(_) => None,
            Err(error) => Some(failure(error, out)),
        };
        if failure.is_none() {
            self.end_text(out);
        }
        self.texts += u64::from(self.streaming.take().is_some());
        let tokens = &outcome.unwrap_or_default()["usage"];
        let usage = Usage {
            input_tokens: tokens["inputTokens"].count(),
            output_tokens: tokens["outputTokens"].count(),
            cost_usd: 0.0,
        };
        out.see(Observation::Used { usage, context: self.context });
        self.cancel_asks(out);
        (self.prompt, self.calls) = (None, BTreeMap::new());
        out.see(failure.map_or(Observation::TurnCompleted, Observation::TurnFailed));
    }
}

fn reason(error: &Value) -> String {
    error["data"]["details"].as_str().unwrap_or(error["message"].text()).into()
}

/// The protocol has no codes for these. Some agents pass on the HTTP status as one.
fn failure(error: &Value, out: &mut Output) -> Failure {
    let text = reason(error);
    let kind = match error["code"].as_i64() {
        Some(SIGNED_OUT | 401) => {
            out.see(Observation::Outdated);
            return Failure { kind: FailureKind::Other, text: session::signed_out(error) };
        }
        Some(429) => FailureKind::UsageLimit { resets_at: None },
        Some(408 | 502..=504 | 529) => FailureKind::Passing,
        _ if text.contains("fetch failed") => FailureKind::Passing,
        _ => FailureKind::Other,
    };
    Failure { kind, text }
}
