//! The requests that put files back as a snapshot has them. The work is `abide-workspace`'s.

use abide_core::problem::{Code, Problem, Result};
pub use abide_workspace::{PlannedFile, RestorePlan, Stretch, can_restore_from};
use serde::{Deserialize, Serialize};

use crate::serving::Serving;
use crate::workspace::ThreadRepository;

/// It changes nothing in the user's tree or repository.
#[derive(Serialize, Deserialize)]
pub struct PlanRestore {
    pub repository: ThreadRepository,
    /// The oldest is first. Whatever changed between or after them is the user's, and stays.
    pub stretches: Vec<Stretch>,
    /// This is true in the thread's own worktree.
    pub may_move_branch: bool,
}

impl PlanRestore {
    pub(crate) fn serve(self, serving: &Serving) -> Result<RestorePlan> {
        self.repository.open(serving)?.plan_restore(&self.stretches, self.may_move_branch)
    }
}

/// Carries out a plan, and gives the paths that it left alone since the user has changed them.
///
/// `Code::Conflict` means that nothing was changed and it cannot be done. After any other error it is to be repeated.
#[derive(Serialize, Deserialize)]
pub struct ApplyRestore {
    pub repository: ThreadRepository,
    pub from: String,
    pub to: String,
}

impl ApplyRestore {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Vec<String>> {
        let has_begun = serving.home.snapshots().has_restore_begun(&self.repository.thread, &self.to);
        // A directory that is gone is a reason to give up, but only while nothing has been changed.
        let repository = self.repository.open(serving).map_err(|problem| Problem {
            code: if has_begun { Code::Setup } else { Code::Conflict },
            ..problem
        })?;
        let _turn = repository.lock()?;
        repository.apply_restore(&self.from, &self.to, || (serving.home.crash_point)("restore-half-done"))
    }
}

/// Keeps snapshots of another thread for this one too, and gives those for which that could be done.
#[derive(Serialize, Deserialize)]
pub struct ShareSnapshots {
    /// Its directory need not be there yet.
    pub repository: ThreadRepository,
    pub from_thread: String,
    pub snapshots: Vec<String>,
}

impl ShareSnapshots {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Vec<String>> {
        serving.home.snapshots().share(&self.from_thread, &self.repository.thread, self.snapshots)
    }
}
