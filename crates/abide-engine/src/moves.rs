//! The commits that pause a thread for a move, and that hand it over to another machine.

use abide_core::model::{Id, JobOutcome, Moved, Pod, Time};
use abide_core::problem::Result;
use abide_core::{Input, Thread, may_make_volume};
use abide_journal::ThreadNumber;

use crate::{Engine, Inherited};

impl Engine {
    /// Returns whether the move is still wanted. If so, it can no longer be called off.
    pub fn start_move(&mut self, now: Time, number: ThreadNumber, id: Id) -> Result<bool> {
        self.input(now, number, Input::JobStarted(id))?;
        self.flush()?;
        self.look(number, |thread| thread.job(id).is_some())
    }

    /// The thread, and those of its descendants that move with it.
    pub fn threads_moving_with(&self, number: ThreadNumber) -> Result<Vec<(ThreadNumber, Thread)>> {
        let dir = self.look(number, |thread| thread.dir.clone())?;
        let mut threads = Vec::new();
        for member in self.journal.reader().family(number)? {
            let thread = self.look(member, Thread::clone)?;
            if thread.is_paused_for_move() && thread.dir == dir {
                threads.push((member, thread));
            }
        }
        Ok(threads)
    }

    /// Whether a pod that has no volume is to be given an empty one.
    pub fn may_make_volume(&self, pod: &Pod) -> Result<bool> {
        let mut threads_above = Vec::new();
        for (number, thread) in self.live_threads() {
            if thread.has_work_in(pod) {
                for above in self.journal.reader().lineage(number)?.into_iter().skip(1) {
                    threads_above.push(self.look(above, Thread::clone)?);
                }
            }
        }
        let live = self.live_threads().map(|(_, thread)| thread);
        Ok(may_make_volume(pod, live.chain(&threads_above)))
    }

    pub fn finish_move(&mut self, now: Time, number: ThreadNumber, id: Id, mut moved: Moved) -> Result<()> {
        let threads = self.threads_moving_with(number)?;
        for (member, thread) in &threads {
            if let Some(own) = moved.threads.get_mut(&thread.id) {
                own.last_sign = self.investigate_death(*member)?.last_sign;
            }
        }
        self.finish_job(now, number, id, JobOutcome::Moved(Box::new(moved)))?;
        // What was known of an abandoned agent says nothing of the next one.
        for (member, _) in threads {
            self.set_caught_up(member, false);
            self.learn(member, Inherited::Dead);
            self.wake(member);
        }
        self.flush()
    }
}
