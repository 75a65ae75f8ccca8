//! No agent loses its directory from under it, and a deletion is complete and final.

use abide_core::UserCall;
use abide_core::model::JobKind;
use abide_journal::Erasing;

use crate::thread::{JobStage, WorktreeState};
use crate::world::World;

impl World {
    pub fn check_agents_have_their_worktrees(&self) {
        for (index, thread) in self.threads.iter().enumerate() {
            if thread.has_living_agent() {
                self.check_worktree_is_usable(index);
            }
        }
    }

    pub(super) fn check_worktree_is_usable(&self, index: usize) {
        let Some(owner) = self.threads[index].files.worktree_owner else { return };
        let owner = &self.threads[owner];
        assert_eq!(
            owner.files.worktree,
            WorktreeState::Ready,
            "an agent runs only in a worktree that is ready"
        );
        for running in &owner.runner.jobs {
            let is_removing =
                running.job.kind == JobKind::RemoveWorktree && running.stage == JobStage::StartRecorded;
            assert!(!is_removing, "no agent runs in a worktree that is being removed");
        }
    }

    pub fn check_files_may_be_deleted(&self, index: usize) {
        let thread = &self.threads[index];
        assert!(thread.user.is_deleted, "only a deleted thread loses its files");
        assert!(!thread.has_living_agent(), "a deletion waits for every agent to end");
        assert!(thread.abandoned.is_empty(), "a deletion waits for every abandoned agent to end");
    }

    pub fn check_call_may_be_accepted(&self, index: usize, call: &UserCall) {
        let sets_to_work = matches!(call, UserCall::Send(_) | UserCall::Continue | UserCall::Archive(false));
        if sets_to_work {
            assert!(
                !self.threads[index].user.is_deleted,
                "nothing revives a deleted thread: {call:?} was accepted"
            );
        }
    }

    pub(super) fn check_deleted_threads_stay_gone(&self) {
        for thread in self.threads.iter().filter(|thread| thread.is_gone) {
            let is_in_journal = self.engine.journal.reader().has_thread(thread.number).unwrap();
            assert!(!is_in_journal, "a deleted thread stays gone");
            assert!(!thread.has_living_agent(), "a deleted thread has no agent");
        }
    }

    pub(super) fn check_deletions_are_complete(&self) {
        assert_eq!(self.engine.erasing(), Erasing::Done, "every deleted thread is erased");
        for thread in self.threads.iter().filter(|thread| thread.user.is_deleted) {
            assert!(thread.is_gone && thread.files.are_deleted, "every deletion is finished");
            assert_ne!(thread.files.worktree, WorktreeState::MovedAside, "no removal is left half done");
            let events = self.engine.journal.reader().events(thread.number).unwrap();
            assert_eq!(events, [], "a deleted thread leaves no events");
        }
    }
}
