//! The names by which clients and machines both know a thread's terminals.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Every process in a terminal has this variable, which holds the thread's id.
pub const TERMINAL_MARKER: &str = "ABIDE_TERMINAL";

/// A thread has at most one terminal of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TerminalKind {
    #[default]
    Shell,
    /// The agent's own terminal, which a hand-over starts on another machine.
    Agent,
}
