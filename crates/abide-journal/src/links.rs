//! The conversation with each thread's agent process: how far it has got, the outbox, and what the agent offers.

use abide_core::model::Time;
use rusqlite::{Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::batch::LogPosition;
use crate::sql::{Json, Sql, body, int, unsigned};
use crate::{Batch, Reader, Result, ThreadNumber};

/// Where the conversation with a thread's agent process stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AgentLink {
    /// How far the keeper's log has been read.
    pub position: u64,
    /// The time of the last record there.
    pub last_sign: Option<Time>,
    /// The number of the last line that was put in the outbox.
    pub written: u64,
    /// The adapter's state, as JSON.
    pub adapter: String,
}

impl Batch<'_> {
    pub fn save_link(&mut self, thread: ThreadNumber, link: &AgentLink) -> Result<()> {
        let sql = "INSERT INTO links VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT DO UPDATE SET position = ?2, last_sign = ?3, written = ?4, adapter = ?5";
        let last_sign = link.last_sign.map(|time| time.0);
        self.db().run(sql, params![thread, int(link.position), last_sign, int(link.written), link.adapter])
    }

    /// Saves a link of which nothing has changed but how far the log has been read.
    ///
    /// Most commits are of one delta. Its row then carries the position, so that the commit writes two pages and
    /// not three.
    pub fn save_position(&mut self, thread: ThreadNumber, link: &AgentLink) -> Result<()> {
        if !self.deltas.keys().any(|(with_delta, _)| *with_delta == thread) {
            return self.save_link(thread, link);
        }
        self.positions.insert(thread, LogPosition { position: link.position, last_sign: link.last_sign });
        Ok(())
    }

    /// This has to come before any of the thread's deltas is deleted, since the position would go with it.
    pub(crate) fn move_position_into_link(&mut self, thread: ThreadNumber) -> Result<()> {
        match self.reader().link(thread)? {
            Some(link) => self.save_link(thread, &link),
            None => Ok(()),
        }
    }

    /// Forgets the link, and the lines that were meant for its process and no other.
    pub fn drop_link(&mut self, thread: ThreadNumber) -> Result<()> {
        self.db().run("DELETE FROM links WHERE thread = ?1", [thread])?;
        // The next agent has a log of its own.
        self.db().run("UPDATE deltas SET position = NULL WHERE thread = ?1", [thread])?;
        self.confirm_lines(thread, u64::MAX)
    }

    pub fn add_to_outbox(&mut self, thread: ThreadNumber, number: u64, line: &str) -> Result<()> {
        self.db().run("INSERT INTO outbox VALUES (?1, ?2, ?3)", params![thread, int(number), line])
    }

    /// The keeper has the lines up to this number, so they leave the outbox.
    pub fn confirm_lines(&mut self, thread: ThreadNumber, up_to: u64) -> Result<()> {
        self.db().run("DELETE FROM outbox WHERE thread = ?1 AND number <= ?2", params![thread, int(up_to)])
    }

    pub fn save_catalog(&mut self, agent: &str, dir: &str, catalog: &impl Serialize) -> Result<()> {
        self.db()
            .run("INSERT OR REPLACE INTO catalogs VALUES (?1, ?2, ?3)", params![agent, dir, Json(catalog)])
    }
}

impl Reader<'_> {
    pub fn link(self, thread: ThreadNumber) -> Result<Option<AgentLink>> {
        let sql = "SELECT position, last_sign, written, adapter FROM links WHERE thread = ?1";
        let link = self.0.one(sql, [thread], |row| {
            let LogPosition { position, last_sign } = log_position_in(row)?;
            Ok(AgentLink { position, last_sign, written: unsigned(row, 2)?, adapter: row.get(3)? })
        })?;
        let Some(link) = link else { return Ok(None) };

        let sql = "SELECT position, last_sign FROM deltas WHERE thread = ?1 AND position > ?2
                   ORDER BY position DESC LIMIT 1";
        match self.0.one(sql, params![thread, int(link.position)], log_position_in)? {
            Some(LogPosition { position, last_sign }) => Ok(Some(AgentLink { position, last_sign, ..link })),
            None => Ok(Some(link)),
        }
    }

    /// The unconfirmed lines with numbers above `after`, in order, each with its number.
    pub fn outbox(self, thread: ThreadNumber, after: u64) -> Result<Vec<(u64, String)>> {
        let sql = "SELECT number, line FROM outbox WHERE thread = ?1 AND number > ?2 ORDER BY number";
        self.0.all(sql, params![thread, int(after)], |row| Ok((unsigned(row, 0)?, row.get(1)?)))
    }

    /// The agent's catalog for `dir`, or else its newest.
    pub fn catalog<T: DeserializeOwned>(self, agent: &str, dir: &str) -> Result<Option<T>> {
        let sql = "SELECT body FROM catalogs WHERE agent = ?1 ORDER BY dir = ?2 DESC, rowid DESC LIMIT 1";
        self.0.one(sql, [agent, dir], body)
    }
}

fn log_position_in(row: &Row) -> rusqlite::Result<LogPosition> {
    let last_sign: Option<i64> = row.get(1)?;
    Ok(LogPosition { position: unsigned(row, 0)?, last_sign: last_sign.map(Time) })
}
