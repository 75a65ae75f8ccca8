//! What rewinds have done to a thread, and what it has from the thread that it was forked from.

use serde::{Deserialize, Serialize};

use crate::stored::{DoneRewind, ForkOrigin, Id, ResponseSet, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rewinds {
    /// The responses that are out of the conversation.
    #[serde(skip_serializing_if = "is_default")]
    pub rewound: ResponseSet,
    /// The responses whose changes are out of the files.
    #[serde(skip_serializing_if = "is_default")]
    pub reverted: ResponseSet,
    /// The rewind that an undo would take back.
    #[serde(skip_serializing_if = "is_default")]
    pub last: Option<DoneRewind>,
    /// Why the newest try at a rewind or an undo was given up, if it was.
    #[serde(skip_serializing_if = "is_default")]
    pub problem: Option<String>,
    /// The files that the user changed while that try was under way.
    #[serde(skip_serializing_if = "is_default")]
    pub left_alone: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inheritance {
    pub origin: ForkOrigin,
    /// The item of the newest response that was copied last.
    pub last_item: Id,
    /// The event that finished the copying. It is `None` until then.
    pub finished: Option<Id>,
    /// Why its worktree could not be made at that time, if it could not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files_problem: Option<String>,
}
