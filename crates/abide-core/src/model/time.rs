//! Time as data. The wall clock can step back, so nothing here yields a negative duration.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::is_default;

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

    /// A clock that has stepped far back rings the timer, which would otherwise wait out the step.
    pub fn left_ms(self, now: Time) -> u64 {
        if self.set_at.since(now) > MINUTE_MS { 0 } else { self.due_at.since(now) }
    }

    pub fn is_due(self, now: Time) -> bool {
        self.left_ms(now) == 0
    }
}

/// Time at work. News of an outage can come late, so the latest stretch stays open to correction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stopwatch {
    #[serde(skip_serializing_if = "is_default")]
    earlier_ms: u64,
    /// When the latest stretch began, and when it ended, if it has.
    latest: Option<(Time, Option<Time>)>,
}

impl Stopwatch {
    pub(crate) fn between(from: Time, to: Time) -> Self {
        Self { earlier_ms: 0, latest: Some((from, Some(to))) }
    }

    pub fn start(&mut self, at: Time) {
        if !self.is_running() {
            *self = Self { earlier_ms: self.read(at), latest: Some((at, None)) };
        }
    }

    /// The earliest stop counts.
    pub fn stop(&mut self, at: Time) {
        self.latest = self.latest.map(|(from, to)| (from, Some(to.map_or(at, |to| to.min(at)))));
    }

    pub fn leave_out(&mut self, from: Time, to: Time) {
        if let Some((began, ended)) = self.latest.filter(|(_, ended)| ended.is_none_or(|ended| ended > from))
        {
            *self = Self {
                earlier_ms: self.earlier_ms + from.since(began),
                latest: Some((to.max(began), ended)),
            };
        }
    }

    pub(crate) fn stopped_at(&self) -> Option<Time> {
        self.latest?.1
    }

    pub fn is_running(&self) -> bool {
        matches!(self.latest, Some((_, None)))
    }

    pub fn read(&self, now: Time) -> u64 {
        self.earlier_ms + self.latest.map_or(0, |(from, to)| to.unwrap_or(now).since(from))
    }
}

/// A duration in its two largest units: "4s", "3m 10s", "2h 5m".
pub fn duration_label(ms: u64) -> String {
    match (ms / HOUR_MS, ms / MINUTE_MS % 60, ms / SECOND_MS % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m {seconds}s"),
        (hours, minutes, _) => format!("{hours}h {minutes}m"),
    }
}
