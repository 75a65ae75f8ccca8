//! When a thread may have a terminal, and when that has to end. Nothing that passes through one is recorded.

use super::Step;
use crate::refusal::Refusal;
use crate::state::Thread;
use crate::stored::{Event, JobKind};

impl Thread {
    /// Why no terminal may be started now, if none may.
    pub fn require_room_for_terminal(&self) -> Result<(), Refusal> {
        if self.is_being_deleted {
            Err(Refusal::BeingDeleted)
        } else if self.archived {
            Err(Refusal::Archived)
        } else if self.job_of_kind(&JobKind::EndTerminals).is_some() {
            Err(Refusal::TerminalEnding)
        } else if self.move_under_way().is_some() || self.is_paused_for_move() {
            Err(Refusal::Moving)
        } else {
            Ok(())
        }
    }
}

impl Step<'_> {
    /// This is committed before a terminal is started, so none runs that archiving would miss.
    pub(super) fn open_terminal(&mut self) -> Result<(), Refusal> {
        self.thread.require_room_for_terminal()?;
        if !self.thread.may_have_terminal {
            self.emit(Event::TerminalOpened);
        }
        Ok(())
    }

    pub(super) fn end_terminals(&mut self) {
        if self.thread.may_have_terminal && self.thread.job_of_kind(&JobKind::EndTerminals).is_none() {
            self.emit(Event::JobAdded(JobKind::EndTerminals));
        }
    }
}
