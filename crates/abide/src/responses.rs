//! Which of a thread's responses belong to one message.

use abide_core::model::Id;
use abide_core::view::{Content, Page, ResponseView};

/// The response that holds `message`, and those after it that the agent began by itself. With no
/// `message`, it starts from the newest response that a message opened.
pub fn responses_to(page: &Page, message: Option<Id>) -> &[ResponseView] {
    let responses = &page.responses;
    let first = match message {
        Some(message) => responses.iter().rposition(|response| holds_message(response, message)),
        None => Some(responses.iter().rposition(|response| response.prompt.is_some()).unwrap_or(0)),
    };
    let Some(first) = first else { return &[] };
    let unprompted =
        responses.iter().skip(first + 1).take_while(|response| response.prompt.is_none()).count();
    responses.get(first..=first + unprompted).unwrap_or_default()
}

/// The last answer in those responses. A command such as `/compact` gets none, and its divider says what it did.
pub fn answer_to(page: &Page, message: Option<Id>) -> Option<&str> {
    let newest_first = || responses_to(page, message).iter().rev().filter(|response| !response.rewound);
    if let Some(answer) = newest_first().find_map(|response| response.answer.as_deref()) {
        return Some(answer);
    }
    newest_first().next()?.items.iter().rev().find_map(|item| match &item.content {
        Content::Compaction { text } => Some(text.as_str()),
        _ => None,
    })
}

/// Whether the message opened the response, or was steered into it.
fn holds_message(response: &ResponseView, message_id: Id) -> bool {
    if response.message == Some(message_id) {
        return true;
    }
    if response.id >= message_id {
        return false;
    }
    let mut later_items = response.items.iter().rev().take_while(|item| item.id > message_id);
    later_items.any(|item| matches!(&item.content, Content::Steer { message } if message.id == message_id))
}
