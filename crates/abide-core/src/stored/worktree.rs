//! Where a thread works, if that is apart from its project.
use serde::{Deserialize, Serialize};

/// A git worktree and branch of a thread's own. It is made when an agent first needs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    /// The directory that the thread was started for.
    pub project: String,
    /// The thread's directory is this, or is under it as the project is under its repository.
    pub root: String,
    pub branch: String,
    /// The commit that it starts from, and the branch that was at it.
    pub base: String,
    pub base_branch: Option<String>,
    /// The snapshot whose files it starts with, if those are not just the commit's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
}
