//! The host's links to other machines. Work waits while its machine does not answer, and is dropped with a lost link.

use abide_core::Input;
use abide_core::model::{JobKind, JobOutcome, LostContact, MachineId};

use crate::machine::Link;
use crate::thread::JobStage;
use crate::world::World;

/// What comes of asking a machine for something.
#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    Answers,
    /// The request hangs on a link that is half open.
    Silent,
    Unreachable,
}

impl World {
    /// Dials the machine if there is no link to it.
    pub fn reach(&mut self, id: &MachineId) -> Contact {
        match self.link_to(id) {
            Link::Up => return Contact::Answers,
            Link::HalfOpen { .. } => return Contact::Silent,
            Link::Down => {}
        }
        if !self.machine(id).is_reachable || !self.start_pod_if_any(id) {
            return Contact::Unreachable;
        }
        self.note("a machine is dialed", id);
        self.machine(id).link = Link::Up;
        self.dismiss_stray_keepers(id);
        self.check_abandoned_agents_are_ended_on(id);
        Contact::Answers
    }

    /// Returns whether work that needs the thread's machine can go on. The thread is told if that has changed.
    pub(super) fn reach_machine_of(&mut self, index: usize) -> bool {
        let id = self.threads[index].machine.clone();
        if id.is_local() {
            return true;
        }
        let has_lost_contact = self.look(index, |thread| thread.lost_contact().is_some());
        match self.reach(&id) {
            Contact::Answers if has_lost_contact => self.give_input(index, Input::Contact(None)),
            Contact::Answers => true,
            Contact::Unreachable if !has_lost_contact => {
                self.note("a thread is unreachable", index);
                let why = format!("{id} does not answer");
                let lost = LostContact { why, hint: String::new(), last_contact: None };
                self.give_input(index, Input::Contact(Some(lost)));
                false
            }
            Contact::Unreachable | Contact::Silent => false,
        }
    }

    /// Ends each keeper there that the journal does not name.
    fn dismiss_stray_keepers(&mut self, id: &MachineId) {
        for index in 0..self.threads.len() {
            let mut named_process = None;
            if !self.threads[index].is_gone && self.look(index, |thread| thread.machine_id() == *id) {
                named_process = self.look(index, |thread| thread.process.as_ref().map(|process| process.id));
            }
            self.dismiss_keepers(index, |keeper| {
                keeper.machine == *id && Some(keeper.process) != named_process
            });
        }
    }

    /// The host finds that the link has gone, and drops all that it was doing over it.
    pub fn lose_link(&mut self, id: &MachineId) {
        if self.link_to(id) == Link::Down {
            return;
        }
        self.note("a link is lost", id);
        self.machine(id).link = Link::Down;
        for index in self.existing_threads() {
            self.drop_jobs_on(index, id);
            let thread = &mut self.threads[index];
            if thread.machine == *id {
                thread.runner.last_line_sent = 0;
                thread.runner.is_caught_up = false;
                self.engine.set_caught_up(thread.number, false);
            }
        }
    }

    /// A move fails without either of its machines. The thread's ordinary jobs are begun again.
    fn drop_jobs_on(&mut self, index: usize, id: &MachineId) {
        let thread = &mut self.threads[index];
        let is_there = thread.machine == *id;
        for running in &mut thread.runner.jobs {
            if let JobKind::Move(wanted) = &running.job.kind {
                let needs_link = wanted.to.machine_id() == *id || (is_there && !wanted.abandons);
                if needs_link && matches!(running.stage, JobStage::TargetReady | JobStage::StartRecorded) {
                    running.stage = JobStage::Ended(JobOutcome::Failed("the link was lost".into()));
                }
            } else if is_there && !running.job.kind.runs_beside_others() {
                running.stage = JobStage::NotBegun;
            }
        }
    }

    /// How long until the host notices the next of its silent links.
    pub fn silence_noticed_in_ms(&self) -> Option<u64> {
        let waits = self.machines.iter().filter_map(|machine| match machine.link {
            Link::HalfOpen { noticed_in_ms, .. } => Some(noticed_in_ms),
            Link::Down | Link::Up => None,
        });
        waits.min()
    }

    /// The links that are half open have been silent for this much longer.
    pub fn count_silence(&mut self, ms: u64) {
        for id in self.other_machines() {
            let Link::HalfOpen { noticed_in_ms, .. } = &mut self.machine(&id).link else { continue };
            *noticed_in_ms = noticed_in_ms.saturating_sub(ms);
            if *noticed_in_ms == 0 {
                self.note("a silent link is noticed", &id);
                self.lose_link(&id);
            }
        }
    }
}
