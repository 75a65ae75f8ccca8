//! The workspace, on real git.

mod awkward;
mod changes;
mod project;
mod random_edits;
mod restoring;
mod snapshots;
mod worktrees;
