//! Turns, and the responses that they open and end.

use super::Step;
use crate::Event;
use crate::model::{Author, Body, Failure, FailureKind, Id, Item, Level, ResponseState, StopScope, Time};

impl Step<'_> {
    pub(super) fn input_taken(&mut self, id: Id) {
        self.believe_failure();
        self.show_taken(id);
    }

    pub(super) fn show_taken(&mut self, id: Id) {
        let Some(delivery) = self.thread.deliveries.iter().find(|d| d.id == id && !d.taken).cloned() else {
            return;
        };
        let is_open = self.thread.open_response().is_some();
        match delivery.messages.first().filter(|_| delivery.steer) {
            // The turn that it was meant for ended first, so it gets a response of its own.
            Some(steer) if !is_open && self.thread.winding_down.is_none() => {
                self.emit(Event::ResponseBegan { prompt: Some(steer.id) });
            }
            Some(steer) => self.add(Author::Agent, Body::Steer(steer.clone())),
            None => {}
        }
        self.emit(Event::InputTaken(id));
        if let Some(note) = delivery.note {
            let item = Item { at: delivery.written_at, ..self.item(Author::Agent, Body::Restart(note)) };
            self.emit(Event::ItemAdded(item));
        }
        self.results_taken(id);
    }

    pub(super) fn input_dropped(&mut self, id: Id) {
        let Some(delivery) = self.thread.deliveries.iter().find(|d| d.id == id && !d.taken) else { return };
        let is_unexplained =
            !delivery.steer && self.thread.winding_down.is_none() && !self.thread.is_ending();
        self.emit(Event::InputReturned(id));
        self.results_dropped(id);
        self.brief_stop();
        if is_unexplained {
            self.fail(format!("{} dropped the message without reading it.", self.thread.agent), self.now);
        }
    }

    /// A turn that the agent starts while a message is on its way shows in that message's response.
    pub(super) fn turn_began(&mut self) {
        self.believe_failure();
        if self.thread.turn.is_some() {
            return;
        }
        let is_stopped = self.thread.stopped == Some(StopScope::Thread);
        if self.thread.open_response().is_none() && !is_stopped {
            self.emit(Event::ResponseBegan { prompt: None });
        }
        self.emit(Event::TurnBegan);
        if is_stopped {
            self.interrupt();
        }
    }

    pub(super) fn turn_completed(&mut self) {
        if self.thread.turn.is_some() {
            self.end_turn(true);
            if self.thread.open_response().is_some() && !self.is_input_to_come() {
                self.end_response(ResponseState::Completed, None, self.now);
            }
        }
    }

    pub(super) fn turn_failed(&mut self, failure: Failure) {
        match self.thread.turn {
            None => {}
            Some(_) if self.thread.is_ending() => {}
            // The user's stop explains it.
            Some(_) if self.thread.open_response().is_none() => self.end_turn(false),
            Some(_) => self.emit(Event::TurnFaltered(failure)),
        }
    }

    /// Records a turn's failure if the agent outlived it, being still alive at `time`.
    pub(super) fn believe_failure_by(&mut self, time: Time) {
        if self.thread.falter_timer().is_some_and(|timer| timer.is_due(time)) {
            self.believe_failure();
        }
    }

    pub(super) fn believe_failure(&mut self) {
        let Some((at, failure)) = self.thread.turn.as_ref().and_then(|turn| turn.faltered.clone()) else {
            return;
        };
        self.end_turn(false);
        if self.thread.open_response().is_none() {
            return;
        }
        match failure.kind {
            _ if self.is_input_to_come() => self.notice(Level::Error, &failure.text),
            FailureKind::Passing => self.wait_out_outage(failure.text, at),
            FailureKind::UsageLimit { resets_at } => self.wait_out_limit(failure.text, resets_at, at),
            FailureKind::Other => self.fail(failure.text, at),
        }
    }

    /// Whether the open response still waits for its own turn.
    fn is_input_to_come(&self) -> bool {
        let thread = &*self.thread;
        thread.continuation.is_some()
            || !thread.unsent.is_empty()
            || thread.deliveries.iter().any(|delivery| !delivery.steer && !delivery.taken)
    }

    fn end_turn(&mut self, completed: bool) {
        if completed {
            self.complete_texts();
        }
        self.interrupt_items(|open| open.item.by == Author::Agent);
        self.drop_requests(|request| request.item.by == Author::Agent && request.key.is_some());
        self.emit(Event::TurnEnded);
        self.close_results();
    }

    pub(super) fn fail(&mut self, error: String, worked_until: Time) {
        if self.thread.open_response().is_some() {
            self.notice(Level::Error, &error);
            self.end_response(ResponseState::Failed, Some(error), worked_until);
        }
    }

    pub(super) fn end_response(&mut self, state: ResponseState, error: Option<String>, worked_until: Time) {
        self.emit(Event::ResponseEnded { state, error, worked_until });
    }

    pub(super) fn set_activity(&mut self, activity: Option<String>) {
        if self.thread.activity != activity {
            self.emit(Event::ActivityChanged(activity));
        }
    }
}
