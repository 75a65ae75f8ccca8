//! The results that delegated subagents owe their parent.
use serde::{Deserialize, Serialize};

use super::{Excerpt, Id, SubagentState, Time};

/// How one run of a child ended, kept until the parent's agent is sure to have saved it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    pub id: Id,
    pub at: Time,
    pub report: ChildReport,
    /// The number of the run, counted from 1.
    pub run: usize,
    pub way: ResultRoute,
    /// Whether the transcript has its item.
    pub shown: bool,
    /// Whether it went to an agent that died, and may have saved it.
    pub possibly_seen: bool,
}

impl RunResult {
    pub(crate) fn is_returned_to(&self, call: &str) -> bool {
        matches!(&self.way, ResultRoute::Returned { call: returned_to, .. } if returned_to == call)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChildReport {
    pub child: String,
    pub name: String,
    pub state: SubagentState,
    pub text: Excerpt,
}

/// How far a result has got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResultRoute {
    /// No agent has it.
    Kept,
    /// It is a part of this input.
    Written(Id),
    /// It is in the reply to this call. `seen` is set once the agent has shown that reply.
    Returned { call: String, seen: bool },
}
