//! The histories that agents keep for themselves: where they are, and what their lines say.

use std::path::{Path, PathBuf};

use abide_core::agent::{ToolCall, ToolResult};
use abide_core::model::{Author, HistoryEntry, Mode, Time, ToolState, clip};
use serde::{Deserialize, Serialize};

use crate::surroundings::{AgentHome, Surroundings};

/// How one kind of agent keeps its histories.
pub struct HistoryFormat<Reader> {
    pub home: AgentHome,
    /// The directory in the agent's home that holds the transcripts.
    pub transcripts_dir: &'static str,
    /// How many levels under that directory they are.
    pub transcripts_depth: usize,
    /// Returns the id of the session or subagent that a file is the transcript of.
    pub session_of: fn(&Path) -> Option<&str>,
    /// Returns a directory in which all belongs to the session with this transcript. Without one, the
    /// transcripts of its subagents lie among the others.
    pub session_dir: fn(&Path) -> Option<PathBuf>,
    pub open_sessions: OpenSessions,
    /// Returns the arguments that open a session in the agent's own terminal, with no wider rights than
    /// this mode has.
    pub terminal_args: fn(&Surroundings, session: &str, mode: Option<&Mode>) -> Vec<String>,
    /// It is `None` if the agent schedules no wake-ups.
    pub wake_ups: Option<WakeUpFiles>,
    pub new_reader: fn() -> Reader,
}

// Deriving these two would require `Reader` to be `Copy` as well.
impl<Reader> Copy for HistoryFormat<Reader> {}

impl<Reader> Clone for HistoryFormat<Reader> {
    fn clone(&self) -> Self {
        *self
    }
}

/// How to remove wake-ups from the files of an agent that is not running, so that it does not restore them.
#[derive(Clone, Copy)]
pub struct WakeUpFiles {
    /// The file that holds those which outlive their session, by its path from the thread's directory.
    pub saved_in: &'static str,
    /// Returns that file's text without the wake-ups that have these ids, or `None` if it has none of them.
    pub saved_without: fn(text: &str, ids: &[String]) -> Option<String>,
    /// Returns the line to add to the transcript that has these lines. `uuid` is a fresh one.
    pub closing_line: fn(lines: &mut Lines, ids: &[String], uuid: &str) -> Option<String>,
}

pub type Lines<'a> = dyn Iterator<Item = Vec<u8>> + 'a;

/// How to tell that a session is open in some process. Each variant names a directory in the agent's home.
#[derive(Clone, Copy)]
pub enum OpenSessions {
    /// The directory has a JSON file for each process, with `sessionId`, `pid` and `procStart`.
    ProcessFiles(&'static str),
    /// The directory has a file for each session, `ID.lock`, which is locked.
    LockFiles(&'static str),
}

/// What one line of a transcript says.
#[derive(Default)]
pub struct ParsedLine {
    pub at: Option<Time>,
    pub entries: Vec<ParsedEntry>,
    pub session: SessionInfo,
}

pub enum ParsedEntry {
    /// Something happened in the conversation.
    Conversation(HistoryEntry),
    /// A subagent was set to work, and has a transcript of its own.
    Subagent { id: String, name: String },
    /// The line was passed over, for this reason.
    Skipped(String),
}

/// What a list of conversations needs to know about a session. Each field is on some early line.
#[derive(Default)]
pub struct SessionInfo {
    pub dir: Option<String>,
    pub is_subagent: bool,
}

impl ParsedLine {
    pub(crate) fn add(&mut self, entry: HistoryEntry) {
        self.entries.push(ParsedEntry::Conversation(entry));
    }

    pub(crate) fn skip(&mut self, reason: &str) {
        self.entries.push(ParsedEntry::Skipped(reason.into()));
    }

    pub(crate) fn skip_unknown(&mut self, kind: &str) {
        self.skip(&format!("of the unknown kind {:?}", clip(kind, 40)));
    }
}

/// The tool calls whose results are still to come, each with its id.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OpenCalls(Vec<(String, ToolCall)>);

impl OpenCalls {
    pub fn begin(&mut self, id: &str, call: ToolCall) {
        self.0.push((id.into(), call));
    }

    pub fn end(&mut self, id: &str) -> Option<ToolCall> {
        let index = self.0.iter().position(|(open_id, _)| open_id == id)?;
        let (_, call) = self.0.remove(index);
        Some(call)
    }

    /// Ends every call as interrupted.
    pub fn cut_off(&mut self, by: &Author, parsed: &mut ParsedLine) {
        for (_, call) in self.0.drain(..) {
            let result = ToolResult { state: ToolState::Interrupted, output: String::new(), diff: None };
            parsed.add(HistoryEntry::Tool(by.clone(), call, result));
        }
    }
}
