//! What an adapter is told before its agent starts, and how it says to start it.

use std::path::{Path, PathBuf};

use abide_core::model::Settings;
use serde::{Deserialize, Serialize};

use crate::adapter::Output;
use crate::surroundings::Surroundings;

pub struct Setup<'a> {
    pub surroundings: Surroundings<'a>,
    /// The session to resume, if there is one.
    pub session: Option<&'a str>,
    pub settings: &'a Settings,
    /// The model provider that the conversation may go to, besides the configured one.
    pub provider: Option<&'a str>,
    /// A fresh UUID, from which the adapter makes all the ids that it needs.
    pub seed: &'a str,
    /// A private directory that lasts as long as the process.
    pub scratch: &'a Path,
    /// The command of abide's own MCP server, unless delegation is off.
    pub tools: Option<&'a [String]>,
    /// The directory of the thread's attachments.
    pub attachments: &'a Path,
}

impl Setup<'_> {
    /// Enough of the seed to tell this process's ids from another's.
    pub(crate) fn short_seed(&self) -> &str {
        self.seed.get(..8).unwrap_or_default()
    }
}

/// How an agent is best ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EndBy {
    Sigterm,
    ClosingStdin,
    /// This is for an agent that might go on from a command that it has killed as if that had finished.
    KillingIfBusy,
}

/// How to start an agent. `Record` is the adapter that will talk to it.
#[derive(Serialize, Deserialize)]
pub struct Launch<Record> {
    /// An agent that does not speak lines on stdio, or that needs a deputy, is run by this command of abide's
    /// own. The command is given the scratch directory first.
    pub bridge: Option<String>,
    /// The arguments that follow the configured command.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// The files to write before the agent starts, each with its text.
    pub files: Vec<(PathBuf, String)>,
    pub end_by: EndBy,
    pub record: Record,
    pub handshake: Output,
}

impl<Record> Launch<Record> {
    /// A launch that adds nothing to the configured command.
    pub(crate) fn new(record: Record, handshake: Output, end_by: EndBy) -> Self {
        Self { bridge: None, args: Vec::new(), env: Vec::new(), files: Vec::new(), end_by, record, handshake }
    }

    pub(crate) fn map_record<Wrapped>(self, wrap: impl FnOnce(Record) -> Wrapped) -> Launch<Wrapped> {
        let Self { bridge, args, env, files, end_by, record, handshake } = self;
        Launch { bridge, args, env, files, end_by, record: wrap(record), handshake }
    }
}
