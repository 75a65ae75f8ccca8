use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Content, ItemView, Page, ResponseView, ThreadView};
use crate::model::Id;

/// One change to a thread as clients see it. All but `text` replace what has the same id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Change {
    Thread {
        summary: Box<ThreadView>,
    },
    /// Its `items` are empty, and those already known stay.
    Response {
        response: Box<ResponseView>,
    },
    Item {
        response: Id,
        item: Box<ItemView>,
    },
    /// More text for a message or reasoning that is streaming.
    Text {
        response: Id,
        item: Id,
        text: String,
    },
}

impl Page {
    /// Brings the page up to date. A change to a response that is older than the page is passed over.
    pub fn apply(&mut self, change: Change) {
        let find =
            |responses: &[ResponseView], id: Id| responses.binary_search_by_key(&id, |response| response.id);
        match change {
            Change::Thread { summary } => self.thread = *summary,
            Change::Response { mut response } => match find(&self.responses, response.id) {
                Ok(index) => {
                    response.items = std::mem::take(&mut self.responses[index].items);
                    self.responses[index] = *response;
                }
                Err(0) if !self.responses.is_empty() => {}
                Err(index) => self.responses.insert(index, *response),
            },
            Change::Item { response, item } => {
                let Ok(index) = find(&self.responses, response) else { return };
                let items = &mut self.responses[index].items;
                match items.binary_search_by_key(&item.id, |item| item.id) {
                    Ok(index) => items[index] = *item,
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
