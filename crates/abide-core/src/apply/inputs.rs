//! Messages on their way from the queue to the model.

use std::mem;

use crate::Thread;
use crate::model::{
    Attempts, Delivery, Fold, Id, Message, Note, Response, ResponseState, ResultRoute, Stopwatch, Time, Usage,
};

impl Thread {
    pub(super) fn dequeue(&mut self, id: Id) -> Option<Message> {
        self.queue.extract_if(.., |message| message.id == id).next()
    }

    pub(super) fn begin_response(&mut self, at: Time, prompt: Option<Id>) {
        let queued = prompt.and_then(|id| self.dequeue(id));
        self.unsent.extend(queued.clone());
        let steer = self.deliveries.iter_mut().find(|d| d.messages.iter().any(|m| Some(m.id) == prompt));
        let prompt = queued.or(steer.and_then(|delivery| {
            delivery.steer = false;
            delivery.messages.first().cloned()
        }));
        if prompt.is_some() {
            self.attempts = Attempts::default();
        }
        let mut worked = Stopwatch::default();
        // A continuation's time runs from its note.
        if self.continuation.is_none() {
            worked.start(at);
        }
        let (id, state, fold, usage) =
            (self.last_event, ResponseState::Working, Fold::default(), Usage::default());
        self.response = Some(Response { id, began_at: at, prompt, state, worked, fold, error: None, usage });
    }

    pub(super) fn write_input(&mut self, written_at: Time, steer: Option<Id>, note: Option<Note>) {
        let (messages, briefing) = match steer {
            Some(id) => (self.dequeue(id).into_iter().collect(), Vec::new()),
            None => (mem::take(&mut self.unsent), mem::take(&mut self.briefing)),
        };
        let (id, steer) = (self.last_event, steer.is_some());
        if !steer {
            self.respond(|response| response.worked.start(written_at));
            self.results
                .iter_mut()
                .filter(|result| result.way == ResultRoute::Kept)
                .for_each(|result| result.way = ResultRoute::Written(id));
        }
        self.deliveries.push(Delivery { id, written_at, messages, briefing, note, steer, taken: false });
    }

    pub(super) fn take_input(&mut self, id: Id) {
        let Some(delivery) = self.deliveries.iter_mut().find(|delivery| delivery.id == id) else { return };
        delivery.taken = true;
        self.turn.get_or_insert_default();
        if !delivery.steer {
            self.continuation = None;
        }
        self.answer_is_still_to_come();
    }

    pub(super) fn return_input(&mut self, id: Id) {
        let Some(delivery) = self.deliveries.extract_if(.., |delivery| delivery.id == id).next() else {
            return;
        };
        // A steer that the transcript does not show yet is the user's to edit again.
        let home = if delivery.steer && !delivery.taken { &mut self.queue } else { &mut self.unsent };
        home.splice(..0, delivery.messages);
        self.briefing.splice(..0, delivery.briefing);
    }
}
