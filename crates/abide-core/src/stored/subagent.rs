//! Subagents, native and delegated, as their entries in a roster show them.
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Excerpt, Id, Pause, Run, Time, is_default};

/// A subagent's one entry, for the life of the thread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subagent {
    pub id: String,
    pub name: String,
    /// The event that first started it, which orders its roster.
    pub first: Id,
    /// The item that lists it. This is `None` for one that was started outside any turn.
    pub roster: Option<Id>,
    /// The response that holds all its work.
    pub response: Id,
    /// The subagent that started it.
    pub parent: Option<String>,
    /// The key of the tool call that first started it.
    pub call: Option<String>,
    pub state: SubagentState,
    pub stopped_by: Option<StoppedBy>,
    /// The user stopped it for good, and not just with its turn. Any later run is stopped at once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub barred: bool,
    /// Whether its latest run goes on beside its parent.
    pub background: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub resumer: Resumer,
    /// This is set if it is delegated. Its id is then its thread's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub child: Option<ChildProgress>,
    /// There is always at least one run.
    pub runs: Vec<Run>,
}

impl Subagent {
    pub fn is_at_work(&self) -> bool {
        self.state.is_at_work()
    }

    pub fn is_stopped_by_user(&self) -> bool {
        self.stopped_by == Some(StoppedBy::User)
    }

    /// Whether its latest run ended because its agent died.
    pub(crate) fn was_cut_off(&self) -> bool {
        self.state == SubagentState::Unverifiable || self.stopped_by == Some(StoppedBy::CutOff)
    }

    pub fn latest(&self) -> &Run {
        &self.runs[self.runs.len() - 1]
    }

    pub(crate) fn latest_mut(&mut self) -> &mut Run {
        let last = self.runs.len() - 1;
        &mut self.runs[last]
    }

    pub(crate) fn begin_run(&mut self, key: String, at: Time) {
        self.runs.push(Run::new(key, at));
        self.state = SubagentState::Working;
        self.stopped_by = None;
    }

    /// Adds an outage to each run that it touches, and returns whether there was one. A run's end, and the
    /// start of the next, may be stored before the news of a sleep that came first.
    pub(crate) fn add_past_outage(&mut self, from: Time, to: Time) -> bool {
        let mut has_touched_a_run = false;
        for run in self.runs.iter_mut().rev() {
            if run.stopped_at.is_some_and(|stopped_at| stopped_at <= from) {
                break;
            }
            run.add_past_outage(from, to);
            has_touched_a_run = true;
        }
        has_touched_a_run
    }

    pub(crate) fn state_label(&self) -> &'static str {
        match (self.state, self.stopped_by) {
            (SubagentState::Working | SubagentState::Waiting, Some(_)) => "stopping",
            (SubagentState::Working, _) => "working",
            (SubagentState::Waiting, _) => "waiting",
            (SubagentState::Paused, _) => "paused",
            (SubagentState::Completed, _) => "completed",
            (SubagentState::Failed, _) => "failed",
            (SubagentState::Stopped, Some(StoppedBy::User)) => "stopped by you",
            (SubagentState::Stopped, Some(StoppedBy::CutOff)) => "stopped (cut off)",
            (SubagentState::Stopped, _) => "stopped by the model",
            (SubagentState::Unverifiable, _) => "unverifiable",
        }
    }
}

/// Who can resume a subagent that was cut off. Exactly one party does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resumer {
    /// Its parent's model resumes it by its id.
    #[default]
    Model,
    /// Its parent's model resumes it by this other name.
    ModelAs(String),
    Abide,
    /// It is a script that runs subagents. The model resumes it with the tool that started it.
    ModelAsWorkflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SubagentState {
    Working,
    Waiting,
    /// Only a delegated one, whose run then goes on later.
    Paused,
    Completed,
    Failed,
    Stopped,
    /// Its agent died unseen, so nobody knows when it stopped.
    Unverifiable,
}

impl SubagentState {
    pub fn is_at_work(self) -> bool {
        matches!(self, SubagentState::Working | SubagentState::Waiting | SubagentState::Paused)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StoppedBy {
    /// Recorded as soon as the user asks, while the subagent may still be at work.
    User,
    Model,
    CutOff,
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
    /// How many delegated subagents are at work below it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at_work: u32,
}

/// What a subagent reported, kept until its parent's model has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub subagent: String,
    pub name: String,
    pub state: SubagentState,
    pub text: Excerpt,
}
