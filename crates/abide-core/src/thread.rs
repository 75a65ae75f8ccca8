//! A thread's live state: all that the rules need, and nothing that grows with its history.

use serde::{Deserialize, Serialize};

use crate::model::{
    Attempts, Background, BriefingPoint, Context, Continuation, Delivery, Ending, EnvironmentRecord, Id, Job,
    Message, OpenItem, Parent, Pause, PauseReason, Process, Report, Request, RequestKind, Response,
    ResponseState, ResultRoute, RunResult, Settings, SnapshotPoint, StandingAnswer, StopScope, Subagent,
    Time, Timer, Todo, Turn, Usage, WakeUp, Worktree,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    pub id: String,
    pub title: String,
    pub agent: String,
    pub dir: String,
    pub worktree: Option<Worktree>,
    pub parent: Option<Parent>,
    /// The event that ended its last run for that parent.
    pub(crate) reported: Id,
    pub archived: bool,
    pub(crate) unread: bool,
    pub created_at: Time,
    pub updated_at: Time,
    pub last_event: Id,

    pub settings: Settings,
    pub model_seen: Option<String>,
    /// The model provider that its agent last used under abide, or that the user has agreed to since.
    pub provider: Option<String>,
    /// The provider that a Continue would agree to.
    pub(crate) proposed_provider: Option<String>,
    /// Set by `run --trust`, until the first launch has used it.
    pub(crate) is_trusted_in_advance: bool,
    pub environment: Option<EnvironmentRecord>,
    pub process: Option<Process>,
    pub session: Option<String>,
    /// Whether a turn has finished in this session, so that losing it would lose something.
    pub(crate) has_history: bool,
    pub(crate) needs_recap: bool,

    pub(crate) queue: Vec<Message>,
    /// After a stop or a failure, until the user next acts.
    pub(crate) queue_held: bool,
    /// Messages that were taken up, and that no agent has.
    pub(crate) unsent: Vec<Message>,
    pub deliveries: Vec<Delivery>,

    /// The newest.
    pub(crate) response: Option<Response>,
    pub(crate) turn: Option<Turn>,
    pub(crate) activity: Option<String>,
    pub(crate) open: Vec<OpenItem>,
    /// Items whose subagent is not known yet.
    pub(crate) unfiled: Vec<Id>,
    pub(crate) todos: Vec<Todo>,
    pub(crate) usage: Usage,
    pub(crate) context: Option<Context>,

    pub(crate) requests: Vec<Request>,
    pub(crate) standing: Vec<StandingAnswer>,
    /// The fingerprints of approvals that may have reached an agent that then died.
    pub(crate) spent: Vec<String>,

    /// The native subagents at work.
    pub(crate) subagents: Vec<Subagent>,
    pub(crate) reports: Vec<Report>,
    /// Reports that the model will not read before the next message, which nothing waits for.
    pub(crate) parked: Vec<Report>,
    pub(crate) background: Vec<Background>,
    pub(crate) wake_ups: Vec<WakeUp>,
    /// The delegated subagents at work, which no death of the agent affects.
    pub children: Vec<Subagent>,
    pub results: Vec<RunResult>,

    /// The jobs that are not finished, oldest first.
    pub jobs: Vec<Job>,
    /// The newest point for which a snapshot was asked.
    pub(crate) last_snapshot_point: Option<SnapshotPoint>,
    /// Why the newest snapshot could not be taken, if it could not.
    pub snapshot_problem: Option<String>,
    /// Why its worktree was kept when it was last archived, if it was.
    pub worktree_kept_because: Option<String>,
    pub is_being_deleted: bool,
    /// The number of the event that last alerted the user.
    pub(crate) last_alert: Option<Id>,

    /// Until the user next acts.
    pub(crate) stopped: Option<StopScope>,
    /// Runs while the agent has yet to obey a stop.
    pub(crate) winding_down: Option<Timer>,

    pub(crate) doubts: Vec<(Time, TentativeFailure)>,
    /// What the model is to be told with its next input.
    pub(crate) briefing: Vec<BriefingPoint>,
    pub(crate) continuation: Option<Continuation>,
    pub(crate) attempts: Attempts,
    pub(crate) pause: Option<Pause>,
    /// Whether its work waits to be asked for, because the host was stopped or only started to look.
    pub held: bool,
}

/// Something as it was before a bad verdict. An agent that is being ended prints errors and stops that
/// look like verdicts, and only its exit a moment later gives them away.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TentativeFailure {
    Tool(OpenItem),
    Request(Request),
    Subagent(Subagent),
    Background(Background),
}

/// How long before an exit a bad verdict does not count.
pub(crate) const DOUBT_MS: u64 = 1000;

impl Thread {
    pub fn next_id(&self) -> Id {
        Id(self.last_event.0 + 1)
    }

    pub(crate) fn open_response(&self) -> Option<&Response> {
        self.response.as_ref().filter(|response| response.is_open())
    }

    /// Whether the newest response's duration can still change. A stop may be stored before the news
    /// that the agent was dead or asleep by then.
    pub(crate) fn is_timed(&self) -> bool {
        self.response
            .as_ref()
            .is_some_and(|response| matches!(response.state, ResponseState::Working | ResponseState::Stopped))
    }

    pub(crate) fn is_between_responses(&self) -> bool {
        self.turn.is_none() && self.deliveries.is_empty() && self.open_response().is_none()
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.response.as_ref().is_some_and(|response| response.state == ResponseState::Failed)
    }

    pub(crate) fn open_requests(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| request.is_open())
    }

    pub(crate) fn trust_request(&self) -> Option<&Request> {
        self.open_requests().find(|request| request.ask().kind == RequestKind::Trust)
    }

    /// The digests of the code that the user is being asked to trust. It is empty if they are not.
    pub fn digests_awaiting_trust(&self) -> Vec<String> {
        let fingerprint = self.trust_request().map_or("", |request| &request.fingerprint);
        fingerprint.split_whitespace().map(String::from).collect()
    }

    pub(crate) fn open_item(&self, key: &str) -> Option<&OpenItem> {
        self.open.iter().find(|open| open.key == key)
    }

    /// Whether the agent can be written to.
    pub(crate) fn is_listening(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.ready && process.ending.is_none())
    }

    pub(crate) fn is_ending(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.ending.is_some())
    }

    /// Whether the process is one that the thread has done with, so that what it says of itself is stale.
    pub(crate) fn is_retired(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.ending == Some(Ending::Retired))
    }

    /// Whether there is work that no agent has yet.
    pub(crate) fn has_work_waiting(&self) -> bool {
        self.continuation.is_some()
            || self.open_response().is_some() && !self.unsent.is_empty()
            || !self.queue.is_empty() && !self.queue_held
            || self.waking_results().next().is_some()
    }

    pub(crate) fn kept_results(&self) -> impl Iterator<Item = &RunResult> {
        self.results.iter().filter(|result| result.way == ResultRoute::Kept)
    }

    /// After a stop or a failure, results wait as the queue does.
    pub(crate) fn waking_results(&self) -> impl Iterator<Item = &RunResult> {
        self.kept_results().filter(|_| !self.queue_held && !self.archived)
    }

    pub fn children_at_work(&self) -> u32 {
        self.children.iter().flat_map(|entry| &entry.child).map(|child| 1 + child.at_work).sum()
    }

    /// Whether the agent is in the middle of anything that `wait` waits for.
    pub(crate) fn agent_is_working(&self) -> bool {
        self.turn.is_some()
            || !self.deliveries.is_empty()
            || !self.subagents.is_empty()
            || !self.reports.is_empty()
    }

    /// Whether ending the agent would cut something off.
    pub(crate) fn agent_is_needed(&self) -> bool {
        self.agent_is_working()
            || !self.background.is_empty()
            || self.requests.iter().any(|r| r.key.is_some())
    }

    /// Whether the keeper should log heartbeats, and bring back a host that crashes.
    pub fn has_work_in_hand(&self) -> bool {
        self.agent_is_needed() || self.has_work_waiting()
    }

    /// For a view of what could not be stored.
    pub fn with_activity(self, activity: &str) -> Self {
        Self { activity: Some(activity.into()), ..self }
    }

    /// Whether a message would now be given to an agent that is yet to be started.
    pub fn needs_new_agent(&self) -> bool {
        let is_spent =
            self.process.as_ref().is_none_or(|process| process.outdated || process.ending.is_some());
        is_spent && (self.held || self.pause.is_some() || self.open_response().is_none())
    }

    pub fn is_continuing(&self) -> bool {
        self.continuation.is_some()
    }

    /// Whether it or a child is paused for want of something that a caller's environment might supply.
    pub fn cannot_start(&self) -> bool {
        self.shown_pause().is_some_and(|pause| pause.reason == PauseReason::CannotStart)
    }

    /// Whether it or a child goes on once a caller releases it.
    pub fn awaits_release(&self) -> bool {
        self.shown_pause()
            .is_some_and(|pause| matches!(pause.reason, PauseReason::Held | PauseReason::CannotStart))
    }

    pub fn response_of_open_item(&self, id: Id) -> Option<Id> {
        self.open.iter().find(|open| open.item.id == id).map(|open| open.item.response)
    }

    pub fn newest_response(&self) -> Option<&Response> {
        self.response.as_ref()
    }

    /// The directory that it was started for.
    pub fn project(&self) -> &str {
        self.worktree.as_ref().map_or(&self.dir, |worktree| &worktree.project)
    }

    /// Whether a starting host has anything to do for this thread.
    pub fn is_live(&self) -> bool {
        self.process.is_some() || self.has_work_waiting() || !self.jobs.is_empty()
    }
}
