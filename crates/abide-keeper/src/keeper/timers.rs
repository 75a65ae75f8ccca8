//! The keeper's timers. They count time awake, and each runs only while its condition holds.

use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq)]
pub enum Timer {
    /// The agent's stdout is not read while this runs, so that a burst of lines gathers in the pipe.
    GatherOutput,
    Heartbeat,
    ScanCommands,
    ReviveHost,
    /// No host has come for too long, so the agent is ended.
    Abandon,
    CheckDeadline,
    SyncLog,
    RetryLog,
    /// The keeper looks again whether the agent's process group is gone.
    CheckGroup,
    /// The agent has had its time to end gently.
    Kill,
}

struct RunningTimer {
    timer: Timer,
    due: Instant,
}

#[derive(Default)]
pub struct Timers {
    running: Vec<RunningTimer>,
}

impl Timers {
    /// Starts `timer` if `condition` holds and it is not running yet. Cancels it if `condition` does not hold.
    pub fn run_while(&mut self, timer: Timer, condition: bool, after_ms: u64) {
        if !condition {
            self.cancel(timer);
        } else if !self.is_running(timer) {
            let due = Instant::now() + Duration::from_millis(after_ms);
            self.running.push(RunningTimer { timer, due });
        }
    }

    pub fn cancel(&mut self, timer: Timer) {
        self.running.retain(|running| running.timer != timer);
    }

    pub fn is_running(&self, timer: Timer) -> bool {
        self.running.iter().any(|running| running.timer == timer)
    }

    pub fn time_until_next(&self) -> Option<Duration> {
        let next_due = self.running.iter().map(|running| running.due).min()?;
        Some(next_due.saturating_duration_since(Instant::now()))
    }

    pub fn take_due(&mut self) -> Option<Timer> {
        let now = Instant::now();
        let index = self.running.iter().position(|running| running.due <= now)?;
        Some(self.running.remove(index).timer)
    }
}
