//! What the host finds out about a thread's branch and its pull request.

use crate::stored::{Id, PullRequest, RemoteBranch, Time};

#[derive(Clone, Debug, PartialEq)]
pub enum BranchNews {
    Renamed(String),
    /// abide has pushed it.
    Pushed(RemoteBranch),
    /// The agent or the user has pushed it, and so may have opened a pull request.
    FoundOnRemote(RemoteBranch),
    /// The remote has refused the agent's commits, for this reason.
    PushRefused(String),
    /// This commit has not been pushed, since it leads to changes of these files of CI's own.
    PushNeedsAgreement {
        commit: String,
        files: Vec<String>,
    },
    PullRequest(PullRequest),
    /// What the forge has to say, as it was asked when the thread stood at `rest`.
    Feedback {
        rest: Rest,
        feedback: Vec<Feedback>,
    },
    /// What the forge would not tell at the last poll, if anything.
    ForgeTrouble(Option<String>),
    /// The pull request is at this commit, which the thread lacks.
    OthersPushed(String),
    DiscardedFilesKept(String),
}

/// One stretch in which a thread has no work. Any work or task that comes between makes it another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rest {
    pub(crate) since: Time,
    pub(crate) last_task_end: Id,
}

/// One thing that the forge reports.
#[derive(Clone, Debug, PartialEq)]
pub struct Feedback {
    /// It is the same each time that the forge reports this, and no other thing has it.
    pub id: String,
    pub kind: FeedbackKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FeedbackKind {
    FailedCheck {
        name: String,
        summary: String,
        url: Option<String>,
        end_of_log: Option<String>,
    },
    Comment(ForgeComment),
    /// `base_commit` is the base's tip, if the thread's repository could be given that.
    Conflict {
        base: String,
        base_commit: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ForgeComment {
    pub author: String,
    pub may_write: bool,
    pub asks_for_changes: bool,
    /// The file and the line that it is about.
    pub place: Option<String>,
    pub text: String,
    pub url: String,
}
