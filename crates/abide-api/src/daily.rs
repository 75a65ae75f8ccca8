//! The bodies for searching, importing and reviewing changes.

use std::collections::BTreeMap;

use abide_core::model::{Id, Time};
pub use abide_core::view::{FileChange, FileStatus};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{CallerEnv, ThreadName};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SearchHit {
    /// The id of its thread, which the next three describe.
    pub thread: String,
    pub title: String,
    pub project: String,
    pub archived: bool,
    pub response: Id,
    /// Null if it is in the response's prompt.
    pub item: Option<Id>,
    pub at: Time,
    /// One line around the match, and the same in three parts.
    pub snippet: String,
    pub before: String,
    pub matched: String,
    pub after: String,
}

/// A conversation in an agent's own history.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Conversation {
    /// The agent's id for it.
    pub id: String,
    pub agent: String,
    pub file: String,
    pub title: String,
    pub dir: String,
    pub updated_at: Time,
    pub bytes: u64,
    /// The thread that has it, if one does.
    pub thread: Option<String>,
    /// Whether importing all takes it: there is more to read, and its thread was not deleted.
    pub has_new: bool,
}

/// For a call that needs to know where the user's agents keep their histories, or who commits.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WithEnv {
    pub env: Option<CallerEnv>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewImport {
    /// As the list gave them.
    pub agent: String,
    pub file: String,
    pub env: Option<CallerEnv>,
}

/// One piece of an import.
#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub thread: String,
    /// Until then, make the call again.
    pub done: bool,
    pub read_bytes: u64,
    pub total_bytes: u64,
    /// The prompts, messages and tool calls in this piece.
    pub added: usize,
    /// How many of its lines were passed over, for each reason.
    pub skipped: BTreeMap<String, u64>,
}

/// How to run the agent's own terminal on a thread's conversation.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Handover {
    pub agent: String,
    pub dir: String,
    pub command: Vec<String>,
    /// The caller's own variables, as the agent is to have them. Null if the caller gave none.
    #[serde(default)]
    pub env: Option<CallerEnv>,
}

/// Whose changes.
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
    /// What is now there, untracked, and in no diff: files over 10 MiB, and nested repositories.
    pub left_out: Vec<String>,
    /// Other threads that were at work there meanwhile. Some of the changes may be theirs.
    pub others: Vec<ThreadName>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCommit {
    pub message: String,
    /// From the top of the working tree, and both names of a file that was renamed. By default all.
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

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DiskUse {
    /// Such as "journal" or "worktrees".
    pub what: String,
    pub bytes: u64,
}
