//! Taking a thread's branch into its base: syncing, merging, its pull request, and clearing up.

use abide_core::model::Time;
use abide_core::view::BranchStep;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::environment::CallerEnv;

/// How a thread's branch stands, by what has been fetched.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct BranchStatus {
    pub branch: String,
    pub commit: String,
    /// The branch that it is compared with, such as `main` or `origin/main`. Null if it started from no branch.
    pub base: Option<String>,
    pub commits_ahead: u32,
    pub commits_behind: u32,
    /// It is false for a pod that is not running, which is not asked.
    pub uncommitted: bool,
    /// The remote that it is pushed to.
    pub remote: Option<String>,
    /// Whether that is on a forge on which abide can open a pull request.
    pub has_forge: bool,
    pub next_step: Option<BranchStep>,
    /// What a pull request or a squash is called unless the user says otherwise.
    pub title: String,
    pub description: String,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSync {
    /// Leaves a conflict in the worktree, and tells the agent to resolve it. Otherwise a conflict changes nothing.
    #[serde(default)]
    pub resolve: bool,
    pub env: Option<CallerEnv>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMerge {
    #[serde(default)]
    pub squash: bool,
    /// The message of the commit that it makes, if it makes one.
    pub message: Option<String>,
    /// The `commit` that the user saw. If the branch has moved since, nothing is merged.
    pub shown: Option<String>,
    pub env: Option<CallerEnv>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPullRequest {
    /// This and the next two count only if there is no pull request yet.
    pub title: Option<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub draft: bool,
    /// Begins to watch it.
    #[serde(default)]
    pub watch: bool,
    /// The `commit` that the user saw. If the branch has moved since, nothing is pushed.
    pub shown: Option<String>,
    /// The message of an `unconfirmed` error, once the user has agreed to it.
    pub confirmed: Option<String>,
    pub env: Option<CallerEnv>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Watch {
    pub watching: bool,
}

/// What has come of a sync, a merge or a push.
#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct BranchOutcome {
    /// Sentences for the user.
    pub notes: Vec<String>,
    /// The files that a sync has found to conflict.
    pub conflicts: Vec<String>,
    /// The pull request's, after a push to a forge.
    pub url: Option<String>,
}

/// A thread with a worktree, that is merged or has long been idle.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Cleanable {
    pub id: String,
    pub name: Option<String>,
    pub title: String,
    pub branch: String,
    pub merged: bool,
    pub updated_at: Time,
    /// The size of its worktree. Null if its machine was not asked, or did not answer.
    pub bytes: Option<u64>,
}
