//! The histories that agents keep for themselves: where they are, and what their lines say.

use std::path::{Path, PathBuf};

use abide_core::agent::{ToolCall, ToolResult};
use abide_core::model::{Author, HistoryEntry, Id, Mode, Time, ToolState, clip};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::surroundings::{AgentHome, Surroundings};

/// How one kind of agent keeps its histories. A transcript is a file with a JSON object on each line.
pub struct HistoryFormat<Reader> {
    pub home: AgentHome,
    /// The directories in the agent's home that hold the transcripts.
    pub transcript_dirs: &'static [&'static str],
    /// How many levels under such a directory they are, at most.
    pub transcripts_depth: usize,
    /// It gives `None` for a file that is no transcript.
    pub name_of: fn(&Path) -> Option<TranscriptName<'_>>,
    /// How much of a session's id the name of its transcript holds, if not all.
    pub id_chars_in_name: Option<usize>,
    /// Returns a directory in which all belongs to the session with this transcript. Any other transcripts
    /// of its subagents are then beside its own. Without such a directory, they may be anywhere.
    pub session_dir: fn(&Path) -> Option<PathBuf>,
    /// Reads a transcript's first line. It is `None` if no transcript ever goes on from another.
    pub base_of: Option<FindBase>,
    /// It is `None` if any name that the user gave is in the transcript itself.
    pub titles: Option<TitleIndex>,
    /// An agent that has this keeps no transcripts. Those in abide's copy are made from its database.
    pub database: Option<Database>,
    pub open_sessions: OpenSessions,
    /// Gives the arguments that open a session in the agent's own terminal, unless that would have wider rights
    /// than this mode has.
    pub terminal: Option<OpenTerminal>,
    /// It is `None` if the agent schedules no wake-ups.
    pub wake_ups: Option<WakeUpFiles>,
    /// It is `None` if the agent never deletes a history as it starts to resume that very one.
    pub clean_up: Option<CleanUp>,
    /// It is `None` if abide cannot fork the agent's sessions.
    pub forking: Option<Forking>,
    /// How to make a new session of all of one, for an agent in another directory on another machine.
    pub moving: Forking,
    /// It is `None` if abide only copies the transcripts, and cannot import them.
    pub new_reader: Option<fn() -> Reader>,
}

pub type FindBase = fn(first_line: &[u8]) -> Option<Base>;
pub type OpenTerminal = fn(&Surroundings, session: &str, mode: Option<&Mode>) -> Option<Vec<String>>;

// Deriving these two would require `Reader` to be `Copy` as well.
impl<Reader> Copy for HistoryFormat<Reader> {}

impl<Reader> Clone for HistoryFormat<Reader> {
    fn clone(&self) -> Self {
        *self
    }
}

/// What the name of a transcript's file says.
pub struct TranscriptName<'a> {
    /// The id of the session or the subagent whose it is. Of an owner's files, the one whose name sorts last counts.
    pub owner: &'a str,
    /// The id of this one file, by which another names it as its base.
    pub file_id: &'a str,
    pub is_subagent: bool,
}

impl<'a> TranscriptName<'a> {
    pub(crate) fn of(owner: &'a str) -> Self {
        Self { owner, file_id: owner, is_subagent: false }
    }
}

/// A transcript goes on from the first `bytes` of another file.
pub struct Base {
    pub file_id: String,
    pub bytes: u64,
}

/// A file in the agent's home, of which each line names one session. A later line overrules an earlier one.
#[derive(Clone, Copy)]
pub struct TitleIndex {
    pub file: &'static str,
    pub session_field: &'static str,
    pub title_field: &'static str,
}

/// An SQLite database that holds all of an agent's sessions, and the queries that abide makes of it.
#[derive(Clone, Copy)]
pub struct Database {
    /// Its file, in the agent's home.
    pub file: &'static str,
    /// Gives the id, title, directory, first time and last time of each session that the user began.
    /// If `?1` is not null, it gives only the one with that id.
    pub sessions: &'static str,
    /// Gives a number that changes whenever the session `?1` does, and no row if there is no such session.
    pub size: &'static str,
    /// Gives the id of the session `?1`, and those of its subagents.
    pub family: &'static str,
    /// Gives the lines of the session `?1` that come after the line `?2`, or all if that is null. It leaves out
    /// what is still being written.
    pub lines: &'static str,
    /// With these arguments and the name of a file, the agent takes back a session that it has lost.
    pub restore_args: &'static [&'static str],
    /// Makes that file's text from the lines.
    pub restore_text: fn(lines: &mut Lines) -> String,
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

/// How to keep a session from the clean-up that its agent does at each start.
#[derive(Clone, Copy)]
pub struct CleanUp {
    /// Whether a file with these lines holds no conversation. The agent would delete it, and with it all the other
    /// files of its session.
    pub is_empty: fn(lines: &mut Lines) -> bool,
    /// Returns the line to add to a transcript, after which it counts as used at this time.
    pub renewing_line: fn(Time) -> Option<String>,
}

/// How to make a new session from the first lines of another's transcript.
///
/// The agents can each fork a session themselves, but only in a running process, at a point that abide would have
/// had to note, and some leave the fork dependent on its source. A fork of the lines has none of those limits.
#[derive(Clone, Copy)]
pub struct Forking {
    /// Makes a session's id from a UUID.
    pub new_id: fn(uuid: &str) -> String,
    /// If the line is of a kind that a turn can begin with, this gives its time.
    pub turn_start: fn(line: &[u8]) -> Option<Time>,
    /// Where the fork's transcript goes, given where the source's is. Both start at the agent's home.
    pub place: fn(source: &Path, fork: &SessionFork) -> PathBuf,
    /// Returns the line as the fork is to have it, with no line break. It gives `None` for one to leave out.
    pub rewrite: fn(line: &[u8], fork: &SessionFork) -> Option<Vec<u8>>,
}

/// A fork that is being written.
pub struct SessionFork {
    pub source_id: String,
    pub id: String,
    /// The directory that its agent is to work in.
    pub dir: String,
    pub agent_home: PathBuf,
    pub read: fn(&Path) -> Option<String>,
    pub lines_written: u64,
}

pub(crate) fn parse_time(timestamp: &str) -> Option<Time> {
    let timestamp: jiff::Timestamp = timestamp.parse().ok()?;
    Some(Time(timestamp.as_millisecond()))
}

pub type Lines<'a> = dyn Iterator<Item = Vec<u8>> + 'a;

/// How to tell that a session is open in some process. Each directory is in the agent's home.
#[derive(Clone, Copy)]
pub enum OpenSessions {
    /// The directory has a JSON file for each process, with `sessionId`, `pid` and `procStart`.
    ProcessFiles(&'static str),
    /// The directory has a file for each session, `ID.lock`, which is locked.
    LockFiles(&'static str),
    /// The agent leaves no sign of it.
    Unknown,
}

/// What one line of a transcript says.
#[derive(Default)]
pub struct ParsedLine {
    pub at: Option<Time>,
    /// The number of the input that it holds, if abide sent that.
    pub input: Option<Id>,
    pub entries: Vec<ParsedEntry>,
    pub session: SessionInfo,
}

pub enum ParsedEntry {
    /// Something happened in the conversation.
    Conversation(HistoryEntry),
    /// A subagent was set to work, and has a transcript of its own. If that is gone, `call` stands for it.
    Subagent { id: String, name: String, call: Option<HistoryEntry> },
    /// A call whose output is only a preview. The whole is in this `file` in the session's directory.
    LongOutput { call: HistoryEntry, file: PathBuf },
    /// An image that belongs to the user's next message.
    Image(Vec<u8>),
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

    /// `encoded` is base64, or a data URL.
    pub(crate) fn add_image(&mut self, encoded: &str) {
        let base64 = encoded.split_once(";base64,").map_or(encoded, |(_, base64)| base64);
        match BASE64_STANDARD.decode(base64) {
            Ok(bytes) if !bytes.is_empty() => self.entries.push(ParsedEntry::Image(bytes)),
            _ => self.skip("in part, for an image that it does not hold"),
        }
    }

    /// The entries that belong to the conversation as they are.
    pub fn conversation(&self) -> impl Iterator<Item = &HistoryEntry> {
        self.entries.iter().filter_map(|entry| match entry {
            ParsedEntry::Conversation(entry) => Some(entry),
            _ => None,
        })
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

    pub fn iter(&self) -> impl Iterator<Item = &(String, ToolCall)> {
        self.0.iter()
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

/// Returns what is between `<tag>` and `</tag>`.
pub(crate) fn inside_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, after_opening) = text.split_once(&format!("<{tag}>"))?;
    let (inside, _) = after_opening.split_once(&format!("</{tag}>"))?;
    Some(inside)
}

/// The number of an input, from the name that abide gave it: this prefix, a seed, a separator and the number.
pub(crate) fn input_named(name: &str, prefix: &str) -> Option<Id> {
    let (_, number) = name.strip_prefix(prefix)?.split_once(['-', '_'])?;
    number.parse().ok().map(Id)
}
