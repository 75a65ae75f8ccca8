//! What has changed since a cursor. Each row knows the commit that last changed it, so a client can catch
//! up from any point, over any restart, and no history of changes is kept for it.

use std::fmt;

use abide_core::model::{Id, Item, Response};
use rusqlite::params;

use crate::sql::{Json, Sql, body, int, unsigned};
use crate::{Reader, Result, ThreadNumber};

/// A commit. Power loss or a restore reuses versions, but never under the same epoch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cursor {
    pub epoch: String,
    pub version: u64,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.epoch, self.version)
    }
}

impl Cursor {
    pub fn parse(text: &str) -> Option<Self> {
        let (epoch, version) = text.split_once('.')?;
        Some(Self { epoch: epoch.into(), version: version.parse().ok()? })
    }
}

/// The rows of one thread that have changed, as they now stand.
#[derive(Debug, Default)]
pub struct Changed {
    /// Whether its state has.
    pub thread: bool,
    pub responses: Vec<Response>,
    pub items: Vec<Item>,
    /// The text that was added to open items.
    pub deltas: Vec<(Id, String)>,
}

impl Reader<'_> {
    /// Whether all that a client saw up to `cursor` is still true.
    pub fn continues(self, cursor: &Cursor) -> Result<bool> {
        let last = self
            .0
            .one("SELECT version FROM epochs WHERE epoch = ?1", [&cursor.epoch], |row| unsigned(row, 0))?;
        Ok(cursor.version <= last.unwrap_or(0))
    }

    pub fn threads_changed(self, version: u64) -> Result<Vec<ThreadNumber>> {
        let sql = "SELECT number FROM threads WHERE version > ?1 UNION SELECT thread FROM deltas WHERE version > ?1";
        self.0.all(sql, [int(version)], |row| row.get(0))
    }

    /// `None` if more than `limit` items or responses have changed, when a fresh load is the shorter way.
    pub fn changed(self, thread: ThreadNumber, version: u64, limit: usize) -> Result<Option<Changed>> {
        let (db, since) = (self.0, params![thread, int(version)]);
        let mut changed = Changed::default();
        let open = "SELECT DISTINCT item FROM deltas WHERE thread = ?1 AND version > ?2";
        for item in db.all(open, since, |row| unsigned(row, 0).map(Id))? {
            changed.deltas.push((item, self.deltas(thread, item, version)?));
        }
        changed.thread =
            db.one("SELECT 1 FROM threads WHERE number = ?1 AND version > ?2", since, |_| Ok(()))?.is_some();
        if !changed.thread {
            return Ok(Some(changed));
        }
        let items =
            "SELECT body FROM items INDEXED BY items_changed WHERE thread = ?1 AND version > ?2 LIMIT ?3";
        changed.items = db.all(items, params![thread, int(version), int(limit as u64 + 1)], body)?;
        changed.items.sort_by_key(|item| item.id);
        // Only a thread's newest response ever changes, so those that have are its last few.
        let responses = "SELECT body, version FROM responses WHERE thread = ?1 ORDER BY id DESC";
        let mut statement = db.prepare_cached(responses)?;
        for row in statement.query_map([thread], |row| Ok((row.get(0)?, unsigned(row, 1)?)))?.take(limit + 1)
        {
            match row? {
                (Json(response), changed_at) if changed_at > version => changed.responses.push(response),
                _ => break,
            }
        }
        changed.responses.reverse();
        Ok(Some(changed).filter(|changed| changed.items.len().max(changed.responses.len()) <= limit))
    }
}
