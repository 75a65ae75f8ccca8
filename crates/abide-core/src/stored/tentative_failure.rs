//! Failures that may yet be undone.
use serde::{Deserialize, Serialize};

use super::{Background, OpenItem, Request, Subagent};

/// A failure that comes at most this long before the agent's exit does not count.
pub(crate) const TENTATIVE_MS: u64 = 1000;

/// Something as it was just before the agent said that it had failed, or was stopped or withdrawn.
///
/// An agent that is being ended prints errors and stops that look real, and only its exit a moment later
/// gives them away. This is what gets put back when that happens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TentativeFailure {
    Tool(OpenItem),
    Request(Request),
    Subagent(Subagent),
    Background(Background),
}
