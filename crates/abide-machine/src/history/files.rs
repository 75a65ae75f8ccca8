//! Which files make up a session.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use abide_agents::{HistoryFormat, OpenSessions, Protocol};
use abide_core::problem::{Code, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::bookmark::Bookmark;
use crate::serving::{MachineHome, files_under};

/// One agent's histories on a machine.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentHistories {
    pub protocol: Protocol,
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
    pub subagents: Vec<String>,
}

pub struct SessionFiles {
    pub format: HistoryFormat,
    pub agent_home: PathBuf,
    pub id: String,
    pub bookmark: Bookmark,
    pub subagents: Vec<String>,
    /// The directory of abide's copy.
    pub copies: PathBuf,
}

pub struct Transcript {
    /// The session or the subagent whose it is.
    pub owner: String,
    pub path: PathBuf,
}

pub fn format_of(protocol: Protocol) -> Result<HistoryFormat> {
    let unreadable =
        || Code::Invalid.problem("abide cannot read that agent's histories", "use the thread itself");
    protocol.history_format().ok_or_else(unreadable)
}

/// Every transcript in an agent's own directory.
pub fn all_transcripts(format: HistoryFormat, agent_home: &Path) -> impl Iterator<Item = Transcript> + use<> {
    let files = files_under(&agent_home.join(format.transcripts_dir), format.transcripts_depth);
    files.filter_map(move |path| Some(Transcript { owner: (format.session_of)(&path)?.into(), path }))
}

pub fn length_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

impl SessionFiles {
    pub fn of(session: Session, home: &MachineHome) -> Result<Self> {
        // An id is the agent's word, so it does not go into a path as it is.
        let dir_name = session.id.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        Ok(Self {
            format: format_of(session.histories.protocol)?,
            agent_home: session.histories.home,
            copies: home.histories(&session.thread).join(dir_name),
            id: session.id,
            bookmark: session.bookmark,
            subagents: session.subagents,
        })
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

    /// The session's own transcript. The bookmark remembers where it was found.
    pub fn transcript(&mut self) -> Option<PathBuf> {
        let is_still_there = |path: &PathBuf| path.starts_with(&self.agent_home) && path.is_file();
        if !self.bookmark.transcript.as_ref().is_some_and(is_still_there) {
            let found =
                all_transcripts(self.format, &self.agent_home).find(|found| found.owner == self.id)?;
            self.bookmark.transcript = Some(found.path);
        }
        self.bookmark.transcript.clone()
    }

    /// All its files that are there.
    pub fn files(&mut self) -> Vec<PathBuf> {
        let Some(transcript) = self.transcript() else { return Vec::new() };
        let own_dir = (self.format.session_dir)(&transcript);
        let mut files = vec![transcript];
        if let Some(dir) = own_dir {
            files.extend(files_under(&dir, usize::MAX));
        } else if !self.subagents.is_empty() {
            let all = all_transcripts(self.format, &self.agent_home);
            files.extend(all.filter(|found| self.subagents.contains(&found.owner)).map(|found| found.path));
        }
        files
    }

    /// Its own transcript and its subagents', by their owners.
    pub fn transcripts(&mut self) -> BTreeMap<String, PathBuf> {
        let owner_of = self.format.session_of;
        self.files().into_iter().filter_map(|path| Some((owner_of(&path)?.into(), path))).collect()
    }

    pub fn has_unread(&mut self) -> bool {
        self.transcripts().iter().any(|(owner, path)| length_of(path) > self.bookmark.position_in(owner))
    }
}
