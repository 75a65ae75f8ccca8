//! What happened in a conversation away from abide, as the agent's own history tells it.
use serde::{Deserialize, Serialize};

use crate::agent::{ToolCall, ToolResult};
use crate::stored::{Author, TextKind, Usage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HistoryEntry {
    /// A turn begins with this prompt, or with none if the agent began it by itself.
    Turn(Option<String>),
    /// This message joined a turn.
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
    /// The conversation's history has no more, for now. Each commit ends with this, so that nothing
    /// imported is ever at work.
    Rests,
}
