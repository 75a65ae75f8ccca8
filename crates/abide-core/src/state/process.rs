//! The agent process, as far as a thread knows it.
use serde::{Deserialize, Serialize};

use crate::stored::{Ending, Id, Mode, Time, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub id: Id,
    pub launched_at: Time,
    /// This is set once its keeper has said that it runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub started: Option<Started>,
    /// Whether its handshake is done.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ready: bool,
    /// Whether it has to be replaced before the next message.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outdated: bool,
    /// Whether the thread has been handed to another agent since it was launched.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_of_former_agent: bool,
    /// The mode that it last reported to be in force, which may not be the one that the user chose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub running_mode: Option<Mode>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ending: Option<Ending>,
    /// How many of its lines could not be read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub garbled: u32,
}

impl Process {
    pub(crate) fn launched(id: Id, launched_at: Time) -> Self {
        Self {
            id,
            launched_at,
            started: None,
            ready: false,
            outdated: false,
            is_of_former_agent: false,
            running_mode: None,
            ending: None,
            garbled: 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Started {
    pub at: Time,
    pub pid: u32,
    /// This tells the process from a later one with the same pid.
    pub birth: String,
}
