//! The items of a turn: messages, reasoning, compactions, and the calls that `tools` deals with.

use abide_core::agent::Observation;
use abide_core::model::{Author, TextKind, Todo, TodoState};
use serde_json::Value;

use super::Codex;
use crate::adapter::Output;
use crate::json::Lenient;

impl Codex {
    pub(super) fn handle_item_started(&mut self, item: &Value, by: Author, out: &mut Output) {
        let kind = item["type"].text();
        if by == Author::Agent {
            self.end_retrying(out);
            if matches!(kind, "userMessage" | "agentMessage" | "reasoning") {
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
            _ => self.begin_call(item, by, out),
        }
    }

    pub(super) fn handle_item_completed(&mut self, item: &Value, by: Author, out: &mut Output) {
        let key = item["id"].text().to_owned();
        if self.streaming.as_ref() == Some(&key) {
            self.streaming = None;
        }
        match item["type"].text() {
            "agentMessage" | "plan" => {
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
            _ => self.end_call(key, item, out),
        }
    }
}

pub(super) fn report_plan(steps: &[Value], out: &mut Output) {
    let mut todos = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let state = match step["status"].text() {
            "completed" => TodoState::Completed,
            "inProgress" => TodoState::InProgress,
            _ => TodoState::Pending,
        };
        todos.push(Todo { id: (index + 1).to_string(), title: step["step"].text().into(), state });
    }
    out.observe(Observation::Todos(todos));
}
