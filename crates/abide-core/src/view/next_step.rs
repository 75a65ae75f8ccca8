//! The one thing that a thread's branch needs next on its way into its base.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::state::Thread;
use crate::status::ThreadState;
use crate::stored::{HOUR_MS, PullRequestState, Time};

/// After this long with no work, a thread is offered for archiving.
const LONG_IDLE_MS: u64 = 14 * 24 * HOUR_MS;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BranchStep {
    Commit,
    Sync,
    /// Open a pull request.
    Open,
    /// Push to the one that is open.
    Push,
    Merge,
    Archive,
}

/// What git says of a thread's branch.
pub struct BranchFacts<'a> {
    pub commit: &'a str,
    pub has_uncommitted: bool,
    pub commits_ahead: u32,
    pub commits_behind: u32,
    /// Whether the commit is the one that abide knows as merged, or comes before that.
    pub is_merged_work: bool,
    pub has_forge: bool,
}

impl Thread {
    /// It is `None` while the thread is at work, has nothing to give, or waits for its pull request.
    pub fn next_branch_step(&self, facts: &BranchFacts) -> Option<BranchStep> {
        if matches!(self.state(), ThreadState::Working | ThreadState::Waiting) || self.branch_task().is_some()
        {
            None
        } else if facts.has_uncommitted {
            Some(BranchStep::Commit)
        } else if self.is_merged_at(facts) {
            Some(BranchStep::Archive)
        } else if facts.commits_ahead == 0 {
            None
        } else if let Some(pull_request) = self.open_pull_request() {
            let pushed = self.branch.on_remote.as_ref().map(|on_remote| on_remote.commit.as_str());
            if pushed != Some(facts.commit) && pull_request.head != facts.commit {
                Some(BranchStep::Push)
            } else {
                pull_request.has_conflict.then_some(BranchStep::Sync)
            }
        } else if facts.commits_behind > 0 {
            Some(BranchStep::Sync)
        } else if !facts.has_forge {
            Some(BranchStep::Merge)
        } else {
            // One that has been closed has to be reopened on the forge.
            let known = self.branch.pull_request.as_ref();
            known.is_none_or(|known| known.state != PullRequestState::Closed).then_some(BranchStep::Open)
        }
    }

    /// Whether the base has all of the branch's work, by abide's doing or the user's own.
    pub fn is_merged_at(&self, facts: &BranchFacts) -> bool {
        let has_moved = self.worktree.as_ref().is_some_and(|worktree| worktree.base != facts.commit);
        facts.is_merged_work || has_moved && facts.commits_ahead == 0
    }

    /// Whether archiving it would stop nothing, and might free a worktree.
    pub fn may_be_cleaned(&self) -> bool {
        let is_at_rest =
            matches!(self.state(), ThreadState::Idle | ThreadState::Failed) && !self.has_use_for_agent();
        self.worktree.is_some() && !self.archived && is_at_rest && !self.branch.is_watching
    }

    pub fn is_long_idle(&self, now: Time) -> bool {
        now.since(self.updated_at) > LONG_IDLE_MS
    }
}
