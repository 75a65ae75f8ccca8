//! Work that was interrupted, and why it is not going on yet.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Time, Timer, is_default};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Interruption {
    ServerRestart,
    AgentRestart,
    /// Sleep, a lost network or an overloaded API.
    Outage,
    UsageLimit,
    Error,
}

impl Interruption {
    pub fn is_restart(self) -> bool {
        matches!(self, Interruption::ServerRestart | Interruption::AgentRestart)
    }
}

/// The transcript's record of one continuation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub cause: Interruption,
    /// Whether the turn had ended, and only background work was cut off.
    #[serde(default, skip_serializing_if = "is_default")]
    pub background: bool,
    /// Whether the agent died while the work waited out another cause.
    #[serde(default, skip_serializing_if = "is_default")]
    pub also_restarted: bool,
    /// How the agent exited and its last words on stderr, or the error.
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: Option<String>,
}

impl Note {
    pub fn follows_restart(&self) -> bool {
        self.cause.is_restart() || self.also_restarted
    }

    pub fn text(&self) -> String {
        let what = if self.background { "Asked to restart background work" } else { "Continued" };
        let why = match self.cause {
            Interruption::ServerRestart => "server restart",
            Interruption::AgentRestart => "agent restart",
            Interruption::Outage => "the model was out of reach",
            Interruption::UsageLimit => "a usage limit",
            Interruption::Error => "an error",
        };
        format!("{what} after {why}{}", if self.also_restarted { ", and a restart" } else { "" })
    }
}

/// Work that is to be taken up again. It lasts until the agent shows that it has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Continuation {
    pub note: Note,
    /// When the work was last known to go on.
    pub cut_at: Time,
    /// When the latest attempt was found to have failed.
    pub found_at: Time,
    /// No agent had been given the message, so there is nothing to note or to ask the user about.
    pub unbegun: bool,
    /// The user asked for it.
    pub ordered: bool,
    /// An attempt is counted and under way.
    pub attempted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempts {
    /// Restarts with no finished item between them.
    pub in_a_row: u32,
    /// Restarts since the user last spoke.
    pub total: u32,
    /// When the current outage began, and how often it has been tried since.
    pub outage: Option<(Time, u32)>,
    /// The user asked to wait out a usage limit.
    pub waits_out_limit: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pause {
    pub reason: PauseReason,
    pub text: String,
    pub resets_at: Option<Time>,
    /// Set if it continues by itself.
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
}

impl PauseReason {
    /// Whether going on is a choice of its own, which a new message does not make.
    pub(crate) fn needs_explicit_continue(self) -> bool {
        matches!(self, PauseReason::HistoryLost | PauseReason::OtherProvider)
    }
}
