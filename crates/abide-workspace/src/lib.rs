//! A directory under git: snapshots of its files, diffs between them, commits and worktrees.
//!
//! It runs the `git` program, and every call blocks until that is done. It knows nothing of threads.

mod commit;
mod diff;
mod git;
pub mod process;
mod repository;
mod shown;
mod worktree;

use std::collections::BTreeMap;

pub use commit::{CommitRequest, Committed};
pub use diff::{Diff, DiffStart};
pub use git::Git;
pub use repository::Repository;
pub use worktree::{Preparation, Removal, WorktreePlace, choose_worktree};

pub type Variables = BTreeMap<String, String>;
