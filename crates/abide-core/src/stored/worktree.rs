//! Where a thread works, if that is apart from its project.
use serde::{Deserialize, Serialize};

use super::is_default;

/// A git worktree and branch of a thread's own. It is made when an agent first needs it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    /// The directory that the thread was started for.
    pub project: String,
    /// The thread's directory is this, or is under it as the project is under its repository.
    pub root: String,
    pub branch: String,
    /// Whether somebody has renamed the branch. It is then theirs, and outlasts the worktree.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_branch_renamed: bool,
    /// The commit that it starts from, and the branch that was at it.
    pub base: String,
    pub base_branch: Option<String>,
    /// The snapshot whose files it starts with, if those are not just the commit's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
}

impl Worktree {
    /// The base branch as the user would name it.
    pub fn base_name(&self) -> Option<&str> {
        self.base_branch.as_ref()?.strip_prefix("refs/heads/")
    }
}
