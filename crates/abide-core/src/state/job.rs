//! The jobs that a thread has yet to finish.
use serde::{Deserialize, Serialize};

use crate::stored::{Id, JobKind, is_default};

/// A job that is not finished. It is known by the number of the event that added it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: Id,
    pub kind: JobKind,
    /// Only a move and the removal of a worktree record their start, since they cannot be called off half way.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_started: bool,
}
