//! The histories that agents keep for themselves: where they are, and what their lines tell.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use abide_core::agent::{ToolCall, ToolResult};
use abide_core::model::{Author, HistoryEntry, Time, ToolState};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::{Lenient, parse_object};
use crate::{Surroundings, claude, codex};

/// How one kind of agent keeps them.
#[derive(Clone, Copy)]
pub struct HistoryFormat {
    /// The variable that names the agent's own directory, and its usual name in the user's home.
    pub root: (&'static str, &'static str),
    /// Transcripts are this many levels under this directory of the root.
    pub transcripts: (&'static str, usize),
    /// The session or subagent that a file is the transcript of.
    pub owner: fn(&Path) -> Option<&str>,
    /// A directory in which all belongs to the session with this transcript. Without one, its
    /// subagents' transcripts lie among the others.
    pub own_dir: fn(&Path) -> Option<PathBuf>,
    pub presence: Presence,
    /// The arguments that open a session in the agent's own terminal, with no wider rights than this mode has.
    pub terminal_args: fn(&Surroundings, session: &str, mode: Option<&str>) -> Vec<String>,
    /// `None` if the agent schedules no wake-ups.
    pub wake_ups: Option<WakeUpFiles>,
    pub reader: fn() -> HistoryReader,
}

impl HistoryFormat {
    /// The agent's own directory, when it runs in `dir` with these variables.
    pub fn root_for(&self, env: &BTreeMap<String, String>, dir: &str) -> PathBuf {
        own_dir(self.root, env, dir)
    }
}

pub(crate) fn own_dir(
    (variable, usual_name): (&str, &str),
    env: &BTreeMap<String, String>,
    dir: &str,
) -> PathBuf {
    let var = |name: &str| env.get(name).filter(|value| !value.is_empty()).map(Path::new);
    let named = var(variable).map(|root| Path::new(dir).join(root));
    named.unwrap_or_else(|| var("HOME").unwrap_or(Path::new("")).join(usual_name))
}

/// How to remove wake-ups from the files of an agent that is not running, so that it does not restore them.
#[derive(Clone, Copy)]
pub struct WakeUpFiles {
    /// The file that holds those which outlive their session, by its path from the thread's directory.
    pub saved_in: &'static str,
    /// That file's text without the wake-ups that have these ids. `None` if it has none of them.
    pub saved_without: fn(text: &str, ids: &[String]) -> Option<String>,
    /// The line to add to the transcript that has these lines. `uuid` is a fresh one.
    pub closing_line: fn(lines: &mut Lines, ids: &[String], uuid: &str) -> Option<String>,
}

pub(crate) type Lines<'a> = dyn Iterator<Item = Vec<u8>> + 'a;

/// How to tell that a session is open in some process. Each names a directory of the root.
#[derive(Clone, Copy)]
pub enum Presence {
    /// It has a JSON file for each process, with `sessionId`, `pid` and `procStart`.
    Register(&'static str),
    /// It has a file for each session, `ID.lock`, which is locked.
    Locks(&'static str),
}

/// Reads one transcript, line by line. It is stored with the position that it has got to.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HistoryReader {
    Claude(claude::HistoryReader),
    Codex(codex::HistoryReader),
}

pub enum Entry {
    HistoryEntry(HistoryEntry),
    /// A subagent was set to work, and has a transcript of its own.
    Subagent {
        id: String,
        name: String,
    },
    /// The line was passed over, for this reason.
    Skipped(String),
}

/// What one line says.
#[derive(Default)]
pub struct ParsedLine {
    pub at: Option<Time>,
    pub entries: Vec<Entry>,
    pub opening: Opening,
}

/// What a conversation is listed by. Each is on some early line.
#[derive(Default)]
pub struct Opening {
    pub dir: Option<String>,
    pub is_subagents: bool,
}

impl ParsedLine {
    pub(crate) fn tell(&mut self, told: HistoryEntry) {
        self.entries.push(Entry::HistoryEntry(told));
    }

    pub(crate) fn unknown(&mut self, kind: &str) {
        self.entries
            .push(Entry::Skipped(format!("of the unknown kind {:?}", abide_core::model::clip(kind, 40))));
    }
}

impl HistoryReader {
    pub fn read(&mut self, line: &[u8], by: &Author) -> ParsedLine {
        let (line, mut heard) =
            (line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii(), ParsedLine::default());
        match parse_object(line) {
            _ if line.is_empty() => {}
            Err(_) => heard.entries.push(Entry::Skipped("torn, or not JSON".into())),
            Ok(row) => {
                heard.at = time(&row["timestamp"]);
                match self {
                    HistoryReader::Claude(reader) => reader.read(&row, by, &mut heard),
                    HistoryReader::Codex(reader) => reader.read(&row, by, &mut heard),
                }
            }
        }
        heard
    }

    /// It is to go on from a later line.
    pub fn skip(&mut self) {
        if let HistoryReader::Claude(reader) = self {
            *reader = claude::HistoryReader::default();
        }
    }

    /// No more will come, so the calls that have no result were cut off.
    pub fn finish(&mut self, by: &Author) -> ParsedLine {
        let mut heard = ParsedLine::default();
        match self {
            HistoryReader::Claude(reader) => reader.calls.cut_off(by, &mut heard),
            HistoryReader::Codex(reader) => reader.calls.cut_off(by, &mut heard),
        }
        heard
    }
}

fn time(stamp: &Value) -> Option<Time> {
    stamp.text().parse::<jiff::Timestamp>().ok().map(|time| Time(time.as_millisecond()))
}

/// The calls whose results are still to come, by their ids.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Calls(Vec<(String, ToolCall)>);

impl Calls {
    pub fn begin(&mut self, id: &str, call: ToolCall) {
        self.0.push((id.into(), call));
    }

    pub fn end(&mut self, id: &str) -> Option<ToolCall> {
        self.0.extract_if(.., |(known, _)| known == id).next().map(|(_, call)| call)
    }

    pub fn cut_off(&mut self, by: &Author, heard: &mut ParsedLine) {
        for (_, call) in self.0.drain(..) {
            heard.tell(HistoryEntry::Tool(by.clone(), call, result(ToolState::Interrupted, String::new())));
        }
    }
}

pub(crate) fn result(state: ToolState, output: String) -> ToolResult {
    ToolResult { state, output, diff: None }
}
