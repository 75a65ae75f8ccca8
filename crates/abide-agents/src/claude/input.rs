//! Messages to Claude Code, and their uuids.

use abide_core::agent::Observation;
use abide_core::model::{Attachment, Id};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::{Claude, print};
use crate::json::Lenient;
use crate::{Files, Output};

const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// The API takes 5 MB an image and 32 MB a request, both in base64. Claude Code scales down what it reads by path.
const IMAGE_BYTES: u64 = 3_700_000;
const IMAGES_BYTES: u64 = 15_000_000;

/// Marks the uuid of a briefing that goes ahead of a message.
const PREFACE: u64 = 1 << 47;
const SEED_CHARS: usize = 24;

impl Claude {
    /// Claude Code drops a uuid that it has seen, so each process numbers its inputs under its own seed.
    fn uuid(&self, number: u64) -> String {
        format!("{}{number:012x}", self.seed.get(..SEED_CHARS).unwrap_or_default())
    }

    pub(super) fn input_of(&self, uuid: &str) -> Option<Id> {
        let number = u64::from_str_radix(uuid.strip_prefix(self.seed.get(..SEED_CHARS)?)?, 16).ok()?;
        (number < PREFACE).then_some(Id(number))
    }

    pub(super) fn send(
        &mut self,
        id: Id,
        briefing: Option<String>,
        content: Option<Value>,
        steer: bool,
        out: &mut Output,
    ) {
        let frame = |number: u64, content: Value| {
            let message = json!({"role": "user", "content": content});
            let mut frame = json!({"type": "user", "uuid": self.uuid(number), "parent_tool_use_id": null, "message": message});
            if !steer {
                // A turn of its own, even if Claude Code has just begun one by itself.
                frame["priority"] = json!("later");
            }
            frame
        };
        if let Some(briefing) = briefing {
            let mut frame = frame(if content.is_some() { id.0 | PREFACE } else { id.0 }, briefing.into());
            frame["isSynthetic"] = json!(true);
            frame["shouldQuery"] = json!(content.is_none());
            print(frame, out);
        }
        if let Some(content) = content {
            print(frame(id.0, content), out);
        }
        self.inputs.push(id);
        // From here on there may be a history to resume, even if no frame ever says so.
        out.see(Observation::Session(self.session.clone()));
    }

    pub(super) fn lifecycle(&mut self, frame: &Value, out: &mut Output) {
        let Some(id) = self.input_of(frame["command_uuid"].text()).filter(|id| self.inputs.contains(id))
        else {
            return;
        };
        match frame["state"].text() {
            "started" => {
                self.in_turn = true;
                out.see(Observation::InputTaken(id));
            }
            "cancelled" | "completed" => out.see(Observation::InputDropped(id)),
            _ => return,
        }
        self.inputs.retain(|waiting| *waiting != id);
    }
}

/// Images go inline while they fit. Every other file is named by its path, which the agent may read.
pub(super) fn content(
    mut texts: Vec<String>,
    attachments: &[Attachment],
    files: &dyn Files,
) -> Option<Value> {
    let (mut blocks, mut room) = (Vec::new(), IMAGES_BYTES);
    for attachment in attachments {
        let fits = IMAGE_TYPES.contains(&attachment.media_type.as_str())
            && attachment.bytes <= IMAGE_BYTES.min(room);
        match fits.then(|| files.read(attachment)).flatten() {
            Some(bytes) => {
                room -= attachment.bytes;
                let source = json!({"type": "base64", "media_type": attachment.media_type, "data": BASE64_STANDARD.encode(bytes)});
                blocks.push(json!({"type": "image", "source": source}));
            }
            None => texts.push(format!("Attached file: {}", files.path(attachment).display())),
        }
    }
    texts.retain(|text| !text.is_empty());
    let text = (!texts.is_empty()).then(|| texts.join("\n\n"));
    if blocks.is_empty() {
        return text.map(Value::from);
    }
    blocks.extend(text.map(|text| json!({"type": "text", "text": text})));
    Some(blocks.into())
}
