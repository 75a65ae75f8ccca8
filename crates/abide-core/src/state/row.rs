//! What an event changes besides the live state.

use super::Response;
use crate::stored::{Item, Subagent};

/// A new version of one row of a thread's views.
#[derive(Clone, Debug, PartialEq)]
pub enum Row {
    Response(Response),
    Item(Item),
    Subagent(Subagent),
}
