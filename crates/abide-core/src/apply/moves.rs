//! What changes when a thread arrives on another machine.

use crate::state::Thread;
use crate::stored::{Arrival, Interruption, Time};

impl Thread {
    pub(super) fn arrive(&mut self, at: Time, Arrival { place, environment, old_top, notice }: Arrival) {
        let machine = place.machine().to_owned();
        self.placement = place.placement;
        self.dir = place.dir;
        self.worktree = place.worktree;
        self.environment = Some(environment);
        self.lost_contact = None;
        // The job that clears up the old machine ends any terminal there.
        self.may_have_terminal = false;
        self.moves.paused_at = None;
        // Only a checkout's own thread learns of its removal, so a child that shares it must not claim it.
        self.moves.has_files_in_pod = self.is_in_pod() && self.worktree.is_some();
        self.moves.notice = notice;
        self.moves.earlier_tops.push(old_top);
        // An undo would go back to a session that the agent has only on the old machine.
        self.rewinds.last = None;
        // Every turn of the session that it arrives with is in the transcript already.
        self.recovery.own_turns.until = self.recovery.own_turns.until.max(at);

        if let Some(continuation) = &mut self.recovery.continuation
            && continuation.note.cause.is_restart()
        {
            continuation.note.cause = Interruption::Move;
            continuation.note.detail = None;
            continuation.note.machine = Some(machine);
            continuation.ordered = true;
        }
    }
}
