//! Work on the journal itself, done in short steps while nothing else waits for the engine.

use abide_core::problem::Result;
use abide_journal::{Eraser, Erasing, Indexer, Rebuilder};

use crate::Engine;

pub(crate) struct Chores {
    /// Cleared once a step finds nothing to do. A new host has to look for what an earlier one left.
    pub may_be_due: bool,
    /// Where the erasing of deleted threads stood after its last step.
    erasing: Erasing,
    eraser: Eraser,
    rebuilder: Rebuilder,
    indexer: Indexer,
}

/// What came of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Chore {
    NoneLeft,
    MoreToDo,
    /// What is left has given way to other work. [`Engine::retry_chores`] takes it up again.
    Postponed,
}

impl Default for Chores {
    fn default() -> Self {
        Self {
            may_be_due: true,
            erasing: Erasing::GoingOn,
            eraser: Eraser::default(),
            rebuilder: Rebuilder::default(),
            indexer: Indexer::default(),
        }
    }
}

impl Chores {
    pub fn begin_erasing(&mut self) {
        self.may_be_due = true;
        self.erasing = Erasing::GoingOn;
    }
}

impl Engine {
    pub fn has_chores(&self) -> bool {
        self.chores.may_be_due
    }

    /// Whether the journal's files may still hold bytes of a deleted thread.
    pub fn erasing(&self) -> Erasing {
        self.chores.erasing
    }

    pub fn retry_chores(&mut self) {
        self.chores.begin_erasing();
        self.chores.rebuilder.retry_skipped();
    }

    /// One step cannot be made short: rewriting the journal's file. It ends early if `should_give_way` says so.
    /// After an error, the chores rest until they are retried.
    pub fn do_chore(&mut self, should_give_way: impl FnMut() -> bool + Send + 'static) -> Result<Chore> {
        self.chores.may_be_due = false;
        if self.chores.erasing == Erasing::GoingOn {
            let stepped = self.chores.eraser.step(&mut self.journal, should_give_way);
            self.chores.erasing = *stepped.as_ref().unwrap_or(&Erasing::Postponed);
            self.chores.may_be_due = true;
            self.news.has_state_changed = true;
            stepped?;
            return Ok(Chore::MoreToDo);
        }
        let rebuilt = self.chores.rebuilder.step(&mut self.journal);
        self.news.woken.extend(self.chores.rebuilder.found_live.drain(..).map(|number| (number, true)));
        // A thread that cannot be rebuilt is passed over, and must not hold up the others.
        self.chores.may_be_due = rebuilt.as_ref().is_err_and(|error| !error.is_full());
        if rebuilt? || self.chores.indexer.step(&mut self.journal)? {
            self.chores.may_be_due = true;
            return Ok(Chore::MoreToDo);
        }
        Ok(if self.chores.erasing == Erasing::Postponed { Chore::Postponed } else { Chore::NoneLeft })
    }
}
