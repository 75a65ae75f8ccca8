//! What the user sees for one message: one turn, or several joined over restarts.
use serde::{Deserialize, Serialize};

use super::Stopwatch;
use crate::stored::{
    Author, Body, Drawn, Id, Item, Message, ResponseState, TextKind, Time, Usage, is_default,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Response {
    pub id: Id,
    /// Its place in the conversation, from 1. After a rewind, the next response takes a rewound one's number.
    #[serde(rename = "n")]
    pub number: u32,
    pub began_at: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    pub prompt: Option<Message>,
    pub state: ResponseState,
    #[serde(default, skip_serializing_if = "is_default")]
    pub worked: Stopwatch,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fold: Fold,
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: Usage,
    /// Whether the snapshot from before its work could not be taken.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lacks_first_snapshot: bool,
}

impl Response {
    pub fn is_open(&self) -> bool {
        self.state == ResponseState::Working
    }

    pub(crate) fn ended_at(&self) -> Time {
        self.worked.stopped_at().unwrap_or(self.began_at)
    }

    /// The messages that make up the final answer.
    pub fn answer(&self) -> &[Id] {
        if self.state == ResponseState::Completed { &self.fold.last_messages } else { &[] }
    }

    /// The items that folding leaves visible, in order.
    pub fn unfolded(&self) -> Vec<Id> {
        let mut visible = self.answer().to_vec();
        visible.extend(&self.fold.outside);
        let hides_messages = self.answer().len() < self.fold.last_messages.len();
        if !self.fold.hides_work && !hides_messages {
            visible.extend(&self.fold.notes);
        }
        visible.sort();
        visible
    }

    pub(crate) fn reopen(&mut self) {
        self.state = ResponseState::Working;
        self.error = None;
    }
}

/// Which items stay visible when the response is folded. It is kept up item by item, so that folding never
/// reads a whole response.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fold {
    /// The agent's messages since it last did anything else. They are the answer if the response ends here.
    #[serde(rename = "last_words", skip_serializing_if = "is_default")]
    last_messages: Vec<Id>,
    /// The items that are always drawn outside the fold.
    #[serde(skip_serializing_if = "is_default")]
    outside: Vec<Id>,
    /// The restart notes, which stay visible if the fold hides nothing else.
    #[serde(skip_serializing_if = "is_default")]
    notes: Vec<Id>,
    #[serde(skip_serializing_if = "is_default")]
    hides_work: bool,
}

impl Fold {
    pub(crate) fn add(&mut self, item: &Item) {
        if item.by == Author::Agent {
            match item.body {
                Body::Text(TextKind::Message, _) => {
                    self.last_messages.push(item.id);
                    return;
                }
                Body::Tool(_) | Body::Request(_) | Body::Steer(_) | Body::Restart(_) => {
                    self.hide_last_messages()
                }
                _ => {}
            }
        }
        match item.body.drawn() {
            Drawn::Work => self.hides_work = true,
            Drawn::Note => self.notes.push(item.id),
            Drawn::Apart | Drawn::Divider => self.outside.push(item.id),
        }
    }

    /// When the work goes on, what was said so far was a remark and no answer.
    pub(crate) fn hide_last_messages(&mut self) {
        if !self.last_messages.is_empty() {
            self.hides_work = true;
            self.last_messages.clear();
        }
    }

    /// A text that was cut off is no part of the answer.
    pub(crate) fn hide_interrupted_text(&mut self, text: Id) {
        self.hides_work = true;
        self.last_messages.retain(|id| *id != text);
    }
}
