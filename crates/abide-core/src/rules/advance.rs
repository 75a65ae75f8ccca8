//! What happens next. Everything that abide does by itself is decided here, from state and time alone,
//! so a host that has just started decides exactly what the old one would have.

use super::Step;
use crate::model::{Ending, MINUTE_MS, Time, Timer};
use crate::thread::DOUBT_MS;
use crate::{Event, Policy, Thread};

/// An agent with nothing to do is ended after this long, to free its memory.
const IDLE_MS: u64 = 15 * MINUTE_MS;
const HANDSHAKE_MS: u64 = MINUTE_MS;

impl Thread {
    /// How long until [`Input::Advance`](crate::Input::Advance) has something to do without any other input.
    pub fn wake_in_ms(&self, now: Time) -> Option<u64> {
        let timers = [
            self.falter_timer(),
            self.winding_down.filter(|_| !self.is_ending()),
            self.handshake_timer(),
            self.idle_timer(),
            self.pause.as_ref().and_then(|pause| pause.timer).filter(|_| !self.held),
            self.back_off_timer(),
            self.gather_timer(),
        ];
        timers.into_iter().flatten().map(|timer| timer.left_ms(now)).min()
    }

    pub(super) fn falter_timer(&self) -> Option<Timer> {
        let (at, _) = self.turn.as_ref()?.faltered.as_ref().filter(|_| !self.is_ending())?;
        Some(Timer::after(*at, DOUBT_MS + 1))
    }

    fn handshake_timer(&self) -> Option<Timer> {
        let process = self.process.as_ref().filter(|process| !process.ready && process.ending.is_none())?;
        // From the last event, not from the start: the handshake may have been waiting for a host.
        process.started.as_ref().map(|_| Timer::after(self.updated_at, HANDSHAKE_MS))
    }

    fn idle_timer(&self) -> Option<Timer> {
        let process = self.process.as_ref().filter(|_| self.is_listening() && !self.agent_is_needed())?;
        if process.outdated || self.archived {
            return Some(Timer::after(self.updated_at, 0));
        }
        // Only a running agent fires its wake-ups.
        let has_none_of_its_own = self.wake_ups.iter().all(|wake_up| wake_up.is_foreign);
        has_none_of_its_own.then(|| Timer::after(self.updated_at, IDLE_MS))
    }
}

impl Step<'_> {
    pub(super) fn advance(&mut self, policy: Policy) {
        self.believe_failure_by(self.now);
        self.wind_down();
        if self.is_due(self.thread.handshake_timer()) {
            self.end_agent(Ending::Silent);
        }
        self.send_answers();
        self.close_results();
        if self.thread.process.as_ref().is_some_and(|process| process.outdated) {
            self.retire_if_idle();
        }
        if !self.thread.held && self.thread.winding_down.is_none() {
            self.resume(policy);
            if self.thread.pause.is_none() {
                self.take_up_queue();
                self.snapshot_if_due();
                self.deliver();
            }
        }
        self.retire_if_idle();
    }

    pub(super) fn is_due(&self, timer: Option<Timer>) -> bool {
        timer.is_some_and(|timer| timer.is_due(self.now))
    }

    fn retire_if_idle(&mut self) {
        if self.is_due(self.thread.idle_timer()) {
            self.end_agent(Ending::Retired);
        }
    }

    /// Gets the open response's input to an agent, launching one if there is none.
    fn deliver(&mut self) {
        let thread = &*self.thread;
        let is_written = thread.deliveries.iter().any(|delivery| !delivery.steer && !delivery.taken);
        let has_results = thread.turn.is_none() && thread.kept_results().next().is_some();
        let is_owed =
            thread.continuation.as_ref().map_or(!thread.unsent.is_empty() || has_results, |c| c.attempted);
        if thread.open_response().is_none() || is_written || !is_owed {
            return;
        }
        if thread.process.is_none() && thread.trust_request().is_none() {
            self.emit(Event::LaunchBegan);
        } else if thread.is_listening() && !thread.is_taking_snapshot() {
            self.write_input();
        }
    }
}
