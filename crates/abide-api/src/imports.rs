//! Importing a conversation from an agent's own history, and handing one back to its terminal.

use std::collections::BTreeMap;

use abide_core::model::Time;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::environment::CallerEnv;

/// A conversation in an agent's own history.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Conversation {
    /// The agent's own id for the conversation.
    pub id: String,
    pub agent: String,
    pub file: String,
    pub title: String,
    pub dir: String,
    pub updated_at: Time,
    pub bytes: u64,
    /// The thread that holds the conversation, if one does.
    pub thread: Option<String>,
    /// Whether importing all takes it: there is more to read, and its thread was not deleted.
    pub has_new: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewImport {
    /// The conversation's `agent` and `file`, as the list of conversations gave them.
    pub agent: String,
    pub file: String,
    pub env: Option<CallerEnv>,
}

/// One piece of an import.
#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub thread: String,
    /// Whether the import is complete. Until it is, make the call again.
    pub done: bool,
    pub read_bytes: u64,
    pub total_bytes: u64,
    /// How many prompts, messages and tool calls this piece added.
    pub added: usize,
    /// How many of its lines were passed over, for each reason.
    pub skipped: BTreeMap<String, u64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewHandover {
    /// The ids of the background commands that the user has agreed to end. Any other is a conflict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ends_background: Vec<String>,
    pub env: Option<CallerEnv>,
}

/// How to run the agent's own terminal on a thread's conversation.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Handover {
    pub agent: String,
    pub dir: String,
    pub command: Vec<String>,
    /// The caller's own variables, as the agent is to have them. Null if the caller gave none.
    #[serde(default)]
    pub env: Option<CallerEnv>,
    /// On another machine the host has started the command itself, in the thread's terminal of the kind `agent`.
    /// `command` and `env` are then empty.
    #[serde(default)]
    pub is_in_terminal: bool,
}

impl Imported {
    /// Adds what an earlier piece of the same import has counted.
    pub fn count_in(&mut self, earlier: Imported) {
        self.added += earlier.added;
        for (reason, lines) in earlier.skipped {
            *self.skipped.entry(reason).or_default() += lines;
        }
    }
}
