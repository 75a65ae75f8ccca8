//! The conversation with each thread's agent process: how far it has got, the outbox, and what the agent offers.

use abide_core::model::Time;
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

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

    /// Forgets the link, and the lines that were meant for its process and no other.
    pub fn drop_link(&mut self, thread: ThreadNumber) -> Result<()> {
        self.db().run("DELETE FROM links WHERE thread = ?1", [thread])?;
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
        self.0.one(sql, [thread], |row| {
            Ok(AgentLink {
                position: unsigned(row, 0)?,
                last_sign: row.get::<_, Option<i64>>(1)?.map(Time),
                written: unsigned(row, 2)?,
                adapter: row.get(3)?,
            })
        })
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
