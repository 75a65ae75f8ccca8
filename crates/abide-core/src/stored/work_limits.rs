//! How much a thread may do before it pauses for its user.
use serde::{Deserialize, Serialize};

use super::{Time, is_default};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkLimits {
    #[serde(skip_serializing_if = "is_default")]
    pub deadline: Option<Deadline>,
    #[serde(skip_serializing_if = "is_default")]
    pub budget_usd: Option<Allowance<f64>>,
    #[serde(skip_serializing_if = "is_default")]
    pub tokens: Option<Allowance<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deadline {
    /// How long the work may go on after each of the user's messages.
    pub ms: u64,
    pub at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowance<T> {
    /// What the thread and its children may use in all.
    pub total: T,
    /// What the user chose. A Continue allows as much again.
    pub chosen: T,
}

/// What the limits of all the threads above a child come to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct InheritedLimits {
    #[serde(skip_serializing_if = "is_default")]
    pub deadline: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    pub has_budget: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub has_token_limit: bool,
    /// The text of the pause, once a budget or a token limit is used up.
    #[serde(skip_serializing_if = "is_default")]
    pub used_up: Option<String>,
}
