//! The thread that a delegated subagent works for.
use serde::{Deserialize, Serialize};

use super::is_default;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parent {
    pub id: String,
    /// The depth is 1 for a child of a thread that the user started.
    pub depth: u32,
    /// Whether the child's agent cannot be held to a mode, and so may work only for a parent in `full`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_loose: bool,
}
