//! Messages to Claude Code, and the uuids by which they are recognized again.

use abide_core::agent::Observation;
use abide_core::model::Id;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Claude;
use crate::adapter::Output;
use crate::attachments::MessageContent;
use crate::json::Lenient;

/// This bit marks the uuid of a briefing that goes ahead of a message.
const BRIEFING_BIT: u64 = 1 << 47;
/// A uuid starts with this much of the seed, and ends with the input's number.
const SEED_CHARS: usize = 24;

/// The parts of a transcript's row that say which input it holds.
#[derive(Deserialize)]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    uuid: Option<String>,
    attachment: Option<RowAttachment>,
}

#[derive(Deserialize)]
struct RowAttachment {
    source_uuid: Option<String>,
}

impl Claude {
    /// Claude Code drops a uuid that it has seen, so each process numbers its inputs under its own seed.
    fn uuid_for(&self, number: u64) -> String {
        format!("{}{number:012x}", self.seed.get(..SEED_CHARS).unwrap_or_default())
    }

    pub(super) fn input_with_uuid(&self, uuid: &str) -> Option<Id> {
        if uuid.starts_with(self.seed.get(..SEED_CHARS)?) { input_number_in(uuid) } else { None }
    }

    /// A message is a row of its own. One that joined a running turn is an attachment.
    pub(super) fn input_in_transcript_row(&self, line: &[u8]) -> Option<Id> {
        let row: Row = serde_json::from_slice(line).ok()?;
        let uuid = if row.kind == "user" { row.uuid? } else { row.attachment?.source_uuid? };
        self.input_with_uuid(&uuid)
    }

    pub(super) fn send_input(
        &mut self,
        id: Id,
        briefing: Option<String>,
        content: MessageContent,
        steer: bool,
        is_from_user: bool,
        out: &mut Output,
    ) {
        let content = content_json(content);
        if let Some(briefing) = briefing {
            let number = if content.is_some() { id.0 | BRIEFING_BIT } else { id.0 };
            let mut frame = self.user_frame(number, briefing.into(), steer);
            frame["isSynthetic"] = json!(true);
            frame["shouldQuery"] = json!(content.is_none());
            out.send(frame);
        }
        if let Some(content) = content {
            let mut frame = self.user_frame(id.0, content, steer);
            if is_from_user {
                // Claude Code keeps some things, such as its keywords, for what a person has typed.
                frame["origin"] = json!({"kind": "human"});
            }
            out.send(frame);
        }
        self.inputs.push(id);
        // From here on there may be a history to resume, even if no frame ever says so.
        out.observe(Observation::Session(self.session.clone()));
    }

    fn user_frame(&self, number: u64, content: Value, steer: bool) -> Value {
        let message = json!({"role": "user", "content": content});
        let uuid = self.uuid_for(number);
        let mut frame = json!({"type": "user", "uuid": uuid, "parent_tool_use_id": null, "message": message});
        if !steer {
            // The message gets a turn of its own, even if Claude Code has just begun one by itself.
            frame["priority"] = json!("later");
        }
        frame
    }

    pub(super) fn handle_input_state(&mut self, frame: &Value, out: &mut Output) {
        if frame["wakeup_source"].is_string() && frame["state"] == "started" {
            self.follow_firing(out);
        }
        let Some(id) = self.input_with_uuid(frame["command_uuid"].text()) else { return };
        if !self.inputs.contains(&id) {
            return;
        }
        match frame["state"].text() {
            "started" => {
                self.in_turn = true;
                out.observe(Observation::InputTaken(id));
            }
            "cancelled" | "completed" => out.observe(Observation::InputDropped(id)),
            _ => return,
        }
        self.inputs.retain(|waiting| *waiting != id);
    }
}

/// A uuid that abide did not make gives a number far above any input's, or none.
pub(super) fn input_number_in(uuid: &str) -> Option<Id> {
    let number = u64::from_str_radix(uuid.get(SEED_CHARS..)?, 16).ok()?;
    if number < BRIEFING_BIT { Some(Id(number)) } else { None }
}

/// Returns `None` for a message with nothing in it.
fn content_json(content: MessageContent) -> Option<Value> {
    let text = if content.texts.is_empty() { None } else { Some(content.texts.join("\n\n")) };
    if content.images.is_empty() {
        return text.map(Value::from);
    }
    let mut blocks = Vec::new();
    for image in content.images {
        let source =
            json!({"type": "base64", "media_type": image.attachment.media_type, "data": image.base64});
        blocks.push(json!({"type": "image", "source": source}));
    }
    if let Some(text) = text {
        blocks.push(json!({"type": "text", "text": text}));
    }
    Some(blocks.into())
}
