//! The items of a turn: messages, reasoning, compactions, and the calls that `tools` deals with.

use abide_core::agent::Observation;
use abide_core::model::{Author, Choice, Question, TextKind, Todo, TodoState};
use serde_json::Value;

use super::notices::inform;
use super::{Codex, passed_over};
use crate::adapter::Output;
use crate::json::Lenient;
use crate::questions;

impl Codex {
    pub(super) fn handle_item_started(&mut self, item: &Value, by: Author, out: &mut Output) {
        let kind = item["type"].text();
        if by == Author::Agent {
            self.end_retrying(out);
            // An asynchronous message is the work of a tool, which may run while the model goes on writing.
            if matches!(kind, "userMessage" | "agentMessage" | "reasoning") && item["delivery"] != "async" {
                if let Some(key) = self.streaming.take() {
                    out.observe(Observation::TextAbandoned { key });
                }
                self.streaming = item["id"].string();
            }
        }
        match kind {
            "userMessage" => {
                if let Some(id) = self.input_named_in(item["clientId"].text()) {
                    self.mark_input_taken(id, out);
                }
            }
            "contextCompaction" if by == Author::Agent => {
                out.observe(Observation::Activity(Some("Compacting the conversation".into())));
            }
            "subAgentActivity" => self.handle_subagent_activity(item, &by, out),
            // What a search is for may be known only when it ends.
            "webSearch" if item["query"].text().is_empty() => {}
            _ => self.begin_call(item, by, out),
        }
    }

    pub(super) fn handle_item_completed(&mut self, item: &Value, by: Author, out: &mut Output) {
        let key = item["id"].text().to_owned();
        if self.streaming.as_ref() == Some(&key) {
            self.streaming = None;
        }
        match item["type"].text() {
            "agentMessage" if by == Author::Agent && !item["questions"].list().is_empty() => {
                let asked = item["questions"].list().iter().map(parse_async_question).collect();
                out.observe(Observation::AskedWithoutWaiting(questions::request(&key, by, None, asked)));
            }
            "agentMessage" | "plan" => {
                if matches!(item["moderation"]["display"]["mode"].text(), "hide" | "block") {
                    out.warn("The provider's moderation has flagged this reply.");
                }
                self.note_last_message(&by, item["text"].text());
                let whole = item["text"].string();
                out.observe(Observation::TextEnded { key, by, kind: TextKind::Message, whole });
            }
            "reasoning" => {
                let whole = Some(item["summary"].joined("\n\n"));
                out.observe(Observation::TextEnded { key, by, kind: TextKind::Reasoning, whole });
            }
            "contextCompaction" if by == Author::Agent => {
                out.observe(Observation::Activity(None));
                out.observe(Observation::Compacted("Conversation compacted".into()));
            }
            "collabAgentToolCall" => self.handle_subagent_call(item, &by, out),
            "enteredReviewMode" => inform(format!("Codex began a review: {}", item["review"].text()), out),
            "exitedReviewMode" => {
                let whole = item["review"].string();
                out.observe(Observation::TextEnded { key, by, kind: TextKind::Message, whole });
            }
            "webSearch" => {
                if !self.calls.contains_key(&key) {
                    self.begin_call(item, by, out);
                }
                self.end_call(key, item, out);
            }
            "commandExecution" | "fileChange" | "mcpToolCall" | "dynamicToolCall" | "imageView" | "sleep"
            | "imageGeneration" => self.end_call(key, item, out),
            // The start of each of these has said all that matters.
            "userMessage" | "subAgentActivity" | "contextCompaction" => {}
            kind if passed_over::ITEMS.contains(&kind) => {}
            _ => out.observe(Observation::Unknown(item.to_string())),
        }
    }
}

fn parse_async_question(asked: &Value) -> Question {
    let choice = |option: &Value| Choice { label: option.text().into(), description: String::new() };
    let choices = asked["options"].list().iter().map(choice).collect();
    Question { text: asked["title"].text().into(), choices, multiple: false }
}

pub(super) fn report_plan(update: &Value, out: &mut Output) {
    let explanation = update["explanation"].text();
    if !explanation.is_empty() {
        inform(explanation.into(), out);
    }
    let mut todos = Vec::new();
    for (index, step) in update["plan"].list().iter().enumerate() {
        let state = match step["status"].text() {
            "completed" => TodoState::Completed,
            "inProgress" => TodoState::InProgress,
            _ => TodoState::Pending,
        };
        todos.push(Todo { id: (index + 1).to_string(), title: step["step"].text().into(), state });
    }
    out.observe(Observation::Todos(todos));
}
