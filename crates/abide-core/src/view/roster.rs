//! A roster: the subagents that a turn started, and its clock.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Viewer;
use crate::clock::clock_ms;
use crate::stored::{Id, Run, StoppedBy, Subagent, SubagentState, Time, duration_label};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RosterView {
    /// The time covered by the subagents' latest runs. Null while one has settled at an unknown time.
    pub clock_ms: Option<u64>,
    /// While any subagent works: the time at which the clock was read, from which it runs on.
    pub ticking_from: Option<Time>,
    pub subagents: Vec<SubagentView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SubagentView {
    pub id: String,
    pub name: String,
    /// The subagent that started it.
    pub parent: Option<String>,
    /// Set if it is delegated. Its id is then that of its thread, which holds its work.
    pub agent: Option<String>,
    /// Once a delegated run has ended: whether its result has reached the parent's model.
    pub delivered: Option<bool>,
    pub state: SubagentState,
    pub stopped_by: Option<StoppedBy>,
    /// Such as "completed · 4s".
    pub label: String,
    pub runs: usize,
    /// Every run, oldest first.
    pub history: Vec<RunView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunView {
    pub started_at: Time,
    pub stopped_at: Option<Time>,
    pub worked_ms: Option<u64>,
}

impl Viewer<'_> {
    pub fn roster(&self, roster: Option<Id>) -> RosterView {
        let entries = self.past.roster(roster);
        let is_ticking =
            entries.iter().any(|entry| entry.is_at_work() && entry.latest().in_outage_since().is_none());
        RosterView {
            clock_ms: clock_ms(&entries, self.now),
            ticking_from: if is_ticking { Some(self.now) } else { None },
            subagents: entries.into_iter().map(subagent_view).collect(),
        }
    }
}

fn run_view(run: &Run) -> RunView {
    RunView {
        started_at: run.started_at,
        stopped_at: run.stopped_at,
        worked_ms: run.stopped_at.map(|end| run.worked_ms(end)),
    }
}

fn subagent_view(entry: Subagent) -> SubagentView {
    let latest = entry.latest();
    let delivered = if latest.result.is_some() { Some(latest.delivered) } else { None };

    let mut label_parts = vec![entry.state_label().to_owned()];
    if let Some(end) = latest.stopped_at {
        label_parts.push(duration_label(latest.worked_ms(end)));
    }
    match delivered {
        Some(true) => label_parts.push("delivered".into()),
        Some(false) => label_parts.push("not delivered yet".into()),
        None => {}
    }

    SubagentView {
        id: entry.id,
        name: entry.name,
        parent: entry.parent,
        agent: entry.child.map(|child| child.agent),
        delivered,
        state: entry.state,
        stopped_by: if entry.state == SubagentState::Stopped { entry.stopped_by } else { None },
        label: label_parts.join(" · "),
        runs: entry.runs.len(),
        history: entry.runs.iter().map(run_view).collect(),
    }
}
