//! The changes that keep a client's page up to date.

use std::mem;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Content, ItemView, Page, ResponseView, RosterView, ThreadView};
use crate::stored::Id;

/// One change to a thread as clients see it. All but `text` replace what has the same id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Change {
    Thread {
        summary: Box<ThreadView>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        kept: Vec<Kept>,
    },
    /// Its `items` are empty, and those already known stay.
    Response {
        response: Box<ResponseView>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        kept: Vec<Kept>,
    },
    Item {
        response: Id,
        item: Box<ItemView>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        kept: Vec<Kept>,
    },
    /// More text for a message or reasoning that is streaming.
    Text { response: Id, item: Id, text: String },
}

/// A part of a change that is left out, since this client already has it. Only a client that asks for
/// `partial` changes gets any.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    /// The response's `prompt` is null, and stays as it was.
    Prompt,
    /// The summary's `requests` is empty, and stays as it was.
    Requests,
    /// The roster lists only the subagents that are new or have changed. The others stay as they were.
    Subagents,
}

impl Page {
    /// Brings the page up to date. A change to a response that is older than the page is passed over.
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Thread { summary, kept } => self.put_summary(*summary, &kept),
            Change::Response { response, kept } => self.put_response(*response, &kept),
            Change::Item { response, item, kept } => self.put_item(response, *item, &kept),
            Change::Text { response, item, text } => self.append_text(response, item, &text),
        }
    }

    fn put_summary(&mut self, mut summary: ThreadView, kept: &[Kept]) {
        if kept.contains(&Kept::Requests) {
            summary.requests = mem::take(&mut self.thread.requests);
        }
        if kept.contains(&Kept::Subagents)
            && let Some(new) = &mut summary.roster
            && let Some(old) = &mut self.thread.roster
        {
            keep_subagents(new, old);
        }
        if summary.rewound != self.thread.rewound {
            for response in &mut self.responses {
                response.rewound = summary.rewound.contains(response.id);
            }
        }
        self.thread = summary;
    }

    fn put_response(&mut self, mut response: ResponseView, kept: &[Kept]) {
        match self.find_response(response.id) {
            Ok(index) => {
                let known = &mut self.responses[index];
                response.items = mem::take(&mut known.items);
                if kept.contains(&Kept::Prompt) {
                    response.prompt = known.prompt.take();
                }
                *known = response;
            }
            Err(index) => {
                let is_older_than_page = index == 0 && !self.responses.is_empty();
                if !is_older_than_page {
                    self.responses.insert(index, response);
                }
            }
        }
    }

    fn put_item(&mut self, response: Id, mut item: ItemView, kept: &[Kept]) {
        let Ok(response_index) = self.find_response(response) else { return };
        let items = &mut self.responses[response_index].items;
        match items.binary_search_by_key(&item.id, |known| known.id) {
            Ok(index) => {
                if kept.contains(&Kept::Subagents)
                    && let Content::Roster(new) = &mut item.content
                    && let Content::Roster(old) = &mut items[index].content
                {
                    keep_subagents(new, old);
                }
                items[index] = item;
            }
            Err(index) => items.insert(index, item),
        }
    }

    fn append_text(&mut self, response: Id, item: Id, more: &str) {
        let Ok(index) = self.find_response(response) else { return };
        if let Some(known) = self.responses[index].items.iter_mut().rfind(|known| known.id == item)
            && let Content::Message { text, .. } | Content::Reasoning { text, .. } = &mut known.content
        {
            text.push_str(more);
        }
    }

    /// Returns the index of the response, or as an error the index at which it belongs.
    fn find_response(&self, id: Id) -> Result<usize, usize> {
        self.responses.binary_search_by_key(&id, |response| response.id)
    }
}

/// Gives `new` the entries of `old` that it does not list, in their old order.
fn keep_subagents(new: &mut RosterView, old: &mut RosterView) {
    let mut subagents = mem::take(&mut old.subagents);
    for changed in mem::take(&mut new.subagents) {
        match subagents.iter_mut().find(|known| known.id == changed.id) {
            Some(known) => *known = changed,
            None => subagents.push(changed),
        }
    }
    new.subagents = subagents;
}
