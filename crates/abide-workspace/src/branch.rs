//! A thread's branch on its way into its base: how the two differ, merging them, and their copies on a remote.
//!
//! All of this is done in the user's own repository. Only a sync changes a worktree, and is in `worktree/`.

mod comparing;
mod merging;
mod remote;
mod squashes;
mod trial;

pub use self::comparing::{Comparison, compare, workflow_changes};
pub use self::merging::BranchMerge;
pub use self::remote::{Push, Pushed, Remote, fetch, tracked_commit};
pub(crate) use self::squashes::base_with_squash_recorded;
pub(crate) use self::trial::{TrialMerge, trial_merge};
