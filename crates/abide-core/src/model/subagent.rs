//! Subagents, their runs, and a roster's clock.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ChildProgress, Excerpt, Id, Time, is_default};

/// A subagent's one entry, for the life of the thread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subagent {
    pub id: String,
    pub name: String,
    /// The event that first started it, which orders its roster.
    pub first: Id,
    /// `None` for the roster of those started outside any turn.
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
    /// Set if it is delegated. Its id is then its thread's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub child: Option<ChildProgress>,
    /// Never empty.
    pub runs: Vec<Run>,
}

/// Who can resume a subagent that was cut off. Exactly one party does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resumer {
    /// Its parent's model, by its id.
    #[default]
    Model,
    /// The same, by this other name.
    ModelAs(String),
    Abide,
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StoppedBy {
    /// Recorded as soon as the user asks, while the subagent may still be at work.
    User,
    Model,
    CutOff,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The agent's name for this run.
    pub key: String,
    pub started_at: Time,
    pub stopped_at: Option<Time>,
    /// Stretches within it in which no work could be done.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outages: Vec<(Time, Time)>,
    /// What a delegated run ended in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub result: Option<Excerpt>,
    /// Whether that has reached the parent's model.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delivered: bool,
}

/// What a subagent reported, kept until its parent's model has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub subagent: String,
    pub name: String,
    pub state: SubagentState,
    pub text: Excerpt,
}

impl SubagentState {
    pub fn is_at_work(self) -> bool {
        matches!(self, SubagentState::Working | SubagentState::Waiting | SubagentState::Paused)
    }
}

impl Subagent {
    pub fn is_at_work(&self) -> bool {
        self.state.is_at_work()
    }

    pub fn is_stopped_by_user(&self) -> bool {
        self.stopped_by == Some(StoppedBy::User)
    }

    pub fn latest(&self) -> &Run {
        &self.runs[self.runs.len() - 1]
    }

    pub(crate) fn latest_mut(&mut self) -> &mut Run {
        let last = self.runs.len() - 1;
        &mut self.runs[last]
    }

    /// Leaves an outage out of each run that it touches, and returns whether there was one. A run's end,
    /// and the start of the next, may be stored before the news of a sleep that came first.
    pub(crate) fn leave_out(&mut self, from: Time, to: Time) -> bool {
        let touched = self.runs.iter_mut().rev().take_while(|run| run.stopped_at.is_none_or(|at| at > from));
        touched.map(|run| run.leave_out(from, to)).count() > 0
    }

    /// When its latest run ended, or `now` while it lasts. `None` if it ended at an unknown time.
    fn end(&self, now: Time) -> Option<Time> {
        if self.is_at_work() { Some(now) } else { self.latest().stopped_at }
    }
}

/// The end of an outage that still lasts.
const NEVER: Time = Time(i64::MAX);

impl Run {
    pub(crate) fn new(key: String, started_at: Time) -> Self {
        Self { key, started_at, stopped_at: None, outages: Vec::new(), result: None, delivered: false }
    }

    pub(crate) fn out_since(&self) -> Option<Time> {
        self.outages.last().filter(|(_, ended)| *ended == NEVER).map(|(began, _)| *began)
    }

    /// The earliest news counts.
    pub(crate) fn go_out(&mut self, since: Time) {
        let earlier = self.outages.pop_if(|(_, ended)| *ended == NEVER);
        self.outages.push((earlier.map_or(since, |(began, _)| began.min(since)), NEVER));
    }

    pub(crate) fn come_back(&mut self, at: Time) {
        self.outages
            .last_mut()
            .filter(|(_, ended)| *ended == NEVER)
            .into_iter()
            .for_each(|(_, ended)| *ended = at);
    }

    fn leave_out(&mut self, from: Time, to: Time) {
        self.outages.insert(self.outages.len() - usize::from(self.out_since().is_some()), (from, to));
    }

    fn stretches(&self, end: Time) -> Vec<(Time, Time)> {
        let mut from = self.started_at;
        let mut stretches = Vec::new();
        let mut outages = self.outages.clone();
        outages.sort();
        for (began, ended) in outages {
            stretches.push((from, began.min(end)));
            from = from.max(ended);
        }
        stretches.push((from, end));
        stretches
    }

    pub fn worked_ms(&self, end: Time) -> u64 {
        covered_ms(self.stretches(end))
    }
}

/// The time covered by the subagents' latest runs: overlaps once, gaps never. `None` while any of them
/// has settled at an unknown time.
pub fn clock_ms(subagents: &[Subagent], now: Time) -> Option<u64> {
    let mut stretches = Vec::new();
    for subagent in subagents {
        stretches.extend(subagent.latest().stretches(subagent.end(now)?));
    }
    Some(covered_ms(stretches))
}

fn covered_ms(mut stretches: Vec<(Time, Time)>) -> u64 {
    stretches.sort();
    let (mut total, mut reached) = (0, Time(i64::MIN));
    for (from, to) in stretches {
        total += to.since(from.max(reached));
        reached = reached.max(to);
    }
    total
}
