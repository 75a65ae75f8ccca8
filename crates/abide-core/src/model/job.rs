//! Work outside the journal that abide has committed to do, and finishes after any crash.

use serde::{Deserialize, Serialize};

use super::{Alert, Id, SnapshotPoint};

/// A job that is not finished. It is known by the number of the event that added it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: Id,
    pub kind: JobKind,
    /// Only the removal of a worktree records its start, since it cannot be called off half way.
    pub has_started: bool,
}

/// Each is safe to repeat, but for `Notify`, which is recorded as finished before its command is started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    TakeSnapshot(SnapshotPoint),
    /// Checks the thread's worktree out, copies files into it and runs its set-up.
    MakeWorktree,
    /// Removes the thread's worktree, unless it holds work.
    RemoveWorktree,
    /// Copies the agent's own history, and notes that the journal has all of it.
    CopyHistory,
    /// Removes the wake-ups with these ids from the agent's own files.
    RemoveWakeUps(Vec<String>),
    /// Runs the user's `notify` command.
    Notify(Alert),
    /// Removes the thread and its children for good.
    Delete,
}

/// What came of a job.
#[derive(Clone, Debug, PartialEq)]
pub enum JobOutcome {
    Done,
    SnapshotTaken {
        /// The top of the working tree.
        top: String,
        tree: String,
    },
    WorktreeMade {
        /// The paths that were to be copied, and that the project does not have.
        missing: Vec<String>,
    },
    /// It was not done, for this reason, and is not tried again.
    Failed(String),
}
