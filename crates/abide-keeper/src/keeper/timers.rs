//! The keeper's timers. They count time awake, and each runs only while its condition holds.

use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq)]
pub enum Timer {
    Gather,
    Heartbeat,
    Survey,
    Revive,
    Abandon,
    Sync,
    RetryLog,
    Reap,
    Kill,
}

#[derive(Default)]
pub struct Timers(Vec<(Timer, Instant)>);

impl Timers {
    /// Starts `timer` if it is `wanted` and not running, and cancels it if it is not wanted.
    pub fn keep(&mut self, timer: Timer, wanted: bool, after_ms: u64) {
        match (self.0.iter().position(|(running, _)| *running == timer), wanted) {
            (None, true) => self.0.push((timer, Instant::now() + Duration::from_millis(after_ms))),
            (Some(index), false) => drop(self.0.remove(index)),
            _ => {}
        }
    }

    pub fn is_running(&self, timer: Timer) -> bool {
        self.0.iter().any(|(running, _)| *running == timer)
    }

    pub fn until_next(&self) -> Option<Duration> {
        self.0.iter().map(|(_, due)| *due).min().map(|due| due.saturating_duration_since(Instant::now()))
    }

    pub fn take_due(&mut self) -> Option<Timer> {
        let now = Instant::now();
        let index = self.0.iter().position(|(_, due)| *due <= now)?;
        Some(self.0.remove(index).0)
    }
}
