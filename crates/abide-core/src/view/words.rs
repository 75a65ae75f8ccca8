//! What a search can find.

use crate::past::Past;
use crate::stored::{Body, Event, Id, Item, Time};

/// A prompt or an item, as plain text.
pub struct Words {
    pub response: Id,
    /// This is `None` for the response's prompt.
    pub item: Option<Id>,
    pub at: Time,
    pub text: String,
}

impl Event {
    /// The response or item whose words are final with this event, which has the number `id`.
    pub fn completes(&self, id: Id) -> Option<Id> {
        match self {
            Event::ResponseBegan { .. }
            | Event::ResponseImported { .. }
            | Event::ItemAdded(_)
            | Event::RequestOpened(_) => Some(id),
            Event::ResponseCopied(response) => Some(response.id),
            Event::ItemCopied(item) => Some(item.id),
            Event::TextClosed { id, .. } | Event::ToolClosed { id, .. } => Some(*id),
            _ => None,
        }
    }
}

/// Returns the words of the item with this id, or of the prompt of the response with this id.
pub fn words(past: &dyn Past, id: Id) -> Option<Words> {
    match past.item(id) {
        Some(item) => words_of_item(past, item),
        None => words_of_prompt(past, id),
    }
}

fn words_of_prompt(past: &dyn Past, id: Id) -> Option<Words> {
    let response = past.response_before(Id(id.0 + 1))?;
    if response.id != id {
        return None;
    }
    let text = response.prompt?.text.load(past);
    Some(Words { response: id, item: None, at: response.began_at, text })
}

fn words_of_item(past: &dyn Past, item: Item) -> Option<Words> {
    let text = match item.body {
        Body::Text(..) => past.text(item.id),
        Body::Steer(message) => message.text.load(past),
        Body::Tool(tool) => [tool.title, tool.input.load(past), tool.output.load(past)].join("\n"),
        Body::Request(ask) => format!("{}\n{}", ask.title, ask.detail.load(past)),
        Body::Report(report) => report.text.load(past),
        Body::Notice(_, text) => text,
        Body::Todos(_) | Body::Roster | Body::Restart(_) | Body::Compaction(_) => return None,
    };
    Some(Words { response: item.response, item: Some(item.id), at: item.at, text })
}
