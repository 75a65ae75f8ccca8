//! Reviewing and committing what a thread has changed.

use std::collections::BTreeMap;

use abide_core::view::FileChange;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::environment::CallerEnv;
use crate::threads::ThreadName;

/// Which stretch of work a diff covers.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Span {
    /// From before one response to the end of its work.
    Response,
    /// From before its first response to the end of its last.
    #[default]
    Thread,
    /// From where its branch began to the files as they are.
    Branch,
    /// From the last commit to the files as they are.
    Uncommitted,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Changes {
    /// The top of the working tree, from which the paths start.
    pub top: String,
    pub files: Vec<FileChange>,
    /// The untracked paths that are in no diff: files over 10 MiB, and nested repositories.
    pub left_out: Vec<String>,
    /// Other threads that were at work there meanwhile. Some of the changes may be theirs.
    pub others: Vec<ThreadName>,
    /// A sentence that says how the diff differs from what was asked for, if it does.
    pub note: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCommit {
    pub message: String,
    /// The paths to commit, from the top of the working tree. A renamed file needs both its names.
    /// The default is all of them.
    #[serde(default)]
    pub paths: Vec<String>,
    /// The `version` that the user saw of each file, by its path. By default, that of the last diff fetched.
    pub shown: Option<BTreeMap<String, String>>,
    pub env: Option<CallerEnv>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Committed {
    pub commit: String,
    /// The files that the user's own hooks added to the commit, or changed in it.
    #[serde(default)]
    pub changed_by_hooks: Vec<String>,
}
