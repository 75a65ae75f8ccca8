//! What an event changes besides the live state.

use serde::Serialize;

use super::Response;
use crate::stored::{Id, Item, Subagent, Time, Usage};

/// A new version of one row of a thread's views.
#[derive(Clone, Debug, PartialEq)]
pub enum Row {
    Response(Response),
    Item(Item),
    Subagent(Subagent),
    Usage(UsageRow),
}

/// One report of usage, by the thread's own agent or passed up by a child. A fork has none for what it inherits.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct UsageRow {
    /// The number of its event.
    pub id: Id,
    pub at: Time,
    /// The agent that the thread had then.
    pub agent: String,
    pub usage: Usage,
}
