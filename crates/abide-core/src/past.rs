//! What a thread has stored outside its live state: its view rows, its snapshots and its long texts.

use crate::state::Response;
use crate::stored::{Excerpt, Id, Item, ResponseSet, ResponseSnapshots, Subagent};

/// What a thread has stored beyond its live state. Each answer is a lookup by index, so nothing costs
/// more as a thread grows, and nothing is forgotten by leaving the live state.
pub trait Past {
    /// A sealed text, or an open item's deltas so far.
    fn text(&self, id: Id) -> String;
    fn item(&self, id: Id) -> Option<Item>;
    /// Up to `limit` items of `response` that come before `before`, newest first.
    fn items(&self, response: Id, before: Id, limit: usize) -> Vec<Item>;
    /// The newest response that comes before `before`.
    fn response_before(&self, before: Id) -> Option<Response>;
    /// The oldest response that comes after `after`.
    fn response_after(&self, after: Id) -> Option<Response>;
    /// Up to `limit` items of `response` that come after `after`, oldest first.
    fn items_after(&self, response: Id, after: Id, limit: usize) -> Vec<Item>;
    /// The snapshots of `response`, or else of the newest one before it that has any.
    fn snapshots_up_to(&self, response: Id) -> Option<ResponseSnapshots>;
    fn subagent(&self, id: &str) -> Option<Subagent>;
    fn subagent_started_by(&self, call: &str) -> Option<Subagent>;
    /// The delegated subagents, in the order in which they first started.
    fn children(&self) -> Vec<Subagent>;
    /// A roster's entries, in the order in which they first started.
    fn roster(&self, roster: Option<Id>) -> Vec<Subagent>;
}

/// A change to a text that is stored beside the events.
#[derive(Clone, Debug, PartialEq)]
pub enum TextChange {
    /// An open item has this delta.
    Append { id: Id, text: String },
    /// The text is final: `whole`, or else the deltas so far.
    Seal { id: Id, whole: Option<String> },
}

impl Excerpt {
    /// Returns the whole text.
    pub fn load(&self, past: &dyn Past) -> String {
        match self.whole {
            Some(id) => past.text(id),
            None => self.start.clone(),
        }
    }
}

impl ResponseSet {
    /// The responses before `before` that are not in the set, newest first.
    pub fn others_before<'a>(
        &'a self,
        mut before: Id,
        past: &'a dyn Past,
    ) -> impl Iterator<Item = Response> + 'a {
        std::iter::from_fn(move || {
            loop {
                let response = past.response_before(before)?;
                let range = self.range_with(response.id);
                before = range.map_or(response.id, |range| range.first);
                if range.is_none() {
                    return Some(response);
                }
            }
        })
    }

    /// The oldest response after `after` that is not in the set.
    pub(crate) fn other_after(&self, mut after: Id, past: &dyn Past) -> Option<Response> {
        loop {
            let response = past.response_after(after)?;
            let Some(range) = self.range_with(response.id) else { return Some(response) };
            after = range.last;
        }
    }
}
