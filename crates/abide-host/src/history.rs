//! An agent's own history of a session: finding it, taking in what abide did not see, and keeping a copy.

mod copy;
mod import;
mod listing;
mod reading;
mod wake_ups;

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use abide_agents::{HistoryFormat, OpenSessions};
use abide_core::Thread;
use abide_journal::ThreadNumber;
use abide_sys as sys;
use serde_json::Value;

pub use self::reading::Bookmark;
use crate::Agent;
use crate::host::Host;
use abide_core::problem::{Code, Result};

/// Every file under `dir`, to this depth.
pub fn files_under(dir: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(dir).max_depth(depth).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// One agent's histories on this machine.
#[derive(Clone)]
pub struct Shelf {
    pub archive: HistoryFormat,
    pub root: PathBuf,
}

/// One session on a shelf, with what the journal knows of it.
#[derive(Clone)]
pub struct Session {
    pub shelf: Shelf,
    pub id: String,
    pub bookmark: Bookmark,
    pub subagents: Vec<String>,
}

impl Shelf {
    fn transcripts(&self) -> impl Iterator<Item = (String, PathBuf)> + use<> {
        let HistoryFormat { transcripts_dir: dir, transcripts_depth: depth, session_of: owner, .. } =
            self.archive;
        files_under(&self.root.join(dir), depth).filter_map(move |path| Some((owner(&path)?.into(), path)))
    }

    /// Whether a process has the session open. abide's own agent counts too.
    pub fn is_open(&self, session: &str) -> bool {
        match self.archive.open_sessions {
            OpenSessions::ProcessFiles(dir) => files_under(&self.root.join(dir), 1).any(|path| {
                let entry: Value = fs::read(path)
                    .ok()
                    .and_then(|json| serde_json::from_slice(&json).ok())
                    .unwrap_or_default();
                let pid = entry["pid"]
                    .as_u64()
                    .filter(|_| entry["sessionId"] == session)
                    .and_then(|pid| pid.try_into().ok());
                pid.is_some_and(|pid| {
                    sys::is_same_process(pid, entry["procStart"].as_str().unwrap_or_default())
                })
            }),
            OpenSessions::LockFiles(dir) => File::open(self.root.join(dir).join(format!("{session}.lock")))
                .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock))),
        }
    }
}

impl Session {
    /// Two processes on one session would each write a history that lacks the other's work.
    pub fn require_closed(&self, agent: &str) -> Result<()> {
        if self.shelf.is_open(&self.id) {
            return Err(Code::Setup.problem(
                format!("this conversation is still open in {agent} itself"),
                "close it there, and try again",
            ));
        }
        Ok(())
    }

    fn transcript(&mut self) -> Option<PathBuf> {
        let known = self
            .bookmark
            .transcript
            .clone()
            .filter(|path| path.starts_with(&self.shelf.root) && path.is_file());
        let found = known.or_else(|| {
            self.shelf.transcripts().find(|(owner, _)| *owner == self.id).map(|(_, path)| path)
        })?;
        Some(self.bookmark.transcript.insert(found).clone())
    }

    /// All its files that are there.
    fn files(&mut self) -> Vec<PathBuf> {
        let Some(transcript) = self.transcript() else { return Vec::new() };
        let others: Vec<_> = match (self.shelf.archive.session_dir)(&transcript) {
            Some(dir) => files_under(&dir, usize::MAX).collect(),
            None if self.subagents.is_empty() => Vec::new(),
            None => self
                .shelf
                .transcripts()
                .filter(|(owner, _)| self.subagents.contains(owner))
                .map(|(_, path)| path)
                .collect(),
        };
        [vec![transcript], others].concat()
    }

    /// Its own transcript and its subagents', by their ids.
    fn transcripts(&mut self) -> BTreeMap<String, PathBuf> {
        let owner = self.shelf.archive.session_of;
        self.files().into_iter().filter_map(|path| Some((owner(&path)?.into(), path))).collect()
    }
}

impl Host {
    /// `None` if the thread has no session yet, or its agent keeps none that abide can read.
    pub fn session_of(&self, number: ThreadNumber, agent: &Agent) -> Result<Option<Session>> {
        let engine = &self.state().engine;
        let place =
            |thread: &Thread| thread.session.clone().zip(thread.environment.as_ref()?.agent_home.clone());
        let Some(((id, root), archive)) = engine.look(number, place)?.zip(agent.protocol.history_format())
        else {
            return Ok(None);
        };
        let bookmark =
            engine.journal.reader().session(&id)?.map(|(_, bookmark)| bookmark).unwrap_or_default();
        let subagents = engine.journal.reader().subagent_ids(number)?;
        Ok(Some(Session { shelf: Shelf { archive, root: root.into() }, id, bookmark, subagents }))
    }
}
