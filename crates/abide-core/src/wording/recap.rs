//! The conversation in brief, from the journal, for a model whose own history is gone.

use crate::past::Past;
use crate::state::{Inbox, Response, Thread};
use crate::stored::{Author, Body, Id, Item, TextKind};
use crate::text::clip;

const RECAP_BYTES: usize = 60_000;
const ENTRY_CHARS: usize = 4000;
const ITEMS_PER_RESPONSE: usize = 60;

/// Retells the newest responses that fit, and always the first, which tends to state the task.
pub(crate) fn recap(thread: &Thread, past: &dyn Past) -> String {
    let inbox = &thread.inbox;
    let mut newest_first = thread.rewinds.rewound.others_before(Id::END, past);
    let mut parts = Vec::new();
    let mut bytes = 0;
    while bytes < RECAP_BYTES
        && let Some(response) = newest_first.next()
    {
        let part = retell_response(&response, inbox, past);
        bytes += part.len();
        parts.push(part);
    }
    if let Some(first) = newest_first.last() {
        parts.push("(Some of the conversation is left out here.)".into());
        parts.push(retell_response(&first, inbox, past));
    }
    parts.retain(|part| !part.is_empty());
    parts.reverse();
    format!(
        "Your own history of this conversation is lost. This is a recap from the transcript, with long texts \
         cut short and no tool output:\n<recap>\n{}\n</recap>",
        parts.join("\n\n")
    )
}

fn retell_response(response: &Response, inbox: &Inbox, past: &dyn Past) -> String {
    let mut lines = Vec::new();
    // An unsent prompt is about to be sent as a message, and must not come twice.
    if let Some(prompt) = &response.prompt
        && !inbox.is_unsent(prompt.id)
    {
        let line = format!("User: {}", prompt.text.load(past));
        lines.push(clip(&line, ENTRY_CHARS));
    }
    for item in past.items(response.id, Id::END, ITEMS_PER_RESPONSE).iter().rev() {
        if let Some(line) = retell_item(item, past) {
            lines.push(clip(&line, ENTRY_CHARS));
        }
    }
    lines.join("\n")
}

fn retell_item(item: &Item, past: &dyn Past) -> Option<String> {
    if item.by != Author::Agent {
        return None;
    }
    match &item.body {
        Body::Text(TextKind::Message, _) => Some(format!("You: {}", past.text(item.id))),
        Body::Steer(message) => Some(format!("User: {}", message.text.load(past))),
        Body::Report(report) => {
            Some(format!("Subagent {} ({}): {}", report.name, report.child, report.text.load(past)))
        }
        Body::Tool(tool) => Some(format!("Tool {} ({:?}): {}", tool.name, tool.state, tool.title)),
        Body::Request(ask) => {
            let settled = ask.settled.as_ref()?;
            Some(format!("Asked: {} ({})", ask.title, settled.label()))
        }
        _ => None,
    }
}
