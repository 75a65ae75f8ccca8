//! The facts that a thread is made of. Once released, a variant's stored form never changes.

use serde::{Deserialize, Serialize};

use crate::model::{
    AlertKind, Background, BriefingPoint, Context, Continuation, DiffStat, Ending, EnvironmentRecord,
    Excerpt, Failure, Id, Item, JobKind, Message, Mode, Note, OpenItem, Parent, Pause, Report, Request,
    Response, ResponseState, RunResult, Settings, Settled, StandingAnswer, StopScope, Subagent, TextState,
    Time, Todo, ToolState, Usage, WakeUp, Worktree,
};
use crate::thread::TentativeFailure;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Created {
        id: String,
        title: String,
        agent: String,
        dir: String,
    },
    Delegated(Parent),
    /// Its parent has been given all that it has said so far.
    RunEnded,
    Renamed(String),
    /// Its directory is now this one.
    Moved(String),
    WorktreeChosen(Worktree),
    Archived(bool),
    /// The thread, or one that it works for, has a job to delete it.
    DeletionBegan,
    /// There is news for a user who is away.
    Alerted(AlertKind),
    /// The user has looked at it.
    Seen,
    AgentChanged(String),
    SettingsChanged(Settings),
    ModelSeen(String),
    /// Its conversation may go to this model provider.
    ProviderAccepted(String),
    /// The user is being asked whether it may go to this one.
    ProviderProposed(String),
    /// Whether the user trusts whatever code its folder has when the first agent starts.
    TrustedInAdvance(bool),
    /// The user trusts the folder's code that has these digests, on every thread.
    Trusted(Vec<String>),

    MessageQueued(Message),
    MessageEdited {
        id: Id,
        text: Excerpt,
    },
    MessageMoved {
        id: Id,
        to: usize,
    },
    MessageWithdrawn(Id),
    QueueReleased,

    /// `prompt` leaves the queue, unless it is a steer that the agent already has.
    ResponseBegan {
        prompt: Option<Id>,
    },
    ResponseEnded {
        state: ResponseState,
        error: Option<String>,
        worked_until: Time,
    },
    ResponseReopened,
    /// A turn from the agent's own history begins, goes on after a rest, and rests.
    ResponseImported {
        prompt: Option<Message>,
    },
    ImportResumed,
    ImportRested {
        state: ResponseState,
        error: Option<String>,
    },
    /// With a `steer`, that queued message; otherwise all that is unsent, and the briefing.
    InputWritten {
        steer: Option<Id>,
        note: Option<Note>,
    },
    InputTaken(Id),
    /// The model never saw it, so it is to be written again.
    InputReturned(Id),
    TurnBegan,
    TurnFaltered(Failure),
    TurnEnded,
    ActivityChanged(Option<String>),
    Used {
        usage: Usage,
        context: Option<Context>,
    },

    ItemAdded(Item),
    ItemOpened(OpenItem),
    /// An item's new content, whole, since the old may have left the live state.
    ItemRevised(Item),
    TextClosed {
        id: Id,
        state: TextState,
    },
    ToolClosed {
        id: Id,
        state: ToolState,
        output: Excerpt,
        diff: Option<DiffStat>,
    },
    TodosChanged(Vec<Todo>),
    /// A line of an unknown kind, kept for whoever comes to teach the adapter.
    LineKept(Excerpt),
    LineGarbled,

    RequestOpened(Request),
    RequestSettled {
        id: Id,
        settled: Settled,
    },
    AnswerSent(Id),
    /// It has had its effect, or never will.
    RequestClosed(Id),
    AnswerStands(StandingAnswer),
    StandingAnswerUsed {
        index: usize,
    },
    ApprovalSpent {
        fingerprint: String,
    },

    /// The entry, whole, since the old one may have left the live state.
    SubagentChanged(Subagent),
    Reported(Report),
    ReportRead {
        subagent: String,
    },
    ReportParked {
        subagent: String,
    },
    ResultChanged(RunResult),
    /// The agent has it for good.
    ResultSaved(Id),
    BackgroundChanged(Background),
    BackgroundEnded {
        id: String,
    },
    WakeUpsChanged(Vec<WakeUp>),

    JobAdded(JobKind),
    JobStarted(Id),
    JobFinished {
        id: Id,
        /// Why it was not done, if it was tried and failed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        problem: Option<String>,
    },

    Stopped(StopScope),
    WindingDown,
    WoundDown,

    LaunchBegan,
    EnvironmentSeen(EnvironmentRecord),
    AgentStarted {
        pid: u32,
        birth: String,
    },
    AgentReady,
    AgentOutdated,
    /// The outdated agent is in this mode.
    RunningModeSeen(Mode),
    AgentEnding(Ending),
    AgentGone {
        last_sign: Time,
    },
    SessionSeen(String),
    /// The next agent starts a new session, from a recap or from the open response's prompt.
    SessionDropped {
        recap: bool,
    },
    /// No work could be done for this long, though no agent died.
    OutageEnded {
        ms: u64,
    },

    /// A verdict was recorded that would not count if the agent exited now.
    Doubted(TentativeFailure),
    /// It did exit: what those verdicts closed is open again.
    DoubtsUpheld,
    Briefed(BriefingPoint),
    /// The user stopped this subagent after it was cut off.
    Unbriefed {
        subagent: String,
    },
    ContinuationDue(Continuation),
    ContinuationOrdered,
    ContinuationAttempted,
    ContinuationDropped,
    Paused {
        pause: Pause,
        worked_until: Time,
    },
    Unpaused,
    Held,
    Released,
}

/// A new version of one row of a thread's views.
#[derive(Clone, Debug, PartialEq)]
pub enum Row {
    Response(Response),
    Item(Item),
    Subagent(Subagent),
}
