//! One adapter per protocol. An adapter turns an agent's lines into the core's observations, and the
//! core's commands into lines. It does no I/O and holds no policy.
//!
//! All that an adapter knows of its process is its serialized form, which is committed with each batch of
//! lines. A later version must read it too: add fields with defaults, and never change one.

mod acp;
mod archive;
mod claude;
mod codex;
mod consent;
mod delegation;
mod demo;
mod diff;
mod evidence;
mod folder;
mod gemini;
mod json;
mod opencode;
mod protocol;
mod rpc;
mod surroundings;

use std::path::{Path, PathBuf};

use abide_core::agent::{Command, Observation};
use abide_core::model::{Attachment, Id};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use archive::{Entry, HistoryFormat, HistoryReader, Opening, ParsedLine, Presence, WakeUpFiles};
pub use evidence::{FileQuestion, HistoryEvidence};
pub use folder::{Finding, FolderRules, Source};
pub use protocol::{Capabilities, EndBy, Feature, Launch, Protocol, Setup};
pub use surroundings::Surroundings;

/// What each agent that abide knows would load from a folder.
pub mod folder_rules {
    pub use crate::claude::FOLDER_RULES as CLAUDE;
    pub use crate::codex::FOLDER_RULES as CODEX;
    pub use crate::gemini::FOLDER_RULES as GEMINI;
    pub use crate::opencode::FOLDER_RULES as OPENCODE;
}

/// The conversation with one agent process.
pub trait Adapter {
    /// Takes a line that the agent printed. No line is an error: a bad one is observed as such.
    fn read(&mut self, line: &[u8], files: &dyn Files, out: &mut Output);

    fn write(&mut self, command: Command, files: &dyn Files, out: &mut Output);

    /// Where to find out which inputs the agent has saved. `None` if there is no telling.
    fn history(&self) -> Option<History> {
        None
    }

    /// The input that this line of the history holds.
    fn input_in(&self, _line: &[u8]) -> Option<Id> {
        None
    }

    /// Whether it has commands running whose shells would die with it.
    fn loses_running_shells(&self) -> bool {
        false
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
    #[serde(rename = "codex/1")]
    Codex(Box<codex::Codex>),
    #[serde(rename = "opencode/1")]
    OpenCode(Box<opencode::OpenCode>),
    #[serde(rename = "acp/1")]
    Acp(Box<acp::Acp>),
    #[serde(rename = "demo/1")]
    Demo(demo::Demo),
}

impl Record {
    pub fn adapter(&mut self) -> &mut dyn Adapter {
        match self {
            Record::Claude(adapter) => adapter.as_mut(),
            Record::Codex(adapter) => adapter.as_mut(),
            Record::OpenCode(adapter) => adapter.as_mut(),
            Record::Acp(adapter) => adapter.as_mut(),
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

    fn print(&mut self, frame: serde_json::Value) {
        self.lines.push(frame.to_string());
    }
}

/// All that an adapter sees of the disk: the stored attachments, where links lead, and its agent's settings.
pub trait Files {
    fn path(&self, attachment: &Attachment) -> PathBuf;
    fn read(&self, attachment: &Attachment) -> Option<Vec<u8>>;
    /// Where a write to `path` would land. `None` if there is no telling.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;
    fn read_settings(&self, path: &Path) -> Option<String>;
}

#[derive(Debug, PartialEq)]
pub enum History {
    /// A file of lines.
    File(PathBuf),
    /// A file of lines with this name, in one of the directories under `root`.
    Under { root: PathBuf, file: String },
    /// It saves each input before it says that it has taken it.
    Taken,
}

const TITLE_CHARS: usize = 160;

/// `path` as it reads from `dir`.
fn relative<'a>(path: &'a str, dir: &str) -> &'a str {
    path.strip_prefix(dir).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
}

/// The attachments that go to the model as images, each with its content in base64. Every other is named
/// in `texts` by its path. Model APIs take about 5 MB an image and 20 MB a request, both encoded.
fn images<'a>(
    attachments: &'a [Attachment],
    files: &dyn Files,
    texts: &mut Vec<String>,
    takes_images: bool,
) -> Vec<(&'a Attachment, String)> {
    const TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
    const IMAGE_BYTES: u64 = 3_700_000;
    let (mut images, mut room) = (Vec::new(), if takes_images { 15_000_000 } else { 0 });
    for attachment in attachments {
        let fits =
            TYPES.contains(&attachment.media_type.as_str()) && attachment.bytes <= IMAGE_BYTES.min(room);
        match fits.then(|| files.read(attachment)).flatten() {
            Some(bytes) => {
                room -= attachment.bytes;
                images.push((attachment, BASE64_STANDARD.encode(bytes)));
            }
            None => texts.push(format!("Attached file: {}", files.path(attachment).display())),
        }
    }
    texts.retain(|text| !text.is_empty());
    images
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
