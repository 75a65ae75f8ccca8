//! The conversation in brief, from the journal, for a model whose own history is gone.

use super::Step;
use crate::model::{Author, Body, Id, Item, Response, TextKind, clip};

const RECAP_BYTES: usize = 60_000;
const ENTRY_CHARS: usize = 4000;
const ITEMS_PER_RESPONSE: usize = 60;

impl Step<'_> {
    /// The newest responses that fit, and always the first, which tends to state the task.
    pub(super) fn recap(&self) -> String {
        let older = |response: &Response| self.past.response_before(response.id);
        let mut responses = std::iter::successors(self.past.response_before(Id(u64::MAX)), older);
        let (mut parts, mut bytes) = (Vec::new(), 0);
        while let Some(response) = (bytes < RECAP_BYTES).then(|| responses.next()).flatten() {
            parts.push(self.retell(&response));
            bytes += parts[parts.len() - 1].len();
        }
        if let Some(first) = responses.last() {
            parts.extend(["(Some of the conversation is left out here.)".into(), self.retell(&first)]);
        }
        parts.retain(|part| !part.is_empty());
        parts.reverse();
        format!(
            "Your own history of this conversation is lost. This is a recap from the transcript, with long texts \
             cut short and no tool output:\n<recap>\n{}\n</recap>",
            parts.join("\n\n")
        )
    }

    fn retell(&self, response: &Response) -> String {
        let is_unsent = |id: Id| self.thread.unsent.iter().any(|unsent| unsent.id == id);
        let prompt = response.prompt.iter().filter(|prompt| !is_unsent(prompt.id));
        let prompt = prompt.map(|prompt| format!("User: {}", prompt.text.load(self.past)));
        let items = self.past.items(response.id, Id(u64::MAX), ITEMS_PER_RESPONSE);
        let lines = prompt.chain(items.iter().rev().filter_map(|item| self.retell_item(item)));
        lines.map(|line| clip(&line, ENTRY_CHARS)).collect::<Vec<_>>().join("\n")
    }

    fn retell_item(&self, item: &Item) -> Option<String> {
        match &item.body {
            _ if item.by != Author::Agent => None,
            Body::Text(TextKind::Message, _) => Some(format!("You: {}", self.past.text(item.id))),
            Body::Steer(message) => Some(format!("User: {}", message.text.load(self.past))),
            Body::Report(report) => {
                Some(format!("Subagent {} ({}): {}", report.name, report.child, report.text.load(self.past)))
            }
            Body::Tool(tool) => Some(format!("Tool {} ({:?}): {}", tool.name, tool.state, tool.title)),
            Body::Request(ask) => Some(format!("Asked: {} ({})", ask.title, ask.settled.as_ref()?.label())),
            _ => None,
        }
    }
}
