//! Text of any length is stored once, beside the events, and is never part of a thread's state.

use serde::{Deserialize, Serialize};

use super::{Id, is_default};
use crate::Past;

const EXCERPT_BYTES: usize = 240;

/// A short text whole, or the start of a long one and where to find it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub start: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub whole: Option<Id>,
}

impl Excerpt {
    /// The excerpt of `text`, and the change that stores the rest under `id`, if there is any.
    pub(crate) fn of(text: String, id: Id) -> (Self, Option<TextChange>) {
        if text.len() <= EXCERPT_BYTES {
            return (Self { start: text, whole: None }, None);
        }
        let start = text[..text.floor_char_boundary(EXCERPT_BYTES)].to_owned();
        (Self { start, whole: Some(id) }, Some(TextChange::Seal { id, whole: Some(text) }))
    }

    pub fn load(&self, past: &dyn Past) -> String {
        self.whole.map_or_else(|| self.start.clone(), |id| past.text(id))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TextChange {
    /// A delta of an open item.
    Append { id: Id, text: String },
    /// The text is final: `whole`, or else the deltas so far.
    Seal { id: Id, whole: Option<String> },
}

/// At most `max_chars` of `text`, with an ellipsis where some was cut.
pub fn clip(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// The first line of `text` that says anything, clipped, with an ellipsis where more follows.
pub fn headline(text: &str, max_chars: usize) -> String {
    match text.trim().split_once('\n') {
        Some((first, _)) => clip(&format!("{} …", first.trim_end()), max_chars),
        None => clip(text.trim(), max_chars),
    }
}
