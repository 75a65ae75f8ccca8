//! The workspace, on real git.

mod awkward;
mod changes;
mod left_behind;
mod moved_in;
mod project;
mod random_edits;
mod restoring;
mod snapshots;
mod worktrees;
