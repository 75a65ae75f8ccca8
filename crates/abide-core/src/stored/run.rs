//! One stretch of a subagent's work, and the outages within it.
use serde::{Deserialize, Serialize};

use super::{Excerpt, Time, is_default};

/// An outage that still lasts has this for its end.
const NEVER: Time = Time(i64::MAX);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The agent's name for this run.
    pub key: String,
    pub started_at: Time,
    pub stopped_at: Option<Time>,
    /// The start and the end of each stretch within it in which no work could be done.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outages: Vec<(Time, Time)>,
    /// What a delegated run ended in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub result: Option<Excerpt>,
    /// Whether the result has reached the parent's model.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delivered: bool,
}

impl Run {
    pub(crate) fn new(key: String, started_at: Time) -> Self {
        Self { key, started_at, stopped_at: None, outages: Vec::new(), result: None, delivered: false }
    }

    /// When the outage that still lasts began, if there is one. Such an outage is always the last in the list.
    pub(crate) fn in_outage_since(&self) -> Option<Time> {
        let &(began, ended) = self.outages.last()?;
        if ended == NEVER { Some(began) } else { None }
    }

    /// If an outage lasts already, the earlier of the two starts counts.
    pub(crate) fn begin_outage(&mut self, since: Time) {
        match self.outages.last_mut() {
            Some((began, NEVER)) => *began = since.min(*began),
            _ => self.outages.push((since, NEVER)),
        }
    }

    pub(crate) fn end_outage(&mut self, at: Time) {
        if let Some((_, ended)) = self.outages.last_mut()
            && *ended == NEVER
        {
            *ended = at;
        }
    }

    /// Records an outage that is over, ahead of any that still lasts.
    pub(super) fn add_past_outage(&mut self, from: Time, to: Time) {
        let mut index = self.outages.len();
        if self.in_outage_since().is_some() {
            index -= 1;
        }
        self.outages.insert(index, (from, to));
    }
}
