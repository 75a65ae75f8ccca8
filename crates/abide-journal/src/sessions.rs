//! Which thread has each of the agents' own sessions, and how much of its history the journal holds.
//!
//! A session whose thread was deleted has thread 0, so that importing all does not bring it back.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sql::{Json, Sql, body, first};
use crate::{Batch, Reader, Result, ThreadNumber};

impl Batch<'_> {
    pub fn claim_session(&mut self, session: &str, thread: ThreadNumber) -> Result<()> {
        let sql = "INSERT INTO sessions VALUES (?1, ?2, '{}') ON CONFLICT DO UPDATE SET thread = ?2 WHERE thread = 0";
        self.db().run(sql, params![session, thread])
    }

    pub fn save_bookmark(&mut self, session: &str, bookmark: &impl Serialize) -> Result<()> {
        let sql = "UPDATE sessions SET bookmark = ?2 WHERE id = ?1 AND thread != 0";
        self.db().run(sql, params![session, Json(bookmark)])
    }
}

impl Reader<'_> {
    pub fn thread_of_session(self, session: &str) -> Result<Option<ThreadNumber>> {
        self.0.one("SELECT thread FROM sessions WHERE id = ?1 AND thread != 0", [session], first)
    }

    pub fn bookmark<T: DeserializeOwned>(self, session: &str) -> Result<Option<T>> {
        self.0.one("SELECT bookmark FROM sessions WHERE id = ?1", [session], body)
    }

    /// Whether any thread has ever had this session.
    pub fn knows_session(self, session: &str) -> Result<bool> {
        self.0.exists("SELECT 1 FROM sessions WHERE id = ?1", [session])
    }

    /// The ids of all a thread's subagents.
    pub fn subagent_ids(self, thread: ThreadNumber) -> Result<Vec<String>> {
        self.0.all("SELECT id FROM subagents WHERE thread = ?1", [thread], first)
    }
}
