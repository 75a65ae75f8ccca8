use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Content, ItemView, Page, ResponseView, RosterView, ThreadView};
use crate::model::Id;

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
        let find =
            |responses: &[ResponseView], id: Id| responses.binary_search_by_key(&id, |response| response.id);
        match change {
            Change::Thread { mut summary, kept } => {
                if kept.contains(&Kept::Requests) {
                    summary.requests = std::mem::take(&mut self.thread.requests);
                }
                if kept.contains(&Kept::Subagents)
                    && let (Some(new), Some(old)) = (&mut summary.roster, &mut self.thread.roster)
                {
                    keep_subagents(new, old);
                }
                self.thread = *summary;
            }
            Change::Response { mut response, kept } => match find(&self.responses, response.id) {
                Ok(index) => {
                    response.items = std::mem::take(&mut self.responses[index].items);
                    if kept.contains(&Kept::Prompt) {
                        response.prompt = self.responses[index].prompt.take();
                    }
                    self.responses[index] = *response;
                }
                Err(0) if !self.responses.is_empty() => {}
                Err(index) => self.responses.insert(index, *response),
            },
            Change::Item { response, mut item, kept } => {
                let Ok(index) = find(&self.responses, response) else { return };
                let items = &mut self.responses[index].items;
                match items.binary_search_by_key(&item.id, |item| item.id) {
                    Ok(index) => {
                        if kept.contains(&Kept::Subagents)
                            && let (Content::Roster(new), Content::Roster(old)) =
                                (&mut item.content, &mut items[index].content)
                        {
                            keep_subagents(new, old);
                        }
                        items[index] = *item;
                    }
                    Err(index) => items.insert(index, *item),
                }
            }
            Change::Text { response, item, text: more } => {
                let Ok(index) = find(&self.responses, response) else { return };
                if let Some(item) = self.responses[index].items.iter_mut().rfind(|known| known.id == item)
                    && let Content::Message { text, .. } | Content::Reasoning { text, .. } = &mut item.content
                {
                    text.push_str(&more);
                }
            }
        }
    }
}

/// Gives `new` the entries of `old` that it does not list, in their old order.
fn keep_subagents(new: &mut RosterView, old: &mut RosterView) {
    let mut subagents = std::mem::take(&mut old.subagents);
    for changed in std::mem::take(&mut new.subagents) {
        match subagents.iter_mut().find(|known| known.id == changed.id) {
            Some(known) => *known = changed,
            None => subagents.push(changed),
        }
    }
    new.subagents = subagents;
}
