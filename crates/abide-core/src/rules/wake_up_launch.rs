//! Only a running agent fires its wake-ups. So a thread that has some is given a new agent after any death,
//! though it has nothing to say to it.

use super::Step;
use crate::input::Policy;
use crate::state::{Process, Thread};
use crate::stored::{Ending, Event, Level, MINUTE_MS, SECOND_MS, Time, Timer, WakeUpLaunch};

/// This many agents in a row may die young before the user is asked.
const MAX_TRIES: u32 = 6;
/// The wait from one launch to the next starts here, and doubles.
const FIRST_WAIT_MS: u64 = 5 * SECOND_MS;
/// An agent that has run for this long did not die young.
const LASTING_MS: u64 = 10 * MINUTE_MS;

impl Thread {
    /// When to launch an agent for the wake-ups. Other work launches one by its own rules, or keeps it from that.
    pub(super) fn wake_up_launch_timer(&self) -> Option<Timer> {
        let Some(WakeUpLaunch::Planned { timer, .. }) = self.wake_up_launch else { return None };
        let is_blocked = self.held || self.archived || self.recovery.pause.is_some();
        let has_other_work = self.has_open_response() || self.has_work_waiting();
        if self.awaits_agent_for_wake_ups() && !is_blocked && !has_other_work { Some(timer) } else { None }
    }

    pub(super) fn are_wake_ups_suspended(&self) -> bool {
        self.wake_up_launch == Some(WakeUpLaunch::Suspended)
    }
}

impl Step<'_> {
    /// `process` is the agent that has just died.
    pub(super) fn plan_wake_up_launch(&mut self, process: &Process, last_sign: Time, died_with_host: bool) {
        if !self.thread.has_own_wake_ups() || self.thread.are_wake_ups_suspended() {
            return;
        }
        let was_retired = process.ending == Some(Ending::Retired);
        let was_not_its_fault = was_retired || process.ending == Some(Ending::Shutdown) || died_with_host;
        let has_lasted = last_sign.since(process.launched_at) >= LASTING_MS;
        let was_sound = process.ready && (was_not_its_fault || has_lasted);
        let needs_policy = !was_retired;
        let launch = match self.thread.wake_up_launch {
            Some(WakeUpLaunch::Planned { timer, tries, .. }) if !was_sound => {
                WakeUpLaunch::Planned { timer, tries, needs_policy }
            }
            _ => WakeUpLaunch::Planned { timer: Timer::after(self.now, 0), tries: 0, needs_policy },
        };
        self.emit(Event::WakeUpLaunchChanged(launch));
    }

    pub(super) fn launch_for_wake_ups(&mut self, policy: Policy) {
        let Some(WakeUpLaunch::Planned { tries, needs_policy, .. }) = self.thread.wake_up_launch else {
            return;
        };
        if !self.is_due(self.thread.wake_up_launch_timer()) {
            return;
        }
        if needs_policy && !policy.continue_after_restart {
            self.suspend_wake_ups("The configuration says to ask after a restart.");
        } else if tries >= MAX_TRIES {
            self.suspend_wake_ups(&format!("It was started {MAX_TRIES} times in a row, and died each time."));
        } else {
            // The next try is planned now, so that there is a wait before it however this one ends.
            let timer = Timer::after(self.now, FIRST_WAIT_MS << tries);
            self.emit(Event::WakeUpLaunchChanged(WakeUpLaunch::Planned {
                timer,
                tries: tries + 1,
                needs_policy,
            }));
            self.emit(Event::LaunchBegan);
        }
    }

    /// Tells the user why no agent runs for the wake-ups, and waits for them.
    pub(super) fn suspend_wake_ups(&mut self, why: &str) {
        if !self.thread.has_own_wake_ups() || self.thread.are_wake_ups_suspended() {
            return;
        }
        self.emit(Event::WakeUpLaunchChanged(WakeUpLaunch::Suspended));
        let text = format!(
            "No wake-up fires until you continue this thread or send a message, since abide is not running {}. {why}",
            self.thread.agent
        );
        self.notice(Level::Warning, &text);
    }

    /// Two processes must never hold one session, and nothing says when the agent's own terminal has let go of it.
    pub(super) fn hand_over_wake_ups(&mut self) {
        if !self.thread.has_own_wake_ups() {
            return;
        }
        self.suspend_wake_ups("Its own terminal has the conversation, and fires them while it is open.");
        // One that is past its time later on may have fired there, and must not be called missed.
        let mut wake_ups = self.thread.wake_ups.clone();
        for wake_up in &mut wake_ups {
            wake_up.due_at = None;
        }
        self.emit(Event::WakeUpsChanged(wake_ups));
    }

    /// Returns whether there were wake-ups without an agent.
    pub(super) fn resume_wake_ups_for_user(&mut self) -> bool {
        if self.thread.process.is_some() || !self.thread.has_own_wake_ups() {
            return false;
        }
        let launch =
            WakeUpLaunch::Planned { timer: Timer::after(self.now, 0), tries: 0, needs_policy: false };
        self.emit(Event::WakeUpLaunchChanged(launch));
        true
    }
}
