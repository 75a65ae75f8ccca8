//! The agent's session: where the conversation is held, and what happens when it cannot be resumed there.

use super::Step;
use crate::stored::{Ending, Event, Pause, PauseReason};

impl Step<'_> {
    pub(super) fn session_seen(&mut self, session: String) {
        if self.thread.session.as_ref() != Some(&session) && !self.thread.is_agent_retired() {
            self.emit(Event::SessionSeen(session));
        }
    }

    /// A model never starts blank unannounced.
    pub(super) fn session_missing(&mut self) {
        self.end_agent(Ending::Retired);
        if !self.thread.recovery.has_history {
            self.emit(Event::SessionDropped { recap: false });
        } else if self.thread.has_open_response() {
            let text = format!(
                "{} no longer has this conversation's history. Continuing starts it on a recap of the transcript.",
                self.thread.agent
            );
            self.pause(Pause::new(PauseReason::HistoryLost, text));
        } else {
            self.suspend_wake_ups("It no longer has this conversation's history.");
        }
    }

    /// The history may well be whole, so the first failure only fails the response. If the user continues and
    /// it fails again, they are offered the recap, which is the only way past a history that is damaged.
    pub(super) fn session_unreadable(&mut self, why: &str) {
        if !self.thread.recovery.has_history {
            return self.session_missing();
        }
        let failure = format!("{} could not load this conversation", self.thread.agent);
        let continuation = self.thread.recovery.continuation.as_ref();
        let last_error = continuation.and_then(|continuation| continuation.note.detail.as_ref());
        let has_failed_before = last_error.is_some_and(|error| error.starts_with(&failure));
        if has_failed_before && self.thread.has_open_response() {
            self.end_agent(Ending::Retired);
            let text = format!("{failure} again ({why}). Continuing starts it on a recap of the transcript.");
            self.pause(Pause::new(PauseReason::HistoryLost, text));
        } else {
            self.start_refused(format!("{failure}: {why}"));
        }
    }

    /// An agent that resumes nothing gets the recap each time, with no need to ask.
    pub(super) fn cannot_resume(&mut self) {
        let has_history = self.thread.recovery.has_history;
        if has_history {
            let text = format!("{} cannot resume a session, and goes on from a recap", self.thread.agent);
            self.add_divider(text);
        }
        self.emit(Event::SessionDropped { recap: has_history });
    }

    pub(super) fn provider_seen(&mut self, provider: String) {
        if self.thread.provider.as_ref() != Some(&provider) && !self.thread.is_agent_retired() {
            self.emit(Event::ProviderAccepted(provider));
        }
    }

    /// Either provider could be the wrong place for this conversation, so neither gets it unasked.
    pub(super) fn other_provider_seen(&mut self, held_with: &str, configured: String) {
        self.end_agent(Ending::Retired);
        if !self.thread.has_open_response() {
            return;
        }
        let text = format!(
            "This conversation was held with the model provider `{held_with}`, and {}'s configuration names \
             `{configured}`. Nothing has been sent. Continuing sends all of it to `{configured}`. To stay with \
             `{held_with}`, make that the configured provider first.",
            self.thread.agent
        );
        self.emit(Event::ProviderProposed(configured));
        self.pause(Pause::new(PauseReason::OtherProvider, text));
    }
}
