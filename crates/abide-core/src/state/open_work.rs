//! What the agent process has begun, and not finished.
use serde::{Deserialize, Serialize};

use crate::stored::{
    Background, Failure, Id, Item, OpenItem, Report, Request, RequestKind, Subagent, TentativeFailure, Time,
    is_default,
};

/// An agent's own history lags behind by no more than this many calls or commands.
const MAX_RECENT: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OpenWork {
    #[serde(skip_serializing_if = "is_default")]
    pub turn: Option<Turn>,
    /// What the agent is doing, where no item shows it.
    #[serde(skip_serializing_if = "is_default")]
    pub activity: Option<String>,
    /// The texts that are streaming, and the tool calls that have no result yet.
    #[serde(skip_serializing_if = "is_default")]
    pub items: Vec<OpenItem>,
    /// The items whose subagent is not known yet.
    #[serde(skip_serializing_if = "is_default")]
    pub unfiled_items: Vec<Id>,
    /// The requests that are open, or whose answers have yet to have their effect.
    #[serde(skip_serializing_if = "is_default")]
    pub requests: Vec<Request>,
    /// The native subagents at work.
    #[serde(skip_serializing_if = "is_default")]
    pub subagents: Vec<Subagent>,
    /// The reports of native subagents that the model is about to read.
    #[serde(skip_serializing_if = "is_default")]
    pub reports: Vec<Report>,
    /// The reports that the model will not read before the next message. Nothing waits for these.
    #[serde(skip_serializing_if = "is_default")]
    pub parked_reports: Vec<Report>,
    #[serde(skip_serializing_if = "is_default")]
    pub background: Vec<Background>,
}

/// One unbroken stretch of the agent's work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    /// The item that lists the subagents which it started.
    #[serde(skip_serializing_if = "is_default")]
    pub roster: Option<Id>,
    /// The item that shows its task list.
    #[serde(skip_serializing_if = "is_default")]
    pub todos: Option<Id>,
    /// The last few tool calls to finish. An agent that dies may not have saved their results.
    #[serde(skip_serializing_if = "is_default")]
    pub recent_calls: Vec<Id>,
    /// The last background commands that ended during it, which its model may not have heard.
    #[serde(skip_serializing_if = "is_default")]
    pub ended_background: Vec<Background>,
    /// The turn's failure does not count at once, since an agent that is about to exit reports one too.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tentative_failure: Option<TurnFailure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TurnFailure {
    pub at: Time,
    pub failure: Failure,
}

impl OpenWork {
    pub fn item(&self, key: &str) -> Option<&OpenItem> {
        self.items.iter().find(|open| open.key == key)
    }

    pub fn subagent(&self, id: &str) -> Option<&Subagent> {
        self.subagents.iter().find(|entry| entry.id == id)
    }

    pub fn background_command(&self, id: &str) -> Option<&Background> {
        self.background.iter().find(|command| command.id == id)
    }

    pub fn open_requests(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| request.is_open())
    }

    /// Whether it has a request that some work cannot go on without.
    pub fn has_blocking_request(&self) -> bool {
        self.requests.iter().any(Request::is_blocking)
    }

    pub fn trust_request(&self) -> Option<&Request> {
        self.open_requests().find(|request| request.ask().kind == RequestKind::Trust)
    }

    pub fn turn_failure(&self) -> Option<&TurnFailure> {
        self.turn.as_ref()?.tentative_failure.as_ref()
    }

    /// Whether the thread's own model or a native subagent's is running, and so may be calling a tool.
    pub fn has_running_model(&self) -> bool {
        self.turn.is_some() || !self.subagents.is_empty()
    }

    pub fn request_mut(&mut self, id: Id) -> Option<&mut Request> {
        self.requests.iter_mut().find(|request| request.item.id == id)
    }

    /// Removes an open item, and returns it.
    pub fn close_item(&mut self, id: Id) -> Option<Item> {
        let index = self.items.iter().position(|open| open.item.id == id)?;
        Some(self.items.remove(index).item)
    }

    /// Brings every copy of the item up to date.
    pub fn revise_item(&mut self, item: &Item) {
        self.unfiled_items.retain(|id| *id != item.id);
        for open in &mut self.items {
            if open.item.id == item.id {
                open.item = item.clone();
            }
        }
        for request in &mut self.requests {
            if request.item.id == item.id {
                request.item = item.clone();
            }
        }
    }

    pub fn note_finished_call(&mut self, id: Id) {
        if let Some(turn) = &mut self.turn {
            push_recent(&mut turn.recent_calls, id);
        }
    }

    pub fn forget_reports_of(&mut self, subagent: &str) {
        self.reports.retain(|report| report.subagent != subagent);
        self.parked_reports.retain(|report| report.subagent != subagent);
    }

    pub fn park_reports_of(&mut self, subagent: &str) {
        let parked = self.reports.extract_if(.., |report| report.subagent == subagent);
        self.parked_reports.extend(parked);
    }

    pub fn put_background(&mut self, changed: Background) {
        match self.background.iter_mut().find(|command| command.id == changed.id) {
            Some(command) => *command = changed,
            None => self.background.push(changed),
        }
    }

    pub fn end_background(&mut self, id: &str) {
        let Some(index) = self.background.iter().position(|command| command.id == id) else { return };
        let ended = self.background.remove(index);
        if let Some(turn) = &mut self.turn
            && !ended.stopping
        {
            push_recent(&mut turn.ended_background, ended);
        }
    }

    /// Forgets what died with the agent. Its items and subagents have been closed by events of their own, and
    /// its unanswered requests stay open.
    pub fn lose_agent(&mut self) {
        self.turn = None;
        self.activity = None;
        self.unfiled_items.clear();
        self.reports.clear();
        self.parked_reports.clear();
        self.background.clear();
        for request in &mut self.requests {
            request.key = None;
            request.call = None;
        }
    }

    /// Puts back what a failure had closed.
    pub fn undo(&mut self, failure: TentativeFailure) {
        match failure {
            TentativeFailure::Tool(open) => {
                if let Some(turn) = &mut self.turn {
                    turn.recent_calls.retain(|id| *id != open.item.id);
                }
                self.items.push(open);
            }
            TentativeFailure::Request(request) => self.requests.push(request),
            TentativeFailure::Subagent(subagent) => {
                // A subagent that has been resumed since is at work anyway, in a later run.
                if self.subagent(&subagent.id).is_none() {
                    self.reports.retain(|report| report.subagent != subagent.id);
                    self.subagents.push(subagent);
                }
            }
            TentativeFailure::Background(command) => {
                if let Some(turn) = &mut self.turn {
                    turn.ended_background.retain(|ended| ended.id != command.id);
                }
                self.background.push(command);
            }
        }
    }
}

fn push_recent<T>(recent: &mut Vec<T>, newest: T) {
    recent.push(newest);
    let excess = recent.len().saturating_sub(MAX_RECENT);
    recent.drain(..excess);
}
