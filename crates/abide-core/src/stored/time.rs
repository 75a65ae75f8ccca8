//! Time as data. The wall clock can step back, so nothing here yields a negative duration.
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub const SECOND_MS: u64 = 1000;
pub const MINUTE_MS: u64 = 60 * SECOND_MS;
pub const HOUR_MS: u64 = 60 * MINUTE_MS;

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Time(pub i64);

impl Time {
    pub fn since(self, earlier: Time) -> u64 {
        self.0.saturating_sub(earlier.0).max(0) as u64
    }

    pub fn plus(self, ms: u64) -> Time {
        Time(self.0.saturating_add_unsigned(ms))
    }

    pub fn minus(self, ms: u64) -> Time {
        Time(self.0.saturating_sub_unsigned(ms))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timer {
    pub set_at: Time,
    pub due_at: Time,
}

impl Timer {
    pub fn after(set_at: Time, ms: u64) -> Self {
        Self { set_at, due_at: set_at.plus(ms) }
    }

    /// A clock that has stepped far back makes the timer due, since it would otherwise wait out the step.
    pub fn left_ms(self, now: Time) -> u64 {
        let is_immediate = self.due_at == self.set_at;
        let has_clock_stepped_back = self.set_at.since(now) > MINUTE_MS;
        if is_immediate || has_clock_stepped_back { 0 } else { self.due_at.since(now) }
    }

    pub fn is_due(self, now: Time) -> bool {
        self.left_ms(now) == 0
    }
}

/// Writes a duration in its two largest units: "4s", "3m 10s", "2h 5m".
pub fn duration_label(ms: u64) -> String {
    let hours = ms / HOUR_MS;
    let minutes = ms / MINUTE_MS % 60;
    let seconds = ms / SECOND_MS % 60;
    if hours > 0 {
        format!("{hours}h {minutes}m")
    } else if minutes > 0 {
        format!("{minutes}m {seconds}s")
    } else {
        format!("{seconds}s")
    }
}
