//! What happened in a conversation away from abide, as the agent's own history tells it.
use serde::{Deserialize, Serialize};

use crate::agent::{ToolCall, ToolResult};
use crate::stored::{Attachment, Author, TextKind, Usage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HistoryEntry {
    /// A turn begins with this prompt, or with none if the agent began it by itself.
    Turn(Option<HistoryMessage>),
    /// This message joined a turn.
    Steer(HistoryMessage),
    Text(Author, TextKind, String),
    Tool(Author, ToolCall, ToolResult),
    /// The model's context breaks here.
    Divider(String),
    /// The user gave the session this name.
    Title(String),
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

impl HistoryEntry {
    /// The divider after turns that the user has undone.
    pub fn gone_back() -> Self {
        HistoryEntry::Divider("The conversation went back to an earlier point here".into())
    }
}

/// What the user said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryMessage {
    pub text: String,
    pub attachments: Vec<Attachment>,
}

impl From<String> for HistoryMessage {
    fn from(text: String) -> Self {
        Self { text, attachments: Vec::new() }
    }
}
