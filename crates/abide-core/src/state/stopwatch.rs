//! How long a response has worked.
use serde::{Deserialize, Serialize};

use crate::stored::{Time, is_default};

/// Time at work. News of an outage can come late, so the latest stretch stays open to correction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stopwatch {
    /// The total of all the stretches before the latest.
    #[serde(skip_serializing_if = "is_default")]
    earlier_ms: u64,
    #[serde(skip_serializing_if = "is_default")]
    latest: Option<Stretch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Stretch {
    began: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    ended: Option<Time>,
}

impl Stopwatch {
    pub(crate) fn between(from: Time, to: Time) -> Self {
        Self { earlier_ms: 0, latest: Some(Stretch { began: from, ended: Some(to) }) }
    }

    pub(crate) fn stopped_after(ms: u64, at: Time) -> Self {
        Self { earlier_ms: ms, ..Self::between(at, at) }
    }

    pub fn start(&mut self, at: Time) {
        if !self.is_running() {
            self.earlier_ms = self.read(at);
            self.latest = Some(Stretch { began: at, ended: None });
        }
    }

    /// If it has been stopped already, the earlier of the two stops counts.
    pub fn stop(&mut self, at: Time) {
        if let Some(latest) = &mut self.latest {
            let earlier_stop = latest.ended.unwrap_or(at);
            latest.ended = Some(earlier_stop.min(at));
        }
    }

    pub fn leave_out(&mut self, from: Time, to: Time) {
        let Some(latest) = &mut self.latest else { return };
        if latest.ended.is_some_and(|ended| ended <= from) {
            return;
        }
        self.earlier_ms += from.since(latest.began);
        latest.began = to.max(latest.began);
    }

    pub(crate) fn stopped_at(&self) -> Option<Time> {
        self.latest?.ended
    }

    pub fn is_running(&self) -> bool {
        self.latest.is_some_and(|latest| latest.ended.is_none())
    }

    pub fn read(&self, now: Time) -> u64 {
        let latest_ms = match self.latest {
            Some(latest) => latest.ended.unwrap_or(now).since(latest.began),
            None => 0,
        };
        self.earlier_ms + latest_ms
    }
}
