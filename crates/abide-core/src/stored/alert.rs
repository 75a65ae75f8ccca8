//! What is worth telling a user who is away.
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Id;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alert {
    /// This response has completed.
    Finished(Id),
    /// This response has failed.
    Failed(Id),
    /// The request with this id is open, on the thread or on one of its children.
    Asked(String),
    /// The thread is paused, and this text says why.
    Paused(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    Finished,
    Failed,
    NeedsUser,
}

impl Alert {
    pub fn kind(&self) -> AlertKind {
        match self {
            Alert::Finished(_) => AlertKind::Finished,
            Alert::Failed(_) => AlertKind::Failed,
            Alert::Asked(_) | Alert::Paused(_) => AlertKind::NeedsUser,
        }
    }
}
