//! The workspace, on real git.

mod project;
mod random_edits;
mod restoring;
mod snapshots;
