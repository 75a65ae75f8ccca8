//! A directory under git: snapshots of its files, diffs between them, restoring them, commits and worktrees.
//!
//! It runs the `git` program, and every call blocks until that is done. It knows nothing of threads: a snapshot
//! has an *owner*, which is only a name.

mod commit;
mod diff;
mod disk;
mod git;
mod objects;
pub mod process;
mod repository;
mod restore;
mod scan;
mod scratch;
mod shown;
mod snapshots;
mod store;
mod worktree;

use std::collections::BTreeMap;

pub use commit::{CommitRequest, Committed};
pub use diff::{Diff, DiffStart};
pub use git::Git;
pub use repository::Repository;
pub use restore::{BranchSwitch, PlannedFile, RestorePlan, Stretch};
pub use snapshots::{Snapshots, can_restore_from};
pub use worktree::{Making, Preparation, Removal, WorktreePlace, choose_worktree};

pub type Variables = BTreeMap<String, String>;
