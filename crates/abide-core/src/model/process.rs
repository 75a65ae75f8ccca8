//! The agent process, as far as a thread knows it.

use serde::{Deserialize, Serialize};

use super::{Id, Mode, Time, headline, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub id: Id,
    pub launched_at: Time,
    /// When its keeper said that it runs, and as what.
    pub started: Option<Started>,
    /// Whether its handshake is done.
    pub ready: bool,
    /// Whether it has to be replaced before the next message.
    pub outdated: bool,
    /// The mode that it last reported while it was outdated, which may not be the one that the user chose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub running_mode: Option<Mode>,
    pub ending: Option<Ending>,
    /// How many of its lines could not be read.
    pub garbled: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Started {
    pub at: Time,
    pub pid: u32,
    /// Tells the process from a later one with the same pid.
    pub birth: String,
}

/// Why an agent is being ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It had no work in hand and was not needed.
    Retired,
    /// It did not obey the user's stop in time.
    Stop,
    /// It did not answer its handshake in time.
    Silent,
    /// The host was stopped, or stayed away.
    Shutdown,
    /// Its keeper could not go on.
    Keeper,
    DiskFull,
    /// Its adapter has failed, so nothing more that it says can be read.
    AdapterFailed,
}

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
