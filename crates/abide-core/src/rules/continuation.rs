//! When interrupted work goes on by itself, and when it waits for the user.

use super::Step;
use crate::model::{
    Continuation, HOUR_MS, Interruption, Level, MINUTE_MS, Note, Pause, PauseReason, ResponseState,
    SECOND_MS, Time, Timer,
};
use crate::{Event, Input, Policy, Refusal, Thread, ThreadMessage};

const MAX_IN_A_ROW: u32 = 3;
const MAX_IN_A_RESPONSE: u32 = 10;
const MAX_AGE_MS: u64 = 24 * HOUR_MS;
const MAX_OUTAGE_MS: u64 = HOUR_MS;
/// How often a usage limit with no known reset time is tried.
const LIMIT_RETRY_MS: u64 = 15 * MINUTE_MS;

impl Thread {
    /// The continuation that nothing but time or a rule keeps from being attempted.
    fn ripe_continuation(&self) -> Option<&Continuation> {
        let is_blocked = self.held
            || self.pause.is_some()
            || self.winding_down.is_some()
            || self.open_requests().any(|request| request.key.is_none());
        self.continuation.as_ref().filter(|continuation| !continuation.attempted && !is_blocked)
    }

    pub(super) fn back_off_timer(&self) -> Option<Timer> {
        let continuation = self.ripe_continuation()?;
        let tries = if continuation.note.cause.is_restart() { self.attempts.in_a_row } else { 0 };
        Some(Timer::after(continuation.found_at, u64::from(tries) * SECOND_MS))
    }
}

impl Step<'_> {
    /// Lifts a pause whose time has come, and attempts the continuation that is due.
    pub(super) fn resume(&mut self, policy: Policy) {
        match self.thread.pause.clone() {
            Some(pause) if self.is_due(pause.timer) => self.emit(Event::Unpaused),
            Some(pause @ Pause { reason: PauseReason::UsageLimit, timer: None, .. })
                if policy.continue_after_limit || self.thread.attempts.waits_out_limit =>
            {
                self.schedule(pause);
            }
            _ => {}
        }
        let Some(continuation) = self.thread.ripe_continuation().cloned() else { return };
        let is_open = self.thread.open_response().is_some();
        if let Some(pause) = self.objection(&continuation, policy) {
            self.pause(pause);
        } else if self.is_due(self.thread.back_off_timer()) {
            self.emit(Event::ContinuationAttempted);
            if !is_open {
                self.emit(Event::ResponseBegan { prompt: None });
            }
        }
    }

    /// Once the user has stopped all the background work that was cut off, there is nothing to ask for.
    pub(super) fn drop_pointless_continuation(&mut self) {
        if self.thread.continuation.is_some()
            && self.thread.open_response().is_none()
            && !self.is_background_cut_off()
        {
            self.emit(Event::ContinuationDropped);
        }
    }

    /// Why work that a restart cut off is not continued by itself.
    fn objection(&self, continuation: &Continuation, policy: Policy) -> Option<Pause> {
        let attempts = self.thread.attempts;
        let with_cause = |text: String| {
            let cause = continuation.note.detail.as_deref().unwrap_or("The server went down each time.");
            Some(Pause::new(PauseReason::TooManyAttempts, format!("{text} {cause}")))
        };
        // A usage limit may well take days to reset.
        let may_age = continuation.note.cause != Interruption::UsageLimit;
        if !continuation.note.follows_restart() {
            None
        } else if attempts.in_a_row >= MAX_IN_A_ROW {
            with_cause(format!("The agent was tried {MAX_IN_A_ROW} times in a row, and finished nothing."))
        } else if attempts.total >= MAX_IN_A_RESPONSE {
            with_cause(format!("The agent was restarted {MAX_IN_A_RESPONSE} times for this message."))
        } else if continuation.ordered {
            None
        } else if may_age && self.now.since(continuation.cut_at) > MAX_AGE_MS {
            Some(Pause::new(PauseReason::TooOld, "The work was cut off more than 24 hours ago."))
        } else if !policy.continue_after_restart && !continuation.unbegun {
            Some(Pause::new(
                PauseReason::Ask,
                "The work was cut off by a restart, and the configuration says to ask.",
            ))
        } else {
            None
        }
    }

    pub(super) fn pause(&mut self, pause: Pause) {
        self.emit(Event::Paused { pause, worked_until: self.now });
    }

    pub(super) fn wait_out_outage(&mut self, error: String, failed_at: Time) {
        let (began_at, tries) = self.thread.attempts.outage.unwrap_or((failed_at, 0));
        if failed_at.since(began_at) >= MAX_OUTAGE_MS {
            return self.fail(error, failed_at);
        }
        let wait_ms = ((5 * SECOND_MS) << tries.min(6)).min(5 * MINUTE_MS);
        let pause =
            Pause { timer: Some(Timer::after(failed_at, wait_ms)), ..Pause::new(PauseReason::Outage, error) };
        self.pause_after_failure(Interruption::Outage, pause, failed_at);
    }

    pub(super) fn wait_out_limit(&mut self, error: String, resets_at: Option<Time>, failed_at: Time) {
        // A reset time that has passed did not hold, and would have the thread try without a break.
        let resets_at = resets_at.filter(|&resets_at| resets_at > failed_at);
        let pause = Pause { resets_at, ..Pause::new(PauseReason::UsageLimit, error) };
        self.pause_after_failure(Interruption::UsageLimit, pause, failed_at);
    }

    fn pause_after_failure(&mut self, cause: Interruption, pause: Pause, failed_at: Time) {
        self.notice(Level::Error, &pause.text);
        self.continue_after(cause, Some(pause.text.clone()), failed_at);
        self.emit(Event::Paused { pause, worked_until: failed_at });
    }

    fn continue_after(&mut self, cause: Interruption, detail: Option<String>, cut_at: Time) {
        let note = Note { cause, background: false, also_restarted: false, detail };
        let (found_at, unbegun, ordered, attempted) = (self.now, false, false, false);
        self.emit(Event::ContinuationDue(Continuation {
            note,
            cut_at,
            found_at,
            unbegun,
            ordered,
            attempted,
        }));
    }

    fn schedule(&mut self, pause: Pause) {
        let due_at = pause.resets_at.unwrap_or(self.now.plus(LIMIT_RETRY_MS));
        self.pause(Pause { timer: Some(Timer { set_at: self.now, due_at }), ..pause });
    }

    /// The user's Continue.
    pub(super) fn continue_on_order(&mut self) -> Result<(), Refusal> {
        let thread = &*self.thread;
        let (pause, has_failed) = (thread.pause.clone(), thread.has_failed());
        let is_waiting =
            thread.has_work_waiting() || !thread.queue.is_empty() || thread.kept_results().next().is_some();
        self.prod_children(&Input::ThreadMessage(ThreadMessage::Continue));
        if pause.is_none() && !has_failed && !is_waiting {
            return if self.out.thread_messages.is_empty() {
                Err(Refusal::NothingToContinue)
            } else {
                Ok(())
            };
        }
        if has_failed && self.thread.continuation.is_none() {
            let error = self.thread.response.as_ref().and_then(|response| response.error.clone());
            self.emit(Event::ResponseReopened);
            self.continue_after(Interruption::Error, error, self.now);
        }
        self.emit(Event::ContinuationOrdered);
        self.user_acted();
        // The user may have trusted the folder in a configuration file since.
        self.withdraw_trust_request();
        match self.thread.pause.clone() {
            // The first Continue waits for the reset. A second tries at once.
            Some(pause @ Pause { timer: None, resets_at: Some(at), .. }) if at > self.now => {
                self.schedule(pause)
            }
            Some(Pause { reason, .. }) => {
                if reason == PauseReason::HistoryLost {
                    self.emit(Event::SessionDropped { recap: true });
                }
                if reason == PauseReason::OtherProvider
                    && let Some(provider) = self.thread.proposed_provider.clone()
                {
                    self.emit(Event::ProviderAccepted(provider));
                }
                self.emit(Event::Unpaused);
            }
            None => {}
        }
        Ok(())
    }

    /// A new message takes the place of work that waits for the user's word, unless that work's own
    /// message never reached the model. Work that goes on by itself keeps its place ahead of the queue.
    pub(super) fn give_way_to_message(&mut self) {
        let Some(pause) = self.thread.pause.clone() else { return };
        if pause.timer.is_some() || pause.reason.needs_explicit_continue() {
            return;
        }
        if self.thread.open_response().is_none() {
            self.emit(Event::ContinuationDropped);
        } else if self.thread.unsent.is_empty() {
            self.notice(
                Level::Warning,
                &format!("Not continued, since a new message came first. {}", pause.text),
            );
            self.end_response(ResponseState::Stopped, None, self.now);
        } else {
            self.emit(Event::ContinuationOrdered);
        }
        self.emit(Event::Unpaused);
    }

    /// Looking never resumes work.
    pub(super) fn hold(&mut self) {
        let thread = &*self.thread;
        if thread.process.is_none() && thread.has_work_waiting() && !thread.held {
            self.emit(Event::Held);
        }
    }

    pub(super) fn release(&mut self) {
        self.prod_children(&Input::Release);
        if self.thread.held {
            self.emit(Event::Released);
        }
        // Whoever releases it may have brought the environment that was missing.
        if self.thread.pause.as_ref().is_some_and(|pause| pause.reason == PauseReason::CannotStart) {
            self.emit(Event::Unpaused);
        }
    }
}
