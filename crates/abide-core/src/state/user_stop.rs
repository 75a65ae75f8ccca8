//! The user's stop, for as long as it is in force.
use serde::{Deserialize, Serialize};

use crate::stored::{SECOND_MS, StopScope, Time, Timer, is_default};

/// How long an agent has to obey a stop before it is ended.
const DEADLINE_MS: u64 = 5 * SECOND_MS;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct UserStop {
    /// How much the user has stopped. It stays set until the user next acts.
    #[serde(skip_serializing_if = "is_default")]
    pub scope: Option<StopScope>,
    /// This runs while the agent has yet to obey the stop.
    #[serde(skip_serializing_if = "is_default")]
    pub deadline: Option<Timer>,
}

impl UserStop {
    pub fn is_in_force(&self) -> bool {
        self.scope.is_some()
    }

    pub fn covers_thread(&self) -> bool {
        self.scope == Some(StopScope::Thread)
    }

    /// Whether the agent has yet to obey the stop.
    pub fn is_under_way(&self) -> bool {
        self.deadline.is_some()
    }

    /// A stop of the turn never narrows an earlier stop of the whole thread.
    pub fn record(&mut self, scope: StopScope) {
        if !self.covers_thread() {
            self.scope = Some(scope);
        }
    }

    pub fn set_deadline(&mut self, now: Time) {
        self.deadline = Some(Timer::after(now, DEADLINE_MS));
    }
}
