//! Messages to Claude Code, and their uuids.

use abide_core::agent::Observation;
use abide_core::model::{Attachment, Id};
use serde_json::{Value, json};

use super::Claude;
use crate::json::Lenient;
use crate::{Files, Output, images};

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
            let uuid = self.uuid(number);
            let mut frame =
                json!({"type": "user", "uuid": uuid, "parent_tool_use_id": null, "message": message});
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
            out.print(frame);
        }
        if let Some(content) = content {
            out.print(frame(id.0, content));
        }
        self.inputs.push(id);
        // From here on there may be a history to resume, even if no frame ever says so.
        out.see(Observation::Session(self.session.clone()));
    }

    pub(super) fn lifecycle(&mut self, frame: &Value, out: &mut Output) {
        self.wake_ups.may_have_changed |= frame["wakeup_source"].is_string();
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

pub(super) fn content(
    mut texts: Vec<String>,
    attachments: &[Attachment],
    files: &dyn Files,
) -> Option<Value> {
    let images = images(attachments, files, &mut texts, true);
    let text = (!texts.is_empty()).then(|| texts.join("\n\n"));
    if images.is_empty() {
        return text.map(Value::from);
    }
    let image = |(file, data): (&Attachment, String)| {
        let source = json!({"type": "base64", "media_type": file.media_type, "data": data});
        json!({"type": "image", "source": source})
    };
    Some(
        images.into_iter().map(image).chain(text.map(|text| json!({"type": "text", "text": text}))).collect(),
    )
}
