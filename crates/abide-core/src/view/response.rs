//! A response, with its duration and its fold.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Content, ItemView, UsageView, Viewer};
use crate::state::Response;
use crate::stored::{Attachment, Id, ResponseState, Sender, Time, duration_label};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ResponseView {
    pub id: Id,
    /// Its place in the conversation, from 1. After a rewind, the next response takes a rewound one's number.
    #[serde(default)]
    pub number: u32,
    /// Whether a rewind has taken it out of the conversation.
    #[serde(default)]
    pub rewound: bool,
    /// The id of the message that opened it.
    pub message: Option<Id>,
    /// Null where no user's message opened it.
    pub prompt: Option<String>,
    /// Whose that message is.
    #[serde(default)]
    pub sender: Sender,
    pub attachments: Vec<Attachment>,
    pub state: ResponseState,
    pub began_at: Time,
    /// From the message being taken up to the final answer, less each outage.
    pub worked_ms: u64,
    /// While work goes on: the time at which `worked_ms` was read, from which it runs on.
    pub ticking_from: Option<Time>,
    /// What the fold reads once the response has ended, such as "Worked for 3m 10s".
    pub label: Option<String>,
    pub answer: Option<String>,
    pub error: Option<String>,
    pub usage: UsageView,
    /// The items that stay visible when it is folded.
    pub unfolded: Vec<Id>,
    /// Flat and in order, with the text streamed so far.
    pub items: Vec<ItemView>,
}

impl Viewer<'_> {
    /// The response without its items.
    pub fn response(&self, response: &Response) -> ResponseView {
        self.response_with_items(response, Vec::new())
    }

    pub(super) fn response_with_items(&self, response: &Response, items: Vec<ItemView>) -> ResponseView {
        let worked_ms = response.worked.read(self.now);
        let verb = match response.state {
            ResponseState::Working => None,
            ResponseState::Completed => Some("Worked for"),
            ResponseState::Stopped => Some("Stopped after"),
            ResponseState::Failed => Some("Failed after"),
        };
        let answer: Vec<_> = response.answer().iter().map(|id| self.message_text(*id, &items)).collect();
        let prompt = response.prompt.as_ref();
        ResponseView {
            id: response.id,
            number: response.number,
            rewound: self.rewound.contains(response.id),
            message: prompt.map(|prompt| prompt.id),
            prompt: prompt.map(|prompt| prompt.text.load(self.past)),
            sender: prompt.map(|prompt| prompt.sender).unwrap_or_default(),
            attachments: prompt.map(|prompt| prompt.attachments.clone()).unwrap_or_default(),
            state: response.state,
            began_at: response.began_at,
            worked_ms,
            ticking_from: if response.worked.is_running() { Some(self.now) } else { None },
            label: verb.map(|verb| format!("{verb} {}", duration_label(worked_ms))),
            answer: if answer.is_empty() { None } else { Some(answer.join("\n\n")) },
            error: response.error.clone(),
            usage: response.usage.into(),
            unfolded: response.unfolded(),
            items,
        }
    }

    /// An answer is usually among the last of the items that have been loaded, and is then not read twice.
    fn message_text(&self, id: Id, loaded: &[ItemView]) -> String {
        match loaded.iter().rfind(|item| item.id == id) {
            Some(ItemView { content: Content::Message { text, .. }, .. }) => text.clone(),
            _ => self.past.text(id),
        }
    }
}
