//! What happened in a conversation away from abide, as the agent's own history tells it.

use super::{Author, TextKind, Usage};
use crate::agent::{ToolCall, ToolResult};

#[derive(Clone, Debug, PartialEq)]
pub enum HistoryEntry {
    /// `None` for a turn that the agent began by itself.
    Turn(Option<String>),
    /// A message that joined a turn.
    Steer(String),
    Text(Author, TextKind, String),
    Tool(Author, ToolCall, ToolResult),
    /// The model's context breaks here.
    Divider(String),
    Model(String),
    Used(Usage),
    /// The user stopped the turn.
    Stopped,
    Failed(String),
    /// A subagent begins a run.
    Run {
        id: String,
        name: String,
        parent: Option<String>,
    },
    /// That run's history has no more, for now.
    RunRests {
        id: String,
        is_complete: bool,
    },
    /// Nor has the conversation's. Each commit ends with this, so that nothing imported is ever at work.
    Rests,
}
