//! The interface that every adapter has.

use std::path::{Path, PathBuf};

use abide_core::agent::{Command, Observation, ToolCall};
use abide_core::model::{Attachment, Author, Id, Level, headline};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The conversation with one agent process.
pub trait Adapter {
    /// Takes a line that the agent printed. No line is an error: a bad one is observed as such.
    fn read(&mut self, line: &[u8], files: &dyn Files, out: &mut Output);

    /// Turns a command into lines for the agent.
    fn write(&mut self, command: Command, files: &dyn Files, out: &mut Output);

    /// Says where to find out which inputs the agent has saved. It is `None` if there is no telling.
    fn saved_inputs(&self) -> Option<SavedInputs> {
        None
    }

    /// Returns the input that this line of the agent's history holds.
    fn input_in(&self, _line: &[u8]) -> Option<Id> {
        None
    }

    /// Returns the turns in which the agent may have begun a call that it has not announced yet.
    fn open_turns(&self) -> Vec<OpenTurn> {
        Vec::new()
    }

    /// Takes the lines of an open turn's history, and returns the calls in it that were never announced.
    fn unseen_calls(&self, _by: &Author, _history: &mut dyn Iterator<Item = Vec<u8>>) -> Vec<ToolCall> {
        Vec::new()
    }

    /// Whether the agent is running commands whose shells would die with it.
    fn loses_running_shells(&self) -> bool {
        false
    }

    /// If this is the command line of a shell in which the agent runs a command, returns that command.
    fn command_in(&self, _command_line: &str) -> Option<String> {
        None
    }
}

/// What an adapter has made of lines and commands.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Output {
    pub observations: Vec<Observation>,
    /// The lines for the agent's stdin, without newlines.
    pub lines: Vec<String>,
    pub catalog: Option<Catalog>,
}

impl Output {
    pub(crate) fn observe(&mut self, observation: Observation) {
        self.observations.push(observation);
    }

    pub(crate) fn warn(&mut self, text: impl Into<String>) {
        self.observe(Observation::Notice(Level::Warning, text.into()));
    }

    pub(crate) fn send(&mut self, frame: serde_json::Value) {
        self.lines.push(frame.to_string());
    }
}

/// All that an adapter sees of the disk.
///
/// `resolve`, `read_text` and `read_output` look at the machine where the agent works, which can be slow to answer.
/// Only [`Adapter::read`] may call them, and only for the rare line that needs them.
pub trait Files {
    fn path(&self, attachment: &Attachment) -> PathBuf;

    fn read(&self, attachment: &Attachment) -> Option<Vec<u8>>;

    /// Returns where a write to `path` would land, or `None` if there is no telling.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;

    /// Returns the text of a file, or `None` if it is missing or cannot be read.
    fn read_text(&self, path: &Path) -> Option<String>;

    /// Returns a tool's output from the file in which the agent saved it, fit to be stored: secrets are masked,
    /// and the middle of a huge one is left out. It is `None` if the file cannot be read or masked.
    fn read_output(&self, _path: &Path) -> Option<String> {
        None
    }
}

/// Where to find out which inputs an agent has saved.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SavedInputs {
    /// They are in this file of lines.
    File(PathBuf),
    /// They are in a file of lines with this name, in one of the directories under `root`.
    FileUnder { root: PathBuf, file: String },
    /// The agent saves each input before it says that it has taken it.
    AllTaken,
}

/// A turn of the agent or of a subagent that has not been seen to end.
pub struct OpenTurn {
    pub by: Author,
    pub history: HistoryPlace,
}

pub enum HistoryPlace {
    File(PathBuf),
    /// It is the file whose name has this ending, at most `depth` levels below `root`.
    Under {
        root: PathBuf,
        depth: usize,
        ending: String,
    },
}

/// What an agent offers in one directory, as it last said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Catalog {
    pub models: Vec<ModelListing>,
    /// Sent as a message that starts with `/` and the name.
    pub commands: Vec<Listing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Listing {
    pub name: String,
    pub description: String,
}

impl Listing {
    const DESCRIPTION_CHARS: usize = 100;

    pub(crate) fn new(name: &str, description: &str) -> Self {
        Self { name: name.into(), description: headline(description, Self::DESCRIPTION_CHARS) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ModelListing {
    pub name: String,
    pub description: String,
    /// Set where `name` is an alias: the name by which a thread reports the model once it has run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub full_name: Option<String>,
    /// The efforts that it takes, which may be none. It is left out if the agent did not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub efforts: Option<Vec<String>>,
}

impl From<Listing> for ModelListing {
    fn from(Listing { name, description }: Listing) -> Self {
        Self { name, description, full_name: None, efforts: None }
    }
}

/// A disk with no files and no links.
#[cfg(test)]
pub(crate) struct NoFiles;

#[cfg(test)]
impl Files for NoFiles {
    fn path(&self, attachment: &Attachment) -> PathBuf {
        PathBuf::from(&attachment.name)
    }

    fn read(&self, _: &Attachment) -> Option<Vec<u8>> {
        None
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        Some(path.into())
    }

    fn read_text(&self, _: &Path) -> Option<String> {
        None
    }
}
