//! What a thread passes to its agent at every launch.
use serde::{Deserialize, Serialize};

use super::{Mode, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// `None` leaves the choice to the agent.
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// How hard the model thinks, in the agent's own terms.
    #[serde(skip_serializing_if = "is_default")]
    pub effort: Option<String>,
    /// This is `None` until the agent has said what its user's own settings make it.
    #[serde(skip_serializing_if = "is_default")]
    pub mode: Option<Mode>,
    /// What the user allowed for this thread, in the agent's own terms.
    #[serde(skip_serializing_if = "is_default")]
    pub rules: Vec<String>,
}
