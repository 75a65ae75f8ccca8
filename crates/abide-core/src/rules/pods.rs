//! When a pod has to run, when its volume may be made, and when both may go.
//!
//! Several threads may share a pod, so each question is asked of all the live ones. No other thread needs a pod.

use super::Step;
use crate::state::Thread;
use crate::stored::{Event, JobKind, MachineId, Pod};

/// Two machines, or two contexts, may lead to one namespace. So a pod is known by its own name alone.
fn is_pod(machine: MachineId, pod: &Pod) -> bool {
    machine.pod.is_some_and(|own| own.name == pod.name)
}

impl Thread {
    /// Whether it has an agent in that pod, or a job that does more there than to remove things.
    pub fn has_work_in(&self, pod: &Pod) -> bool {
        let works_there = |kind: &JobKind| !kind.only_removes() && !kind.needs_only_host();
        let has_work = self.process.is_some() || self.jobs.iter().any(|job| works_there(&job.kind));
        let is_coming = self.move_under_way().is_some_and(|(_, wanted)| is_pod(wanted.to.machine_id(), pod));
        has_work && is_pod(self.machine_id(), pod) || is_coming
    }

    /// Whether that pod has to run for it, if only so that something can be removed there.
    pub fn needs_pod(&self, pod: &Pod) -> bool {
        let has_removal = self
            .jobs
            .iter()
            .any(|job| matches!(job.kind, JobKind::RemoveWorktree | JobKind::EndTerminals | JobKind::Delete));
        let is_leaving = self.machines_being_left().any(|machine| is_pod(machine, pod));
        self.has_work_in(pod) || has_removal && is_pod(self.machine_id(), pod) || is_leaving
    }
}

/// Whether a pod that has no volume is to be given an empty one.
///
/// A volume that should be there and is not may only be out of sight, as behind a wrong kubeconfig. An empty one in
/// its place would have a living agent taken for dead, and the thread go on without its files.
///
/// `threads` are the live ones and all above them. A child that has no checkout of its own cannot tell whether there
/// should be files, so it gets a volume only if the thread that owns its directory knows of none.
pub fn may_make_volume<'a>(pod: &Pod, threads: impl Iterator<Item = &'a Thread>) -> bool {
    let threads: Vec<&Thread> = threads.collect();
    let mut is_wanted = false;
    for thread in &threads {
        if is_pod(thread.machine_id(), pod) {
            if thread.moves.has_files_in_pod {
                return false;
            }
            let has_known_owner =
                threads.iter().any(|owner| owner.worktree.is_some() && owner.dir == thread.dir);
            is_wanted |= has_known_owner && thread.has_work_in(pod);
        } else if let Some((job, wanted)) = thread.move_under_way() {
            is_wanted |= is_pod(wanted.to.machine_id(), pod) && !job.has_started;
        }
    }
    is_wanted
}

impl Step<'_> {
    /// This follows the removal of a checkout.
    pub(super) fn remove_pod_if_any(&mut self, machine: MachineId) {
        if machine.pod.is_some() {
            self.emit(Event::JobAdded(JobKind::RemovePod(Box::new(machine))));
        }
    }
}
