//! How a thread's moves between machines stand.
use serde::{Deserialize, Serialize};

use crate::stored::{Time, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Moves {
    /// It is set from when its agent is to end for a move, until that is done or has failed.
    #[serde(skip_serializing_if = "is_default")]
    pub paused_at: Option<Time>,
    /// Why the last move failed, if it did.
    #[serde(skip_serializing_if = "is_default")]
    pub problem: Option<String>,
    /// What the user can do about that.
    #[serde(skip_serializing_if = "is_default")]
    pub next_step: Option<String>,
    /// What the user was told of all that the last move left behind.
    #[serde(skip_serializing_if = "is_default")]
    pub notice: Option<String>,
    /// Whether its agent's history failed to come home from another machine, the last time that was tried.
    #[serde(skip_serializing_if = "is_default")]
    pub has_copy_failed: bool,
    /// Whether it has a checkout on its pod's volume that may hold work, as far as the journal knows.
    #[serde(skip_serializing_if = "is_default")]
    pub has_files_in_pod: bool,
    /// Why its pod's volume is still there, though its checkout has been removed.
    #[serde(skip_serializing_if = "is_default")]
    pub pod_kept_because: Option<String>,
    /// The tops of the working trees that its files have been in before, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub earlier_tops: Vec<String>,
}
