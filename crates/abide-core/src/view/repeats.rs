//! A change replaces a whole summary, response or item. So a long prompt, request or roster would be sent
//! again with each small change beside it. A client can ask to have those left out once it has them.

use std::collections::HashMap;
use std::mem;

use super::{Change, Content, Kept, RosterView, SubagentView};
use crate::stored::Id;

/// Shorter parts are cheaper to send again than to encode anew for one client.
const LONG_TEXT_BYTES: usize = 1024;
const LONG_ROSTER: usize = 4;

/// The long parts that one client has been sent of one thread.
#[derive(Default)]
pub struct SentParts {
    /// The response whose prompt was sent last. Only a thread's newest response changes, and never
    /// its prompt.
    prompt_of: Option<Id>,
    request_ids: Vec<String>,
    /// The entries of the roster outside any turn, by their ids.
    own_roster: HashMap<String, SubagentView>,
    /// The roster item that was sent last, and its entries.
    roster_item: Option<Id>,
    item_roster: HashMap<String, SubagentView>,
}

impl Change {
    /// Whether [`SentParts::leave_out`] could ever leave a part of it out.
    pub fn has_long_parts(&self) -> bool {
        let is_long = |roster: &RosterView| roster.subagents.len() >= LONG_ROSTER;
        match self {
            Change::Thread { summary, .. } => {
                summary.requests.iter().any(|request| request.detail.len() >= LONG_TEXT_BYTES)
                    || summary.roster.as_ref().is_some_and(is_long)
            }
            Change::Response { response, .. } => {
                response.prompt.as_ref().is_some_and(|prompt| prompt.len() >= LONG_TEXT_BYTES)
            }
            Change::Item { item, .. } => matches!(&item.content, Content::Roster(roster) if is_long(roster)),
            Change::Text { .. } => false,
        }
    }

    /// About how many bytes of text it holds.
    pub fn text_bytes(&self) -> usize {
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        match self {
            Change::Thread { summary, .. } => {
                summary.requests.iter().map(|request| request.detail.len()).sum()
            }
            Change::Response { response, .. } => length(&response.prompt) + length(&response.answer),
            Change::Item { item, .. } => match &item.content {
                Content::Message { text, .. } | Content::Reasoning { text, .. } => text.len(),
                Content::Steer { message } => message.text.len(),
                Content::Request { request } => request.detail.len(),
                _ => 0,
            },
            Change::Text { text, .. } => text.len(),
        }
    }
}

impl SentParts {
    /// Takes note of a change that is sent as it is, since it has no long parts.
    pub fn note_short(&mut self, change: &Change) {
        if matches!(change, Change::Thread { .. }) {
            self.request_ids.clear();
        }
    }

    /// Removes from `change` what the client already has, and takes note of the rest.
    pub fn leave_out(&mut self, change: &mut Change) {
        if !change.has_long_parts() {
            self.note_short(change);
            return;
        }
        match change {
            Change::Thread { summary, kept } => {
                // An open request never changes, so its id stands for it.
                let ids: Vec<String> = summary.requests.iter().map(|request| request.id.clone()).collect();
                if !ids.is_empty() && ids == self.request_ids {
                    summary.requests.clear();
                    kept.push(Kept::Requests);
                }
                self.request_ids = ids;
                if let Some(roster) = &mut summary.roster {
                    leave_out_subagents(roster, &mut self.own_roster, kept);
                }
            }
            Change::Response { response, kept } => {
                if self.prompt_of == Some(response.id) {
                    response.prompt = None;
                    kept.push(Kept::Prompt);
                }
                self.prompt_of = Some(response.id);
            }
            Change::Item { item, kept, .. } => {
                if self.roster_item != Some(item.id) {
                    self.roster_item = Some(item.id);
                    self.item_roster.clear();
                }
                if let Content::Roster(roster) = &mut item.content {
                    leave_out_subagents(roster, &mut self.item_roster, kept);
                }
            }
            Change::Text { .. } => {}
        }
    }
}

/// A roster only grows, so once it is long, every later change of it passes through here.
fn leave_out_subagents(
    roster: &mut RosterView,
    sent: &mut HashMap<String, SubagentView>,
    kept: &mut Vec<Kept>,
) {
    if roster.subagents.len() < LONG_ROSTER {
        return;
    }
    if !sent.is_empty() {
        kept.push(Kept::Subagents);
    }
    for subagent in mem::take(&mut roster.subagents) {
        if sent.get(&subagent.id) != Some(&subagent) {
            sent.insert(subagent.id.clone(), subagent.clone());
            roster.subagents.push(subagent);
        }
    }
}
