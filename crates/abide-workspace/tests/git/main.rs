//! The workspace, on real git.

mod awkward;
mod changes;
mod moved_in;
mod project;
mod random_edits;
mod restoring;
mod snapshots;
mod worktrees;
