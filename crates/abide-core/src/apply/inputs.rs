//! Inputs on their way to the agent.

use std::mem;

use crate::state::{Delivery, Thread, Turn};
use crate::stored::{Id, Note, ResultRoute, Time};

impl Thread {
    pub(super) fn write_steer(&mut self, written_at: Time, message: Id, note: Option<Note>) {
        let message = self.inbox.dequeue(message);
        self.inbox.deliveries.push(Delivery {
            id: self.last_event,
            written_at,
            messages: Vec::from_iter(message),
            briefing: Vec::new(),
            note,
            steer: true,
            taken: false,
        });
    }

    /// An input that begins a turn carries all that waits: the unsent messages, the briefing and the results.
    pub(super) fn write_prompt(&mut self, written_at: Time, note: Option<Note>) {
        let id = self.last_event;
        self.recovery.is_recap_unannounced = false;
        self.change_response(|response| response.worked.start(written_at));
        for result in &mut self.results {
            if result.way == ResultRoute::Kept {
                result.way = ResultRoute::Written(id);
            }
        }
        let messages = mem::take(&mut self.inbox.unsent);
        let briefing = mem::take(&mut self.recovery.briefing);
        self.inbox.deliveries.push(Delivery {
            id,
            written_at,
            messages,
            briefing,
            note,
            steer: false,
            taken: false,
        });
    }

    pub(super) fn take_input(&mut self, id: Id) {
        let Some(delivery) = self.inbox.deliveries.iter_mut().find(|delivery| delivery.id == id) else {
            return;
        };
        delivery.taken = true;
        if !delivery.steer {
            self.recovery.continuation = None;
        }
        if self.work.turn.is_none() {
            self.work.turn = Some(Turn::default());
        }
        self.expect_later_answer();
    }

    pub(super) fn return_input(&mut self, id: Id) {
        let briefing = self.inbox.take_back(id);
        self.recovery.briefing.splice(..0, briefing);
    }
}
