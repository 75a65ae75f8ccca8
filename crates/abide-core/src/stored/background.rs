//! What an agent runs or schedules beside its turns.
use serde::{Deserialize, Serialize};

use super::Time;
use crate::text::headline;

/// A shell or a monitor that the agent runs beside its turns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Background {
    pub id: String,
    pub title: String,
    pub command: String,
    pub started_at: Time,
    /// Whether the user has stopped it.
    pub stopping: bool,
}

/// A prompt that the agent has scheduled for itself. It is kept in the agent's own history, so it outlives
/// the process, and comes back when the session is resumed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WakeUp {
    pub id: String,
    /// When it fires, in the agent's words.
    pub schedule: String,
    pub prompt: String,
    pub first_seen_at: Time,
    /// Whether another conversation saved it in the folder. It is then not this thread's to cancel.
    pub is_foreign: bool,
}

impl WakeUp {
    pub fn title(&self) -> String {
        format!("Wake-up ({}): {}", self.schedule, headline(&self.prompt, 80))
    }
}
