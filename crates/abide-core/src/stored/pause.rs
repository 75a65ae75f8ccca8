//! Why interrupted work is not going on yet.
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Time, Timer};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pause {
    pub reason: PauseReason,
    pub text: String,
    pub resets_at: Option<Time>,
    /// The work continues by itself when this is due. Without it, the work waits for the user.
    pub timer: Option<Timer>,
}

impl Pause {
    pub(crate) fn new(reason: PauseReason, text: impl Into<String>) -> Self {
        Self { reason, text: text.into(), resets_at: None, timer: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PauseReason {
    /// The host was stopped, or was started only to look.
    Held,
    /// The configuration says to ask after a restart.
    Ask,
    TooOld,
    TooManyAttempts,
    HistoryLost,
    /// The conversation was held with one model provider, and the user's configuration names another.
    OtherProvider,
    CannotStart,
    /// A fault in abide has stopped the work.
    InternalError,
    Outage,
    UsageLimit,
    /// The agent has answered its pull request's feedback too often with no word from the user.
    TooManyRounds,
    /// The agent's new commits were refused, or are not pushed unless the user agrees.
    NotPushed,
    /// Its deadline has passed, or its budget or its tokens are used up.
    Limit,
}

impl PauseReason {
    /// Whether going on is a choice of its own, which a new message does not make.
    pub(crate) fn needs_explicit_continue(self) -> bool {
        matches!(self, PauseReason::HistoryLost | PauseReason::OtherProvider)
    }
}
