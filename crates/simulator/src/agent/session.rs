//! What outlives each agent process: its saved history, and a record of what it really did.

use std::collections::{BTreeMap, BTreeSet};

use abide_core::model::DelegationTask;

#[derive(Clone, Default)]
pub struct Session {
    /// It is `None` until something has been saved.
    pub id: Option<String>,
    pub history: Vec<HistoryRow>,
    /// The background subagents whose reports are not in the history.
    pub(super) unreported_subagents: BTreeSet<String>,
    /// How often each command ran.
    pub command_runs: BTreeMap<String, u32>,
    /// How often each subagent was started.
    pub subagent_runs: BTreeMap<String, usize>,
    /// The subagents that completed with a report for the model.
    pub completed_subagents: BTreeSet<String>,
    /// Whether the model uses abide's tools.
    pub delegates: bool,
    /// The call of one of those tools that the model is in.
    pub delegation_call: Option<PendingCall>,
    names_made: u32,
}

/// A copy of the agent's own files, which is all of a session that can go to another machine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SavedHistory {
    pub id: Option<String>,
    rows: Vec<HistoryRow>,
    unreported_subagents: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HistoryRow {
    pub uuid: String,
    pub text: String,
    /// Whether the model takes the text for the user's own words.
    pub is_users: bool,
}

/// What `abide mcp` holds of a call.
#[derive(Clone, Default)]
pub struct PendingCall {
    /// What the call asks for is chosen when it is first sent.
    pub sent: Option<SentCall>,
    pub reply: Option<String>,
}

#[derive(Clone, Debug)]
pub struct SentCall {
    pub id: String,
    pub task: DelegationTask,
}

impl HistoryRow {
    /// A row that the agent adds by itself, such as a report or a tool's result.
    pub(super) fn from_agent(text: String) -> Self {
        Self { uuid: String::new(), text, is_users: false }
    }
}

impl Session {
    pub fn saved(&self) -> SavedHistory {
        SavedHistory {
            id: self.id.clone(),
            rows: self.history.clone(),
            unreported_subagents: self.unreported_subagents.clone(),
        }
    }

    /// From now on, this is all that an agent finds of the session.
    pub fn restore(&mut self, saved: SavedHistory) {
        self.id = saved.id;
        self.history = saved.rows;
        self.unreported_subagents = saved.unreported_subagents;
    }

    /// Adds to the history of the session `id`, which takes the place of any other.
    pub(super) fn save(&mut self, id: &str, rows: Vec<HistoryRow>) {
        if rows.is_empty() {
            return;
        }
        if self.id.as_deref() != Some(id) {
            self.history.clear();
            self.id = Some(id.into());
        }
        for row in rows {
            if !row.is_users {
                self.unreported_subagents.retain(|id| !row.text.starts_with(&format!("report of {id}")));
            }
            self.history.push(row);
        }
    }

    pub(super) fn has_reply(&self) -> bool {
        self.delegation_call.as_ref().is_some_and(|call| call.reply.is_some())
    }

    /// Ends the call of one of abide's tools, if that has been answered.
    pub(super) fn take_reply(&mut self) -> Option<String> {
        if self.has_reply() { self.delegation_call.take()?.reply } else { None }
    }

    /// Each name ends in a hyphen, so that none is the start of another.
    pub(super) fn new_name(&mut self, kind: &str) -> String {
        self.names_made += 1;
        format!("{kind}-{}-", self.names_made)
    }
}
