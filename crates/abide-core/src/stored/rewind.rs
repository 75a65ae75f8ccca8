//! Taking a thread back to an earlier point, and taking that back in its turn.

use serde::{Deserialize, Serialize};

use super::{Conversation, Id, ResponseSet, is_default};

/// It has either half, or both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rewind {
    pub direction: Direction,
    #[serde(default, skip_serializing_if = "is_default")]
    pub conversation: Option<Conversation>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Option<FileRestore>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// It goes back to just before this response.
    Back { response: Id },
    /// It takes the last rewind back. The one before that, if any, is then the last.
    Undo { earlier: Option<DoneRewind> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileRestore {
    /// The top of the working tree.
    pub top: String,
    /// The snapshots of the files as they were, and as they are to be.
    pub from: String,
    pub to: String,
    /// The responses whose changes are out of the files afterwards.
    pub reverted: ResponseSet,
}

/// What it takes to undo a rewind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DoneRewind {
    /// The event that added its job. The events before that give the conversation to go back to.
    pub began: Id,
    /// The response that it went back to just before.
    pub response: Id,
    pub has_conversation: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Option<FileRestore>,
}
