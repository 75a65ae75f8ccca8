//! The machines that are pods: making a volume, scaling to zero, and removing both.

use abide_core::model::{JobOutcome, MachineId};

use super::contact::Contact;
use crate::machine::Link;
use crate::thread::WorktreeState;
use crate::world::World;

impl World {
    /// Returns whether the machine runs. A pod without a volume does so only if the core lets one be made.
    pub(super) fn start_pod_if_any(&mut self, id: &MachineId) -> bool {
        let Some(pod) = &id.pod else { return true };
        self.flush();
        if self.engine.may_make_volume(pod).unwrap() {
            self.check_volume_may_be_made(id);
            if !self.machine(id).has_volume {
                self.note("a volume is made", id);
                self.machine(id).has_volume = true;
            }
        }
        self.machine(id).has_volume
    }

    /// Whether the cluster says that this pod has no volume, so that there is nothing to remove there.
    pub(super) fn is_unused_pod(&mut self, id: &MachineId) -> bool {
        if id.pod.is_none() {
            return false;
        }
        let machine = self.machine(id);
        machine.is_reachable && !machine.has_volume
    }

    /// Returns whether things can be removed on the machine now, or there are none.
    pub(super) fn reach_for_removal(&mut self, id: &MachineId) -> bool {
        self.is_unused_pod(id) || self.reach(id) == Contact::Answers
    }

    /// Scales a pod to zero if no thread has work there.
    pub fn stop_pod_if_idle(&mut self, id: &MachineId) {
        if id.pod.is_some() && self.link_to(id) == Link::Up && !self.has_work_in_pod(id) {
            self.note("a pod is scaled to zero", id);
            self.end_pod(id);
        }
    }

    /// Returns the job's outcome, unless it has to wait for the cluster.
    pub(super) fn remove_pod(&mut self, id: &MachineId) -> Option<JobOutcome> {
        if !self.reach_for_removal(id) {
            return None;
        }
        if !self.machine(id).has_volume || self.has_work_in_pod(id) {
            return Some(JobOutcome::Done);
        }
        if self.has_checkout_on(id) {
            return Some(JobOutcome::Failed("it has a checkout".into()));
        }
        self.note("a pod is removed", id);
        self.end_pod(id);
        self.machine(id).has_volume = false;
        Some(JobOutcome::Done)
    }

    fn end_pod(&mut self, id: &MachineId) {
        self.check_pod_may_end(id);
        self.lose_link(id);
        for index in 0..self.threads.len() {
            self.dismiss_keepers(index, |keeper| keeper.machine == *id);
        }
    }

    fn has_work_in_pod(&self, id: &MachineId) -> bool {
        let Some(pod) = &id.pod else { return false };
        self.engine.live_threads().any(|(_, thread)| thread.has_work_in(pod))
    }

    fn has_checkout_on(&self, id: &MachineId) -> bool {
        self.threads.iter().any(|thread| {
            let has_worktree = !matches!(thread.files.worktree, WorktreeState::Absent | WorktreeState::Gone);
            let has_other_place = thread.files.other_places.values().any(|machine| machine == id);
            (has_worktree && thread.machine == *id) || has_other_place
        })
    }
}
