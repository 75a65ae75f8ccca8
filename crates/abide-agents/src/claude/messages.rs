//! The model's messages: streamed first, then given whole, one block to a frame.

use std::borrow::Cow;

use abide_core::agent::Observation;
use abide_core::model::{Author, TextKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Claude;
use crate::Output;
use crate::json::Lenient;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Block {
    key: String,
    kind: TextKind,
}

/// Nearly every line is a delta, so those are read without building a tree.
#[derive(Deserialize)]
struct DeltaFrame<'a> {
    #[serde(borrow)]
    event: DeltaEvent<'a>,
    parent_tool_use_id: Option<&'a str>,
}

#[derive(Deserialize)]
struct DeltaEvent<'a> {
    #[serde(borrow)]
    delta: Delta<'a>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    #[serde(borrow, default, alias = "thinking")]
    text: Cow<'a, str>,
}

pub(super) fn author(frame: &Value) -> Author {
    let by_call = || frame["parent_tool_use_id"].owned().map(Author::StartedBy);
    frame["agent_id"].owned().map(Author::Subagent).or_else(by_call).unwrap_or_default()
}

pub(super) fn kind_of(block: &Value) -> Option<(TextKind, &str)> {
    match block["type"].text() {
        "text" => Some((TextKind::Message, block["text"].text())),
        "thinking" => Some((TextKind::Reasoning, block["thinking"].text())),
        _ => None,
    }
}

impl Claude {
    /// Returns whether the line was a delta.
    pub(super) fn read_delta(&mut self, line: &[u8], out: &mut Output) -> bool {
        let is_delta = line.starts_with(br#"{"type":"stream_event","event":{"type":"content_block_delta""#);
        match is_delta.then(|| serde_json::from_slice::<DeltaFrame>(line)) {
            Some(Ok(frame)) if frame.parent_tool_use_id.is_none() => self.delta(&frame.event.delta.text, out),
            _ => return false,
        }
        true
    }

    fn delta(&self, text: &str, out: &mut Output) {
        if let Some(Block { key, kind }) = self.block.clone().filter(|_| !text.is_empty()) {
            out.see(Observation::Text { key, by: Author::Agent, kind, text: text.into() });
        }
    }

    pub(super) fn stream_event(&mut self, frame: &Value, out: &mut Output) {
        if author(frame) != Author::Agent {
            return;
        }
        let event = &frame["event"];
        match event["type"].text() {
            "message_start" => {
                self.begin_turn(out);
                self.set_activity(None, out);
                self.abandon_block(out);
                self.age_reports(out);
            }
            "content_block_start" => {
                self.abandon_block(out);
                let key = format!("{}/{}", frame["api_message_id"].text(), event["index"]);
                self.block = kind_of(&event["content_block"]).map(|(kind, _)| Block { key, kind });
            }
            "content_block_delta" => {
                let delta = &event["delta"];
                self.delta(delta["text"].as_str().unwrap_or(delta["thinking"].text()), out);
            }
            // A block that is still open was never given whole: the stream was cut, and the model forgets it.
            "message_stop" => self.abandon_block(out),
            _ => {}
        }
    }

    pub(super) fn abandon_block(&mut self, out: &mut Output) {
        out.observations.extend(self.block.take().map(|block| Observation::TextAbandoned { key: block.key }));
    }

    pub(super) fn assistant(&mut self, frame: &Value, out: &mut Output) {
        let (by, message) = (author(frame), &frame["message"]);
        if by == Author::Agent {
            self.begin_turn(out);
            if frame["is_api_error_message"].is_true() {
                return self.api_error(frame, out);
            }
            self.count_context(&message["usage"]);
        }
        for (index, block) in message["content"].list().iter().enumerate() {
            if let Some((kind, text)) = kind_of(block) {
                let streamed = self.block.take_if(|block| by == Author::Agent && block.kind == kind);
                match streamed {
                    Some(Block { key, .. }) if frame["aborted"].is_true() => {
                        out.see(Observation::TextAbandoned { key })
                    }
                    _ => {
                        let key = streamed
                            .map_or_else(|| format!("{}/{index}", frame["uuid"].text()), |block| block.key);
                        out.see(Observation::TextEnded {
                            key,
                            by: by.clone(),
                            kind,
                            whole: Some(text.into()),
                        });
                    }
                }
            } else if block["type"] == "tool_use" {
                self.tool_use(block, by.clone(), out);
            }
        }
    }

    pub(super) fn user(&mut self, frame: &Value, out: &mut Output) {
        if frame["origin"]["kind"] == "task-notification" {
            self.report_joined(frame["origin"]["runId"].text());
        }
        for block in frame["message"]["content"].list().iter().filter(|block| block["type"] == "tool_result")
        {
            self.tool_result(block, frame, out);
        }
    }
}
