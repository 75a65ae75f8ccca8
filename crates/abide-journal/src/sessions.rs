//! Which thread has each of the agents' own sessions, and how much of its history the journal holds.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sql::{Json, Sql, body};
use crate::{Batch, Reader, Result, ThreadNumber};

impl Batch<'_> {
    pub fn claim_session(&mut self, session: &str, thread: ThreadNumber) -> Result<()> {
        self.db()
            .run("INSERT INTO sessions VALUES (?1, ?2, '{}') ON CONFLICT DO UPDATE SET thread = ?2 WHERE thread = 0", params![session, thread])
            .map(drop)
    }

    pub fn save_bookmark(&mut self, session: &str, bookmark: &impl Serialize) -> Result<()> {
        self.db()
            .run("UPDATE sessions SET bookmark = ?2 WHERE id = ?1", params![session, Json(bookmark)])
            .map(drop)
    }
}

impl Reader<'_> {
    /// The session's thread and its bookmark.
    pub fn session<T: DeserializeOwned>(self, session: &str) -> Result<Option<(ThreadNumber, T)>> {
        self.0.one("SELECT bookmark, thread FROM sessions WHERE id = ?1 AND thread != 0", [session], |row| {
            Ok((row.get(1)?, body(row)?))
        })
    }

    /// Whether any thread has ever had this session.
    pub fn knows_session(self, session: &str) -> Result<bool> {
        Ok(self.0.one("SELECT 1 FROM sessions WHERE id = ?1", [session], |_| Ok(()))?.is_some())
    }

    /// Whether it was a thread's that has been deleted.
    pub fn is_deleted(self, session: &str) -> Result<bool> {
        Ok(self
            .0
            .one("SELECT 1 FROM sessions WHERE id = ?1 AND thread = 0", [session], |_| Ok(()))?
            .is_some())
    }

    /// The ids of all a thread's subagents.
    pub fn subagent_ids(self, thread: ThreadNumber) -> Result<Vec<String>> {
        self.0.all("SELECT id FROM subagents WHERE thread = ?1", [thread], |row| row.get(0))
    }
}
