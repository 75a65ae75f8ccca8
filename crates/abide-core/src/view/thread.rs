use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{MessageView, RequestView, RosterView, Viewer, request_id};
use crate::Thread;
use crate::model::{
    AlertKind, ChildProgress, Context, Id, JobKind, Mode, Pause, PauseReason, ResponseState, StopScope, Time,
    Usage,
};

/// A summary is sent again with every change, so it carries only the head of a long queue.
const QUEUE_HEAD: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ThreadView {
    pub id: String,
    pub title: String,
    pub agent: String,
    pub dir: String,
    /// The directory that it is listed under.
    pub project: String,
    /// Set if it has a worktree of its own, which `dir` is then in.
    pub branch: Option<String>,
    /// The thread whose delegated subagent it is.
    pub parent: Option<String>,
    pub archived: bool,
    /// Whether a response has ended since it was last marked as seen.
    pub unread: bool,
    /// Set while there is news for a user who is away.
    #[serde(default)]
    pub alert: Option<AlertView>,
    /// Why its worktree is still there, though it is archived.
    #[serde(default)]
    pub worktree_kept_because: Option<String>,
    pub state: ThreadState,
    /// How waiting on the thread ends. Null while there is something to wait for.
    pub settled: Option<Settlement>,
    /// What the agent is doing, where no item shows it.
    pub activity: Option<String>,
    pub pause: Option<PauseView>,
    /// The process that the keeper started.
    pub agent_pid: Option<u32>,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// The mode that the user chose.
    #[schema(value_type = Option<String>)]
    pub mode: Option<Mode>,
    /// The mode that the running agent is still in, while it cannot take up `mode`. Otherwise null.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub running_mode: Option<Mode>,
    /// With those of its delegated subagents.
    pub requests: Vec<RequestView>,
    /// The first 20 messages that wait for their turn, each cut to its start. With `whole`, all of them, uncut.
    pub queue: Vec<MessageView>,
    /// How many messages wait in all.
    #[serde(default)]
    pub queue_length: usize,
    /// After a stop or a failure, the queue waits until the user next acts.
    pub queue_held: bool,
    /// The subagents that were started outside any turn.
    pub roster: Option<RosterView>,
    pub background: Vec<BackgroundView>,
    pub usage: Usage,
    pub context: Option<Context>,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ThreadState {
    Working,
    Waiting,
    Paused,
    Failed,
    Idle,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Settlement {
    Completed,
    Stopped,
    Failed,
    NeedsUser,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AlertView {
    /// It changes each time that the user is to be told again.
    pub id: Id,
    pub kind: AlertKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PauseView {
    pub reason: PauseReason,
    pub text: String,
    /// When a usage limit resets, if the agent said.
    pub resets_at: Option<Time>,
    /// When the thread continues by itself. Stopping it cancels that.
    pub continues_at: Option<Time>,
}

/// A shell or a monitor that runs beside the agent's turns, or a wake-up that it has scheduled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BackgroundView {
    pub id: String,
    #[serde(default)]
    pub is_wake_up: bool,
    pub title: String,
    /// The command, or a wake-up's prompt.
    pub command: String,
    pub started_at: Time,
}

impl Thread {
    pub fn state(&self) -> ThreadState {
        let asks = |child: &ChildProgress| !child.requests.is_empty();
        if self.open_requests().next().is_some()
            || self.children.iter().flat_map(|entry| &entry.child).any(asks)
        {
            ThreadState::Waiting
        } else if self.held || self.pause.is_some() || self.childs_pause().is_some() {
            ThreadState::Paused
        } else if self.open_response().is_some()
            || self.agent_is_working()
            || self.has_work_waiting()
            || self.winding_down.is_some()
            || !self.cancelled_wake_ups().is_empty()
            || !self.children.is_empty()
        {
            ThreadState::Working
        } else if self.has_failed() {
            ThreadState::Failed
        } else {
            ThreadState::Idle
        }
    }

    pub fn settled(&self) -> Option<Settlement> {
        let was_stopped =
            self.response.as_ref().is_some_and(|response| response.state == ResponseState::Stopped);
        match self.state() {
            ThreadState::Working => None,
            ThreadState::Paused if self.pause_view()?.continues_at.is_some() => None,
            ThreadState::Waiting | ThreadState::Paused => Some(Settlement::NeedsUser),
            ThreadState::Failed => Some(Settlement::Failed),
            ThreadState::Idle if was_stopped || self.stopped == Some(StopScope::Thread) => {
                Some(Settlement::Stopped)
            }
            ThreadState::Idle => Some(Settlement::Completed),
        }
    }

    pub fn needs_user(&self) -> bool {
        self.settled() == Some(Settlement::NeedsUser)
    }

    /// The ids of its open requests, and of those of its children.
    pub(crate) fn request_ids(&self) -> Vec<String> {
        let own = self.open_requests().map(|request| request_id(&self.id, request.item.id));
        let children = self.children.iter().flat_map(|entry| &entry.child);
        own.chain(children.flat_map(|child| child.requests.clone())).collect()
    }

    fn alert_view(&self) -> Option<AlertView> {
        Some(AlertView { id: self.last_alert?, kind: self.alerts().first()?.kind() })
    }

    /// A child's pause that only the user can end.
    fn childs_pause(&self) -> Option<Pause> {
        self.children.iter().find_map(|entry| {
            let pause = entry.child.as_ref()?.pause.clone().filter(|pause| pause.timer.is_none())?;
            Some(Pause {
                text: format!("The subagent {} (thread {:.8}): {}", entry.name, entry.id, pause.text),
                ..pause
            })
        })
    }

    pub(crate) fn shown_pause(&self) -> Option<Pause> {
        let held = || Pause::new(PauseReason::Held, "The work has been on hold since the host stopped.");
        let own = self.pause.clone().filter(|pause| pause.timer.is_none() || !self.held);
        own.or_else(|| self.held.then(held)).or_else(|| self.childs_pause())
    }

    fn pause_view(&self) -> Option<PauseView> {
        let Pause { reason, text, resets_at, timer } = self.shown_pause()?;
        Some(PauseView { reason, text, resets_at, continues_at: timer.map(|timer| timer.due_at) })
    }

    fn running_mode(&self) -> Option<Mode> {
        let process = self.process.as_ref().filter(|process| process.ending.is_none())?;
        process.running_mode.clone().filter(|mode| Some(mode) != self.settings.mode.as_ref())
    }

    fn background_views(&self) -> Vec<BackgroundView> {
        let commands = self.background.iter().map(|background| BackgroundView {
            id: background.id.clone(),
            is_wake_up: false,
            title: background.title.clone(),
            command: background.command.clone(),
            started_at: background.started_at,
        });
        let wake_ups = self.wake_ups.iter().map(|wake_up| BackgroundView {
            id: wake_up.id.clone(),
            is_wake_up: true,
            title: wake_up.title(),
            command: wake_up.prompt.clone(),
            started_at: wake_up.first_seen_at,
        });
        commands.chain(wake_ups).collect()
    }

    fn activity_view(&self) -> Option<String> {
        let is_starting = self.process.as_ref().is_none_or(|process| !process.ready);
        let usual = match self.state() {
            ThreadState::Working if self.winding_down.is_some() => Some("Stopping"),
            ThreadState::Working if !self.cancelled_wake_ups().is_empty() => Some("Cancelling its wake-ups"),
            ThreadState::Working if self.job_of_kind(&JobKind::MakeWorktree).is_some() => {
                Some("Setting up its worktree")
            }
            ThreadState::Working if self.job_of_kind(&JobKind::RemoveWorktree).is_some() => {
                Some("Waiting for its old worktree to go")
            }
            ThreadState::Working if self.is_between_responses() && !self.children.is_empty() => {
                Some("Waiting for subagents")
            }
            ThreadState::Working if is_starting && self.continuation.is_some() => {
                Some("Restarting the agent")
            }
            ThreadState::Working if is_starting => Some("Starting the agent"),
            _ => None,
        };
        self.activity.clone().or(usual.map(Into::into))
    }
}

impl Viewer<'_> {
    pub fn summary(&self, thread: &Thread) -> ThreadView {
        let steers = thread.deliveries.iter().filter(|d| d.steer && !d.taken).flat_map(|d| &d.messages);
        let queue: Vec<_> = steers.chain(&thread.queue).collect();
        let shown = if self.whole { queue.len() } else { QUEUE_HEAD };
        ThreadView {
            id: thread.id.clone(),
            title: thread.title.clone(),
            agent: thread.agent.clone(),
            dir: thread.dir.clone(),
            project: thread.project().into(),
            branch: thread.worktree.as_ref().map(|worktree| worktree.branch.clone()),
            parent: thread.parent.as_ref().map(|parent| parent.id.clone()),
            archived: thread.archived,
            unread: thread.unread,
            alert: thread.alert_view(),
            worktree_kept_because: thread.worktree_kept_because.clone(),
            state: thread.state(),
            settled: thread.settled(),
            activity: thread.activity_view(),
            pause: thread.pause_view(),
            agent_pid: thread.process.as_ref().and_then(|process| Some(process.started.as_ref()?.pid)),
            model: thread.model_seen.clone().or(thread.settings.model.clone()),
            effort: thread.settings.effort.clone(),
            mode: thread.settings.mode.clone(),
            running_mode: thread.running_mode(),
            requests: thread
                .open_requests()
                .map(|request| self.request(&request.item, request.ask()))
                .chain(self.asked_below.iter().cloned())
                .collect(),
            queue: queue.iter().take(shown).map(|message| self.message(message, self.whole)).collect(),
            queue_length: queue.len(),
            queue_held: thread.queue_held && !thread.queue.is_empty(),
            roster: Some(self.roster(None)).filter(|roster| !roster.subagents.is_empty()),
            background: thread.background_views(),
            usage: thread.usage,
            context: thread.context,
            created_at: thread.created_at,
            updated_at: thread.updated_at,
        }
    }
}
