//! The job that moves a thread, and the one that clears up after it.

use abide_core::Thread;
use abide_core::model::{Id, JobOutcome, LeftPlace, Move, Moved, MovedThread};

use super::{Progress, progress_of_start};
use crate::agent::SavedHistory;
use crate::host::contact::Contact;
use crate::setup::environment_for;
use crate::thread::{JobStage, Shipment, WorktreeState};
use crate::world::World;

impl World {
    pub(super) fn step_move(&mut self, index: usize, job: Id, wanted: &Move, stage: &JobStage) -> Progress {
        match stage {
            JobStage::TargetReady => {
                let started = self.commit(index, |engine, now, number| engine.start_move(now, number, job));
                progress_of_start(started)
            }
            JobStage::StartRecorded => self.send_the_rest(index, wanted),
            JobStage::Sent(shipment) => self.hand_over(index, job, wanted, shipment),
            _ => self.make_target_ready(index, wanted),
        }
    }

    fn make_target_ready(&mut self, index: usize, wanted: &Move) -> Progress {
        if let Some(setback) = self.reach_both_ends(index, wanted) {
            return setback;
        }
        // An earlier host has got further.
        if self.look(index, Thread::is_paused_for_move) {
            return Progress::To(JobStage::StartRecorded);
        }
        if let Some(setback) = self.send_files(index, wanted) {
            return setback;
        }
        self.threads[index].files.other_places.insert(wanted.to.dir.clone(), wanted.to.machine_id());
        Progress::To(JobStage::TargetReady)
    }

    /// Returns what becomes of the move if one of its machines does not answer.
    fn reach_both_ends(&mut self, index: usize, wanted: &Move) -> Option<Progress> {
        let mut ends = vec![wanted.to.machine_id()];
        if !wanted.abandons {
            ends.push(self.threads[index].machine.clone());
        }
        for machine in ends {
            match self.reach(&machine) {
                Contact::Answers => {}
                Contact::Silent => return Some(Progress::Waiting),
                Contact::Unreachable => return Some(failure("a machine does not answer")),
            }
        }
        None
    }

    /// Returns what becomes of the move if its files cannot be sent.
    fn send_files(&mut self, index: usize, wanted: &Move) -> Option<Progress> {
        let files = &self.threads[index].files;
        let has_directory = files.worktree_owner.is_none() || files.worktree == WorktreeState::Ready;
        if !has_directory && !wanted.abandons {
            return Some(failure("its directory is gone"));
        }
        if self.has_fault_one_in(20) {
            return Some(failure("the target's disk has failed"));
        }
        None
    }

    fn send_the_rest(&mut self, index: usize, wanted: &Move) -> Progress {
        let members = self.engine.threads_moving_with(self.threads[index].number).unwrap();
        let is_at_rest = |thread: &Thread| thread.process.is_none() && thread.next_job(false).is_none();
        if !wanted.abandons && !members.iter().all(|(_, thread)| is_at_rest(thread)) {
            return Progress::Waiting;
        }
        if let Some(setback) = self.reach_both_ends(index, wanted).or_else(|| self.send_files(index, wanted))
        {
            return setback;
        }

        let old_top = self.look(index, |thread| thread.dir.clone());
        let mut shipment = Shipment { moved: Moved { old_top, ..Moved::default() }, ..Shipment::default() };
        for (number, state) in members {
            let member = self.index_of(number).unwrap();
            let thread = &mut self.threads[member];
            // Everything goes by way of the host's own machine.
            if !wanted.abandons {
                thread.history_at_home = thread.session.saved();
            }
            let environment = environment_for(thread.kind.protocol());
            let can_adopt = environment.agent_home.is_some() && thread.history_at_home.id == state.session;
            let mut session = None;
            if can_adopt {
                session = state.session;
                shipment.histories.insert(member, thread.history_at_home.clone());
            }
            shipment.moved.threads.insert(state.id, MovedThread { environment, session, last_sign: None });
        }
        Progress::To(JobStage::Sent(Box::new(shipment)))
    }

    /// Makes the one commit that puts the thread on the other machine.
    fn hand_over(&mut self, index: usize, job: Id, wanted: &Move, shipment: &Shipment) -> Progress {
        let old_dir = self.look(index, |thread| thread.dir.clone());
        let moved = shipment.moved.clone();
        if self.commit(index, |engine, now, number| engine.finish_move(now, number, job, moved)).is_none() {
            return Progress::Blocked;
        }
        self.note(if wanted.abandons { "a machine is abandoned" } else { "a thread moves" }, (index, wanted));
        self.check_move_may_end(index, wanted);

        let thread = &mut self.threads[index];
        thread.files.other_places.remove(&wanted.to.dir);
        thread.files.other_places.insert(old_dir, thread.machine.clone());
        thread.files.worktree = WorktreeState::Ready;
        thread.files.may_hold_work = true;
        let members = self.threads_sharing_directory(index);
        self.count("a child moves with its parent", members.len() - 1);
        for &member in &members {
            if wanted.abandons {
                self.abandon_agent(member);
            }
            let mut history = shipment.histories.get(&member).cloned().unwrap_or_default();
            // The core drops a session whose copy it knows to be out of date.
            if self.look(member, |thread| thread.session.is_none()) {
                history = SavedHistory::default();
            }
            let thread = &mut self.threads[member];
            thread.machine = wanted.to.machine_id();
            thread.files.worktree_owner = Some(index);
            thread.keeper = None;
            thread.runner.jobs.retain(|running| running.job.kind.runs_beside_others());
            thread.take_up_history(history);
        }
        self.check_threads_are_where_their_files_are();
        if wanted.abandons {
            for member in members {
                self.hand_in_late_lines(member);
            }
        }
        Progress::Over
    }

    pub(super) fn leave(&mut self, index: usize, left: &LeftPlace) -> Progress {
        let machine = left.place.machine_id();
        if !self.reach_for_removal(&machine) {
            return Progress::Waiting;
        }
        // The machine may have answered again just before it was abandoned, so that no new link ends its agents.
        for member in self.family_of(index) {
            let belongs_there = self.look(member, |thread| {
                let is_coming =
                    thread.move_under_way().is_some_and(|(_, wanted)| wanted.to.machine_id() == machine);
                thread.machine_id() == machine || is_coming
            });
            if !belongs_there {
                self.dismiss_keepers(member, |keeper| keeper.machine == machine);
            }
        }
        self.check_place_may_be_cleared(index, left);
        self.threads[index].files.other_places.remove(&left.place.dir);
        if !left.is_unused && self.one_in(5) {
            return Progress::To(JobStage::Ended(JobOutcome::Failed("it holds work".into())));
        }
        Progress::To(JobStage::Ended(JobOutcome::Done))
    }
}

fn failure(why: &str) -> Progress {
    Progress::To(JobStage::Ended(JobOutcome::Failed(why.into())))
}
