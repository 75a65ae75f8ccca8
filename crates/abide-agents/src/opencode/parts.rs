//! The parts of messages: text, reasoning, usage, and the calls that `tools` deals with.

use abide_core::agent::Observation;
use abide_core::model::{Author, Context, TextKind, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::OpenCode;
use super::notices::report_file_from_model;
use crate::adapter::Output;
use crate::json::{Lenient, sum_of_counts};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct StreamingText {
    by: Author,
    kind: TextKind,
}

impl OpenCode {
    pub(super) fn handle_delta(&mut self, delta: &Value, by: Author, out: &mut Output) {
        let key = delta["partID"].text();
        if delta["field"] == "text"
            && let Some(streaming) = self.streaming_texts.get(key)
        {
            let text = delta["delta"].text().into();
            out.observe(Observation::Text { key: key.into(), by, kind: streaming.kind, text });
        }
    }

    pub(super) fn handle_part(&mut self, part: &Value, by: Author, out: &mut Output) {
        let open_message = self.open_messages.get(part["sessionID"].text());
        let is_by_model = open_message.is_some_and(|message| part["messageID"] == **message);
        if by == Author::Agent {
            self.note_stored_part(part["messageID"].text(), out);
            self.end_retrying(out);
        }
        match part["type"].text() {
            "text" if part["synthetic"].is_true() && by == Author::Agent => {
                self.note_stored_report(part["text"].text(), out);
            }
            "text" if is_by_model => self.handle_text(part, by, TextKind::Message, out),
            "reasoning" if is_by_model => self.handle_text(part, by, TextKind::Reasoning, out),
            "tool" if is_by_model => self.handle_tool_call(part, by, out),
            "file" if is_by_model => report_file_from_model(part, out),
            "step-finish" => self.report_usage(part, &by, out),
            _ => {}
        }
    }

    fn handle_text(&mut self, part: &Value, by: Author, kind: TextKind, out: &mut Output) {
        let key = part["id"].text().to_owned();
        if part["time"]["end"].is_null() {
            self.streaming_texts.insert(key, StreamingText { by, kind });
            return;
        }
        let was_streaming = self.streaming_texts.remove(&key).is_some();
        if was_streaming {
            if kind == TextKind::Message {
                self.note_last_message(&by, part["text"].text());
            }
            out.observe(Observation::TextEnded { key, by, kind, whole: part["text"].string() });
        }
    }

    /// A call to the model has failed. The next try begins afresh, and the texts so far never get their ends.
    pub(super) fn abandon_texts(&mut self, by: &Author, out: &mut Output) {
        for (key, _) in self.streaming_texts.extract_if(.., |_, text| text.by == *by) {
            out.observe(Observation::TextAbandoned { key });
        }
    }

    /// A session has gone idle. Whatever it says of that work afterwards is the tidying up of an abort.
    pub(super) fn forget_open_work(&mut self, by: &Author, out: &mut Output) {
        let session = by.subagent().or(self.main_session.as_deref()).unwrap_or_default();
        self.open_messages.remove(session);
        self.streaming_texts.retain(|_, text| text.by != *by);
        self.withdraw_requests_by(by, out);
    }

    fn report_usage(&self, step: &Value, by: &Author, out: &mut Output) {
        let usage = usage_of(step);
        let used_tokens = usage.input_tokens.saturating_add(usage.output_tokens);
        let context = match self.context_window {
            Some(window_tokens) if *by == Author::Agent => Some(Context { used_tokens, window_tokens }),
            _ => None,
        };
        out.observe(Observation::Used { usage, context });
    }
}

pub(super) fn usage_of(step: &Value) -> Usage {
    let tokens = &step["tokens"];
    Usage {
        input_tokens: sum_of_counts([&tokens["input"], &tokens["cache"]["read"], &tokens["cache"]["write"]]),
        output_tokens: sum_of_counts([&tokens["output"], &tokens["reasoning"]]),
        cost_usd: step["cost"].as_f64().unwrap_or_default(),
    }
}
