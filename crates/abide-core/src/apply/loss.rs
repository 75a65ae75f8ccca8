//! What goes with an agent or its session.

use std::mem;

use crate::state::{Row, Thread};
use crate::stored::{BriefingPoint, TentativeFailure, Time};

impl Thread {
    pub(super) fn lose_agent(&mut self, last_sign: Time) {
        if self.can_duration_change() {
            self.change_response(|response| response.worked.stop(last_sign));
        }
        if self.work.turn.is_some() {
            self.recovery.own_turns.until = self.recovery.own_turns.until.max(last_sign);
        }
        if self.has_started_agent() {
            self.recovery.last_sign = if self.children.is_empty() { None } else { Some(last_sign) };
        }
        self.process = None;
        self.stop.deadline = None;
        self.inbox.deliveries.clear();
        self.work.lose_agent();
        self.wake_ups.retain(|wake_up| !wake_up.is_foreign && !wake_up.dies_with_agent);
        self.recovery.forget_tentative_failures();
    }

    pub(super) fn drop_session(&mut self, recap: bool) {
        self.session = None;
        self.wake_ups.clear();
        self.recovery.has_history = false;
        if recap {
            self.recovery.needs_recap = true;
        }
        // A new model has seen nothing, and without a recap it lacks even the prompt.
        if !self.recovery.needs_recap
            && let Some(response) = self.open_response()
            && let Some(prompt) = response.prompt.clone()
        {
            self.inbox.unsent.push(prompt);
        }
        for point in mem::take(&mut self.recovery.briefing) {
            match point {
                BriefingPoint::PossiblySeen(message) => self.inbox.unsent.push(message),
                point => self.recovery.briefing.push(point),
            }
        }
        self.inbox.unsent.sort_by_key(|message| message.id);
        self.inbox.unsent.dedup_by_key(|message| message.id);
    }

    pub(super) fn undo_tentative_failures(&mut self, exited_at: Time, rows: &mut Vec<Row>) {
        for failure in self.recovery.take_tentative_failures(exited_at) {
            // Only a request stays open. The rest is closed again by the events of the death, with new rows.
            if let TentativeFailure::Request(request) = &failure {
                rows.push(Row::Item(request.item.clone()));
            }
            self.work.undo(failure);
        }
    }
}
