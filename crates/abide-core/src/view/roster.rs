use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Viewer;
use crate::model::{Id, StoppedBy, Subagent, SubagentState, Time, clock_ms, duration_label};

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
        RosterView {
            clock_ms: clock_ms(&entries, self.now),
            ticking_from: entries
                .iter()
                .any(|entry| entry.is_at_work() && entry.latest().out_since().is_none())
                .then_some(self.now),
            subagents: entries.into_iter().map(subagent).collect(),
        }
    }
}

fn subagent(entry: Subagent) -> SubagentView {
    let history: Vec<_> = (entry.runs.iter())
        .map(|run| RunView {
            started_at: run.started_at,
            stopped_at: run.stopped_at,
            worked_ms: run.stopped_at.map(|end| run.worked_ms(end)),
        })
        .collect();

    let delivered = entry.latest().result.as_ref().map(|_| entry.latest().delivered);
    let mut facts = vec![state_label(&entry).to_owned()];
    facts.extend(history.last().and_then(|run| run.worked_ms).map(duration_label));
    facts.extend(delivered.map(|delivered| if delivered { "delivered" } else { "not delivered yet" }.into()));
    let label = facts.join(" · ");
    let stopped_by = entry.stopped_by.filter(|_| entry.state == SubagentState::Stopped);
    let Subagent { id, name, parent, state, child, .. } = entry;
    let agent = child.map(|child| child.agent);
    SubagentView {
        id,
        name,
        parent,
        agent,
        delivered,
        state,
        stopped_by,
        label,
        runs: history.len(),
        history,
    }
}

pub(crate) fn state_label(entry: &Subagent) -> &'static str {
    match (entry.state, entry.stopped_by) {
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
