//! Delegated subagents: child threads, how each stands, and the results that they owe their parent.

use serde::{Deserialize, Serialize};

use super::{
    EnvironmentRecord, Excerpt, Id, Pause, Settings, SubagentState, Time, Worktree, is_default, quote,
};
use crate::Past;

pub const MAX_DEPTH: u32 = 3;
/// Under one root thread, at any depth.
pub const MAX_CHILDREN_AT_WORK: u32 = 16;
/// Of all the results that a model is given together. Agents cut a longer tool output short themselves.
pub(crate) const RESULT_CHARS: usize = 16_000;
const LEAST_RESULT_CHARS: usize = 1000;
const MARK: &str = "report-";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parent {
    pub id: String,
    /// 1 for a child of a thread that the user started.
    pub depth: u32,
    /// Whether the child's agent cannot be held to a mode, and so may work only for a parent in `full`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_loose: bool,
}

/// What a model asks of abide through its tools.
#[derive(Clone, Debug, PartialEq)]
pub struct DelegationCall {
    /// The agent process that asks.
    pub process: Id,
    /// Unique to this call, and the same when it is resent. A spawned child has it for its id.
    pub call: String,
    pub task: DelegationTask,
    /// How many children are at work under the root thread.
    pub at_work: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DelegationTask {
    Spawn(Box<SpawnRequest>),
    Message {
        child: String,
        prompt: String,
    },
    /// With no children named, for all.
    Wait(Vec<String>),
    Stop(String),
    List,
    /// Part of the result of a run, by default the latest that has one.
    Read {
        child: String,
        run: Option<usize>,
        offset: usize,
    },
}

/// A spawn, with what the host has found out for it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpawnRequest {
    pub name: String,
    pub prompt: String,
    pub agent: String,
    pub model: Option<String>,
    pub enforces_modes: bool,
    /// Equal for equal spawns.
    pub fingerprint: String,
    /// Of the environment that the child is to have, even if it first starts after a reboot.
    pub environment: EnvironmentRecord,
    /// If it is to have a worktree of its own: its directory there too.
    pub worktree: Option<(String, Worktree)>,
}

/// What a child thread is made from.
#[derive(Clone, Debug, PartialEq)]
pub struct NewChild {
    pub id: String,
    pub parent: Parent,
    pub dir: String,
    pub worktree: Option<Worktree>,
    pub settings: Settings,
    pub job: SpawnRequest,
}

/// How a child stands, as far as its parent cares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChildProgress {
    pub agent: String,
    pub state: SubagentState,
    /// Where it works, if that is a worktree of its own: the directory and the branch.
    #[serde(default, skip_serializing_if = "is_default")]
    pub apart: Option<(String, String)>,
    /// The ids of its open requests, and of those of its own children.
    #[serde(default, skip_serializing_if = "is_default")]
    pub requests: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pause: Option<Pause>,
    /// Since when none of its work has gone on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub out_since: Option<Time>,
    /// How many are at work below it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at_work: u32,
}

/// How one run of a child ended, kept until the parent's agent is sure to have saved it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    pub id: Id,
    pub at: Time,
    pub report: ChildReport,
    /// Counted from 1.
    pub run: usize,
    pub way: ResultRoute,
    /// Whether the transcript has its item.
    pub shown: bool,
    /// Whether it went to an agent that died, and may have saved it.
    pub possibly_seen: bool,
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
    Kept,
    /// It is a part of this input.
    Written(Id),
    /// It is in the reply to this call. `seen` once the agent has shown that reply.
    Returned {
        call: String,
        seen: bool,
    },
}

impl RunResult {
    /// Occurs wherever the result does, in a tool's output or an agent's history, and nowhere else.
    pub fn mark(&self) -> String {
        format!("{MARK}{}-of-{}", self.run, self.report.child)
    }

    pub(crate) fn is_returned_to(&self, call: &str) -> bool {
        matches!(&self.way, ResultRoute::Returned { call: to, .. } if to == call)
    }

    fn words(&self, past: &dyn Past, max_chars: usize) -> String {
        let ChildReport { child, name, state, text } = &self.report;
        let (mark, text) = (self.mark(), text.load(past));
        let repeat = if self.possibly_seen { " You may have seen this report already." } else { "" };
        let (how, what) = match state {
            SubagentState::Completed => ("has finished", "its report"),
            SubagentState::Failed => ("has failed", "its error"),
            _ => {
                return format!(
                    "[{mark}] The subagent {name:?} {text}. Its work is no longer wanted.{repeat}"
                );
            }
        };
        let rest = text.chars().nth(max_chars).map(|_| {
            format!(
                "\nThat is only the start. For the rest, call read_subagent with id {child}, run {} and offset {max_chars}.",
                self.run
            )
        });
        format!(
            "[{mark}] The subagent {name:?} {how}.{repeat} This is {what}, not the user's words:\n{}{}",
            quote(&text, max_chars),
            rest.unwrap_or_default()
        )
    }
}

/// A paragraph for each result. They share the room.
pub(crate) fn words_of_results(results: &[RunResult], past: &dyn Past) -> Vec<String> {
    let max_chars = (RESULT_CHARS / results.len().max(1)).max(LEAST_RESULT_CHARS);
    results.iter().map(|result| result.words(past, max_chars)).collect()
}

/// Whether this is the start of a reply that holds results.
pub(crate) fn holds_results(reply: &str) -> bool {
    reply.strip_prefix('[').is_some_and(|rest| rest.starts_with(MARK))
}
