//! Everything that can happen to a thread.

use crate::agent::Observation;
use crate::model::{
    Alert, Answer, ChildProgress, Choices, DelegationCall, Draft, Ending, EnvironmentRecord, FolderCode,
    HistoryEntry, Id, JobOutcome, MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, MAX_CHILDREN_AT_WORK, MAX_DEPTH,
    MAX_QUEUED, MAX_TEXT_BYTES, Mode, NewChild, StopScope, Time, Usage,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    User(UserCall),
    Agent(Observation),
    /// Decide what happens next. The other inputs only record what happened, so this is given after each,
    /// but only once the keeper's log has been read to its end.
    Advance(Policy),

    /// The agent is about to be launched in this environment.
    Launching(EnvironmentRecord),
    /// It cannot be, until the user mends what this names.
    CannotLaunch(String),
    /// It cannot be until the user trusts this code of its folder's.
    Untrusted(Vec<FolderCode>),
    /// The code that the open trust request names has been trusted on another thread.
    TrustedElsewhere,
    /// It cannot be until its worktree has been made.
    WorktreeMissing,
    Started {
        pid: u32,
        birth: String,
    },
    /// The machine has just woken.
    Slept {
        ms: u64,
    },
    Ending(Ending),
    /// The agent is proven dead.
    Died(Death),
    /// It can be neither reached nor proven dead, for this reason. `None` once that has passed.
    Activity(Option<String>),

    /// Its adapter has failed, for this reason, and can be given nothing more.
    AdapterFailed(String),

    /// The job can no longer be called off.
    JobStarted(Id),
    JobDone {
        id: Id,
        outcome: JobOutcome,
    },
    /// A commit is ending with an alert that the thread did not have when it began.
    Alert {
        alert: Alert,
        has_notify_command: bool,
    },

    /// Keep the thread's work from resuming by itself.
    Hold,
    Release,
    DelegationCall(DelegationCall),
    ThreadMessage(ThreadMessage),
    /// It has this session, whose history is about to be told.
    SessionImported(String),
    Imported(HistoryEntry),
}

/// What passes between a parent and its children. It is committed together with its cause, so it is never
/// lost, repeated or on its way.
#[derive(Clone, Debug, PartialEq)]
pub enum ThreadMessage {
    /// The user has continued the parent, which this child's pause was holding up.
    Continue,
    /// To a thread that is yet to be.
    Born(Box<NewChild>),
    /// The parent has this mode.
    Narrow(Mode),
    /// More work from a parent that has this mode. If the child refuses it, nothing is committed.
    Prompt {
        text: String,
        mode: Mode,
    },
    /// `report` is what a run that ends here has to say.
    Progressed {
        child: String,
        progress: Box<ChildProgress>,
        report: String,
    },
    Used(Usage),
    /// The parent is being deleted.
    Delete,
    Slept {
        child: String,
        ms: u64,
    },
}

/// Whom one thread's outcome gives an input.
#[derive(Clone, Debug, PartialEq)]
pub enum Recipient {
    Thread(String),
    /// Every child that it ever had.
    Children,
}

/// What a user can ask of a thread.
#[derive(Clone, Debug, PartialEq)]
pub enum UserCall {
    Send(Draft),
    Edit {
        message: Id,
        text: String,
    },
    Withdraw {
        message: Id,
    },
    /// Moves a queued message to this index.
    Move {
        message: Id,
        to: usize,
    },
    Answer {
        request: Id,
        answer: Answer,
    },
    Stop(StopScope),
    /// Stops one subagent or background command.
    StopPart(String),
    Continue,
    Configure(Choices),
    /// Hands the thread to another agent, which goes on from a recap.
    ChangeAgent(String),
    Rename(String),
    /// Points it at another directory.
    Relocate(String),
    /// Says where the project of its worktree is now.
    RelocateProject(String),
    /// Ends its idle agent, for the agent's own terminal.
    HandOver,
    /// Stops its work and puts it away with its children, or brings them back.
    Archive(bool),
    /// Archives it, and then removes it and its children for good.
    Delete,
    See,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    pub continue_after_restart: bool,
    pub continue_after_limit: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self { continue_after_restart: true, continue_after_limit: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Death {
    /// `None` if no keeper saw it.
    pub exit: Option<Exit>,
    /// The time of the last record in its keeper's log.
    pub last_sign: Option<Time>,
    pub stderr: String,
    /// Whether a starting host found it and its keeper gone.
    pub with_server: bool,
    /// What became of its inputs. One that is not listed is [`InputFate::Unknown`].
    pub fates: Vec<(Id, InputFate)>,
    /// The commands that it had left running, now ended.
    pub strays: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exit {
    pub at: Time,
    pub code: Option<i32>,
    pub signal: Option<i32>,
}

/// Whether an input is in the history that a dead agent will resume from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputFate {
    Saved,
    Absent,
    Unknown,
}

/// Why a call changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the message is empty")]
    EmptyMessage,
    #[error("the text is over the limit of {} MiB", MAX_TEXT_BYTES >> 20)]
    TextTooLong,
    #[error("a message takes at most {MAX_ATTACHMENTS} attachments")]
    TooManyAttachments,
    #[error("{0} is over the limit of {mib} MiB for an attachment", mib = MAX_ATTACHMENT_BYTES >> 20)]
    AttachmentTooLarge(String),
    #[error("the queue is at its limit of {MAX_QUEUED} messages")]
    QueueFull,
    #[error("message {0} is not in the queue")]
    NotQueued(Id),
    #[error("the thread has no such request")]
    NoSuchRequest,
    #[error("that request was already {0}")]
    AlreadySettled(String),
    #[error("{0}")]
    WrongAnswer(String),
    #[error("the thread has no subagent or background command {0:?}")]
    NoSuchPart(String),
    #[error("the thread has nothing to continue")]
    NothingToContinue,
    #[error("the thread's agent is at work, or waiting for an answer")]
    AgentAtWork,
    #[error("a wake-up is cancelled by ending its agent, which has other work or other wake-ups")]
    WakeUpNotAlone,
    #[error("a subagent's work is a part of the transcript of its parent, {0:.8}")]
    PartOfParent(String),
    #[error("the thread is being deleted")]
    BeingDeleted,
    #[error("the prompt is empty")]
    EmptyPrompt,
    #[error("the name is empty")]
    EmptyName,
    #[error("there is no subagent {0:?} of yours")]
    NoSuchChild(String),
    #[error("that subagent is still at work")]
    ChildAtWork,
    #[error("the user stopped that subagent for good")]
    ChildBarred,
    #[error("that subagent has no such result")]
    NoSuchResult,
    #[error("delegation is at its limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("delegation is at its limit of {MAX_CHILDREN_AT_WORK} subagents at work")]
    TooManyChildren,
    #[error("{agent} cannot be held to the mode {mode}")]
    ModeUnenforced { agent: String, mode: Mode },
    #[error("the user has stopped this work")]
    Stopped,
    #[error("the agent that asks has been replaced")]
    StaleAgent,
}

impl Refusal {
    /// What the user can do about it.
    pub fn hint(&self) -> &'static str {
        match self {
            Refusal::EmptyMessage => "give the text as an argument or on stdin",
            Refusal::TextTooLong => "put the text in a file and attach that",
            Refusal::TooManyAttachments | Refusal::AttachmentTooLarge(_) => {
                "leave the files where the agent can read them, and name their paths in the message"
            }
            Refusal::QueueFull => "wait for some to be answered, or remove some from the queue",
            Refusal::NotQueued(_) => "it may have been sent already; list the queue to see what is left",
            Refusal::NoSuchRequest | Refusal::AlreadySettled(_) | Refusal::WrongAnswer(_) => {
                "show the thread to see what it is waiting for"
            }
            Refusal::NoSuchPart(_) => "show the thread to see their ids",
            Refusal::AgentAtWork => "stop the thread first",
            Refusal::WakeUpNotAlone => "stop the whole thread, or ask the agent to cancel that one",
            Refusal::PartOfParent(_) => "delete the parent with all its subagents, or archive this one",
            Refusal::BeingDeleted => "start another",
            Refusal::EmptyPrompt => "give the whole task in `prompt`",
            Refusal::EmptyName => "give a few words that say what it is for",
            Refusal::NoSuchChild(_) | Refusal::NoSuchResult => "call list_subagents to see what there is",
            Refusal::ChildAtWork => "call wait_subagents or stop_subagent first",
            Refusal::ChildBarred => "spawn another only if the user asks for the work again",
            Refusal::TooDeep => "do the work yourself",
            Refusal::TooManyChildren => "call wait_subagents first, or do the work yourself",
            Refusal::ModeUnenforced { .. } => "choose another agent",
            Refusal::Stopped | Refusal::StaleAgent => "start nothing more",
            Refusal::NothingToContinue => "send it a message instead",
        }
    }
}
