//! What a search can find.

use crate::model::{Body, Id, Time};
use crate::{Event, Past};

/// A prompt or an item, as plain text.
pub struct Words {
    pub response: Id,
    /// `None` for the response's prompt.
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
            Event::TextClosed { id, .. } | Event::ToolClosed { id, .. } => Some(*id),
            _ => None,
        }
    }
}

pub fn words(past: &dyn Past, id: Id) -> Option<Words> {
    let Some(item) = past.item(id) else {
        let response = past.response_before(Id(id.0 + 1)).filter(|response| response.id == id)?;
        return Some(Words {
            response: id,
            item: None,
            at: response.began_at,
            text: response.prompt?.text.load(past),
        });
    };
    let text = match item.body {
        Body::Text(..) => past.text(id),
        Body::Steer(message) => message.text.load(past),
        Body::Tool(tool) => [tool.title, tool.input.load(past), tool.output.load(past)].join("\n"),
        Body::Request(ask) => format!("{}\n{}", ask.title, ask.detail.load(past)),
        Body::Report(report) => report.text.load(past),
        Body::Notice(_, text) => text,
        Body::Todos(_) | Body::Roster | Body::Restart(_) | Body::Compaction(_) => return None,
    };
    Some(Words { response: item.response, item: Some(id), at: item.at, text })
}
