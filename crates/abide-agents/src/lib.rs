//! One adapter per protocol. An adapter turns an agent's lines into the core's observations, and the
//! core's commands into lines. It does no I/O and holds no policy.
//!
//! All that an adapter knows of its process is its serialized form, which is committed with each batch of
//! lines. A later version must read it too: add fields with defaults, and never change one.

mod claude;
mod demo;
mod json;
mod protocol;

use std::path::PathBuf;

use abide_core::agent::{Command, Observation};
use abide_core::model::{Attachment, Id};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use protocol::{Capabilities, Launch, Protocol, Setup};

/// The conversation with one agent process.
pub trait Adapter {
    /// Takes a line that the agent printed. No line is an error: a bad one is observed as such.
    fn read(&mut self, line: &[u8], out: &mut Output);

    fn write(&mut self, command: Command, files: &dyn Files, out: &mut Output);

    /// Where the agent saves what it will resume from. `None` if it saves each input as it takes it.
    fn history(&self) -> Option<History> {
        None
    }

    /// The input that this line of the history holds.
    fn input_in(&self, _line: &[u8]) -> Option<Id> {
        None
    }

    /// If this is the command line of a shell in which the agent runs a command: that command.
    fn command_in(&self, _command_line: &str) -> Option<String> {
        None
    }
}

/// An adapter in the form in which it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Record {
    #[serde(rename = "claude/1")]
    Claude(Box<claude::Claude>),
    #[serde(rename = "demo/1")]
    Demo(demo::Demo),
}

impl Record {
    pub fn adapter(&mut self) -> &mut dyn Adapter {
        match self {
            Record::Claude(adapter) => adapter.as_mut(),
            Record::Demo(adapter) => adapter,
        }
    }
}

#[derive(Debug, Default)]
pub struct Output {
    pub observations: Vec<Observation>,
    /// For the agent's stdin, without newlines.
    pub lines: Vec<String>,
    pub catalog: Option<Catalog>,
}

impl Output {
    fn see(&mut self, observation: Observation) {
        self.observations.push(observation);
    }
}

/// The stored attachments.
pub trait Files {
    fn path(&self, attachment: &Attachment) -> PathBuf;
    fn read(&self, attachment: &Attachment) -> Option<Vec<u8>>;
}

/// A file of lines with this name, in one of the directories under `root`.
#[derive(Debug, PartialEq)]
pub struct History {
    pub root: PathBuf,
    pub file: String,
}

/// What an agent offers in one directory, as it last said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Catalog {
    pub models: Vec<Listing>,
    /// Sent as a message that starts with `/` and the name.
    pub commands: Vec<Listing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Listing {
    pub name: String,
    pub description: String,
}
