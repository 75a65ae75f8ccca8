//! Which of an agent's files make up a session.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use abide_agents::{HistoryFormat, HistoryKind, OpenSessions};
use abide_core::model::OwnTurns;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::bookmark::Bookmark;
use super::database::AgentDatabase;
use super::transcript::{TranscriptFiles, length_of};
use crate::serving::{MachineHome, files_under};

/// One agent's histories on a machine.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentHistories {
    pub kind: HistoryKind,
    /// The agent's own directory.
    pub home: PathBuf,
}

/// A thread's session, with what the journal knows of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Session {
    pub histories: AgentHistories,
    pub id: String,
    pub thread: String,
    pub bookmark: Bookmark,
    pub own_turns: OwnTurns,
    pub subagents: Vec<String>,
}

pub struct SessionFiles {
    pub format: HistoryFormat,
    pub agent_home: PathBuf,
    pub id: String,
    pub bookmark: Bookmark,
    pub own_turns: OwnTurns,
    pub subagents: Vec<String>,
    /// The directory of abide's copy. Each file is at the same place in it as in the agent's home.
    pub copies: PathBuf,
}

impl SessionFiles {
    pub fn of(session: Session, home: &MachineHome) -> Self {
        Self {
            format: session.histories.kind.format(),
            agent_home: session.histories.home,
            copies: home.histories(&session.thread).join(as_file_name(&session.id)),
            id: session.id,
            bookmark: session.bookmark,
            own_turns: session.own_turns,
            subagents: session.subagents,
        }
    }

    pub fn is_open(&self) -> bool {
        match self.format.open_sessions {
            OpenSessions::ProcessFiles(dir) => {
                files_under(&self.agent_home.join(dir), 1).any(|file| self.is_held_by(&file))
            }
            OpenSessions::LockFiles(dir) => {
                let lock = File::open(self.agent_home.join(dir).join(format!("{}.lock", self.id)));
                lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
            }
            OpenSessions::Unknown => false,
        }
    }

    /// Whether this file tells of a living process that has the session open.
    fn is_held_by(&self, process_file: &Path) -> bool {
        let entry: Value =
            serde_json::from_slice(&fs::read(process_file).unwrap_or_default()).unwrap_or_default();
        let pid = entry["pid"].as_u64().and_then(|pid| u32::try_from(pid).ok());
        let started = entry["procStart"].as_str().unwrap_or_default();
        entry["sessionId"] == self.id && pid.is_some_and(|pid| abide_sys::is_same_process(pid, started))
    }

    /// It is `None` if the agent keeps transcripts, or has no database yet.
    pub fn database(&self) -> io::Result<Option<AgentDatabase>> {
        AgentDatabase::open(self.format, &self.agent_home)
    }

    /// A number that changes whenever the agent adds to the session. It is 0 if the agent has lost that.
    pub fn size(&mut self) -> io::Result<u64> {
        match self.database()? {
            Some(database) => Ok(database.size(&self.id)?.unwrap_or_default()),
            None => Ok(self.transcript().map_or(0, |path| length_of(&path))),
        }
    }

    /// The session's id, as far as the name of its transcript has it.
    pub fn owner(&self) -> &str {
        self.format.id_chars_in_name.and_then(|length| self.id.get(..length)).unwrap_or(&self.id)
    }

    /// The session's own transcript. The bookmark remembers where it was found.
    pub fn transcript(&mut self) -> Option<PathBuf> {
        let is_still_there = |path: &PathBuf| path.starts_with(&self.agent_home) && path.is_file();
        if self.bookmark.transcript.as_ref().is_some_and(is_still_there) {
            return self.bookmark.transcript.clone();
        }
        self.find_transcript()
    }

    pub fn find_transcript(&mut self) -> Option<PathBuf> {
        let all = TranscriptFiles::in_agent_home(self.format, &self.agent_home);
        let path = all.of_owner(self.owner())?;
        self.bookmark.set_transcript(path);
        Some(path.into())
    }

    /// All its files that are there.
    pub fn files(&mut self) -> Vec<PathBuf> {
        let Some(transcript) = self.transcript() else { return Vec::new() };
        let mut files = vec![transcript.clone()];
        if let Some(dir) = (self.format.session_dir)(&transcript) {
            files.extend(files_under(&dir, usize::MAX));
        }
        let found = TranscriptFiles::among(self.format, files.iter().cloned());
        let lacks_subagent = self.subagents.iter().any(|id| found.of_owner(id).is_none());
        if lacks_subagent || found.goes_on_from_another(&transcript) {
            let others = self.transcripts_near(&transcript);
            files.extend(others.bases_of(&transcript).into_iter().map(|base| base.path));
            files.extend(self.subagents.iter().filter_map(|id| others.of_owner(id)).map(PathBuf::from));
        }
        files
    }

    /// The transcripts among which are those of its subagents, but for any in its own directory.
    pub fn transcripts_near(&self, transcript: &Path) -> TranscriptFiles {
        match transcript.parent() {
            Some(dir) if (self.format.session_dir)(transcript).is_some() => {
                TranscriptFiles::among(self.format, files_under(dir, 1))
            }
            _ => TranscriptFiles::in_agent_home(self.format, &self.agent_home),
        }
    }

    /// The directory for copies that have been set aside, beside that of the current ones.
    pub fn replaced_dir(&self) -> PathBuf {
        self.copies.with_extension("replaced")
    }

    pub fn copied_transcripts(&self) -> TranscriptFiles {
        TranscriptFiles::among(self.format, files_under(&self.copies, usize::MAX))
    }
}

/// An id is the agent's word, so it does not go into a path as it is.
fn as_file_name(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
