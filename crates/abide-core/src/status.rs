//! How a thread stands as a whole, with its children: working, waiting, paused, failed or idle.
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::state::Thread;
use crate::stored::{Id, Pause, PauseReason, ResponseState, Subagent};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ThreadState {
    Working,
    Waiting,
    Paused,
    Failed,
    Idle,
    /// It would be working or waiting, and its machine does not answer.
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Settlement {
    Completed,
    Stopped,
    Failed,
    NeedsUser,
}

impl Thread {
    /// The state that the user sees. No rule depends on whether a machine answers.
    pub fn shown_state(&self) -> ThreadState {
        match self.state() {
            ThreadState::Working | ThreadState::Waiting if self.lost_contact().is_some() => {
                ThreadState::Unreachable
            }
            state => state,
        }
    }

    pub fn state(&self) -> ThreadState {
        if self.is_waiting_for_answer() {
            ThreadState::Waiting
        } else if self.held || self.recovery.pause.is_some() || self.pause_of_child().is_some() {
            ThreadState::Paused
        } else if self.has_unfinished_work() {
            ThreadState::Working
        } else if self.has_failed() {
            ThreadState::Failed
        } else {
            ThreadState::Idle
        }
    }

    fn is_waiting_for_answer(&self) -> bool {
        let has_own_request = self.work.open_requests().next().is_some();
        has_own_request || self.progress_of_children().any(|child| !child.requests.is_empty())
    }

    fn has_unfinished_work(&self) -> bool {
        self.has_open_response()
            || self.is_agent_working()
            || self.has_work_waiting()
            || self.stop.is_under_way()
            || !self.cancelled_wake_ups().is_empty()
            || !self.children.is_empty()
            || self.is_taking_snapshot()
            || self.is_changing_conversation()
    }

    /// How waiting on the thread ends. It is `None` while there is something to wait for.
    pub fn settled(&self) -> Option<Settlement> {
        let was_stopped = self.response_state() == Some(ResponseState::Stopped) || self.stop.covers_thread();
        match self.state() {
            ThreadState::Working | ThreadState::Unreachable => None,
            ThreadState::Waiting => Some(Settlement::NeedsUser),
            ThreadState::Paused => {
                let continues_by_itself = self.shown_pause()?.timer.is_some();
                if continues_by_itself { None } else { Some(Settlement::NeedsUser) }
            }
            ThreadState::Failed => Some(Settlement::Failed),
            ThreadState::Idle if was_stopped => Some(Settlement::Stopped),
            ThreadState::Idle => Some(Settlement::Completed),
        }
    }

    pub fn needs_user(&self) -> bool {
        self.settled() == Some(Settlement::NeedsUser)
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

    /// The pause that the user sees: the thread's own, or else its hold, or else a child's pause.
    pub(crate) fn shown_pause(&self) -> Option<Pause> {
        if let Some(pause) = &self.recovery.pause {
            // A held thread does not continue by itself, so it must not show a pause that says it will.
            if pause.timer.is_none() || !self.held {
                return Some(pause.clone());
            }
        }
        if self.held {
            return Some(Pause::new(PauseReason::Held, "The work has been on hold since the host stopped."));
        }
        self.pause_of_child()
    }

    /// The id of the child whose pause the user sees. It is `None` if they see the thread's own, or none.
    pub(crate) fn child_behind_pause(&self) -> Option<&str> {
        if self.held || self.recovery.pause.is_some() {
            return None;
        }
        let (entry, _) = self.first_paused_child()?;
        Some(&entry.id)
    }

    fn pause_of_child(&self) -> Option<Pause> {
        let (entry, pause) = self.first_paused_child()?;
        let text = format!("The subagent {} (thread {:.8}): {}", entry.name, entry.id, pause.text);
        Some(Pause { text, ..pause.clone() })
    }

    /// The first child with a pause that only the user can end, and that pause.
    fn first_paused_child(&self) -> Option<(&Subagent, &Pause)> {
        for entry in &self.children {
            if let Some(child) = &entry.child
                && let Some(pause) = &child.pause
                && pause.timer.is_none()
            {
                return Some((entry, pause));
            }
        }
        None
    }

    /// Whether its last turn has failed, and only the user can make it go on. Its subagents may still be at work.
    pub(crate) fn is_halted_by_failure(&self) -> bool {
        self.has_failed()
            && !self.has_turn_or_delivery()
            && !self.has_work_waiting()
            && !self.stop.is_under_way()
            && !self.is_changing_conversation()
    }

    /// The ids of its open requests, and of those of its children.
    pub(crate) fn request_ids(&self) -> Vec<String> {
        let mut ids = Vec::new();
        for request in self.work.open_requests() {
            ids.push(request_id(&self.id, request.item.id));
        }
        for child in self.progress_of_children() {
            ids.extend_from_slice(&child.requests);
        }
        ids
    }
}

/// A request's id starts as its thread's does, so that an answer cannot land on another thread's.
fn request_prefix(thread: &str) -> &str {
    &thread[..thread.floor_char_boundary(8)]
}

pub(crate) fn request_id(thread: &str, item: Id) -> String {
    format!("{}-{item}", request_prefix(thread))
}

pub fn parse_request_id(thread: &str, request: &str) -> Option<Id> {
    let after_prefix = request.strip_prefix(request_prefix(thread))?;
    let number = after_prefix.strip_prefix('-')?;
    number.parse().ok().map(Id)
}
