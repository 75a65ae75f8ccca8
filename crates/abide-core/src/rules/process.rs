//! Launching and ending the agent process.

use super::Step;
use crate::stored::{Ending, EnvironmentRecord, Event, Level, Pause, PauseReason};

/// A launch that takes longer than this was held up, by a full disk or by sleep.
const SLOW_LAUNCH_MS: u64 = 5000;

impl Step<'_> {
    pub(super) fn launching(&mut self, environment: EnvironmentRecord) {
        // This event also records that a pod's checkout is in use. The job that makes the checkout cannot, since
        // it may be called off before it has made anything, or be undone by a power cut after it has.
        let is_checkout_new =
            self.thread.is_launching_in_own_pod_checkout() && !self.thread.moves.has_files_in_pod;
        if self.thread.environment.as_ref() != Some(&environment) || is_checkout_new {
            self.emit(Event::EnvironmentSeen(environment));
        }
        if self.thread.is_trusted_in_advance {
            self.emit(Event::TrustedInAdvance(false));
        }
    }

    pub(super) fn agent_started(&mut self, pid: u32, birth: String) {
        if let Some(process) = &self.thread.process {
            let launch_ms = self.now.since(process.launched_at);
            if launch_ms > SLOW_LAUNCH_MS && self.thread.can_duration_change() {
                self.emit(Event::OutageEnded { ms: launch_ms });
            }
        }
        self.emit(Event::AgentStarted { pid, birth });
    }

    /// No agent ever ran, so none of the time since the launch began counts as work.
    pub(super) fn give_up_launch(&mut self) {
        let launched_at = self.thread.process.as_ref().map_or(self.now, |process| process.launched_at);
        self.emit(Event::AgentGone { last_sign: launched_at.min(self.now) });
    }

    pub(super) fn cannot_launch(&mut self, why: String) {
        self.give_up_launch();
        if self.thread.has_open_response() {
            self.pause(Pause::new(PauseReason::CannotStart, why));
        } else {
            self.suspend_wake_ups(&why);
        }
    }

    /// Trying the same lines again would fail the same way, so the agent is ended and the user is told.
    pub(super) fn adapter_failed(&mut self, why: String) {
        self.end_agent(Ending::AdapterFailed);
        let text = format!(
            "A fault in abide keeps it from following {} ({why}). Please report it. Continuing starts the agent anew.",
            self.thread.agent
        );
        if self.thread.has_open_response() {
            self.pause(Pause::new(PauseReason::InternalError, text));
        } else {
            self.notice(Level::Error, &text);
            self.suspend_wake_ups("abide could not follow it.");
        }
    }

    pub(super) fn start_refused(&mut self, why: String) {
        if !self.thread.is_agent_ending() {
            self.suspend_wake_ups(&why);
            self.fail_response(why, self.now);
            self.end_agent(Ending::Retired);
        }
    }

    pub(super) fn end_agent(&mut self, ending: Ending) {
        if self.thread.process.is_none() || self.thread.is_agent_ending() {
            return;
        }
        self.confirm_turn_failure_if_alive_at(self.now);
        self.emit(Event::AgentEnding(ending));
    }

    /// The time for which the machine slept is left out of every clock.
    pub(super) fn slept(&mut self, ms: u64) {
        self.report_sleep_to_parent(ms);
        if self.thread.can_duration_change() {
            self.emit(Event::OutageEnded { ms });
        }
        for mut subagent in self.thread.work.subagents.clone() {
            subagent.add_past_outage(self.now.minus(ms), self.now);
            self.emit(Event::SubagentChanged(subagent));
        }
    }
}
