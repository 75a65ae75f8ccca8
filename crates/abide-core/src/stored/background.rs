//! What an agent runs or schedules beside its turns.
use serde::{Deserialize, Serialize};

use super::{Time, Timer, is_default};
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

/// A prompt that the agent has scheduled for itself. Most are kept in the agent's own history, so they outlive
/// the process, and come back when the session is resumed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WakeUp {
    pub id: String,
    /// When it fires, in the agent's words.
    pub schedule: String,
    pub prompt: String,
    pub first_seen_at: Time,
    /// Whether another conversation saved it in the folder. It is then not this thread's to cancel.
    pub is_foreign: bool,
    /// When it fires next, if the agent has said.
    #[serde(default, skip_serializing_if = "is_default")]
    pub due_at: Option<Time>,
    /// Whether it is only in the agent's memory, so that a resumed session does not have it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dies_with_agent: bool,
}

impl WakeUp {
    pub fn title(&self) -> String {
        format!("Wake-up ({}): {}", self.schedule, headline(&self.prompt, 80))
    }
}

/// Whether an agent is started for a thread's wake-ups while it has none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WakeUpLaunch {
    Planned {
        timer: Timer,
        /// How many agents in a row were launched for them, and did not last.
        tries: u32,
        /// It is set after a crash or a restart, since the configuration may say to ask then.
        needs_policy: bool,
    },
    /// None is started until the user continues the thread or sends a message.
    Suspended,
}
