//! What has changed since a cursor. Each row knows the commit that last changed it, so a client can catch
//! up from any point, over any restart, and no history of changes is kept for it.

use abide_core::VIEWS_VERSION;
use abide_core::model::{Id, Item, Response};
use rusqlite::params;

use crate::past::deltas_since;
use crate::sql::{Sql, body, first, id_in, int, unsigned};
use crate::{Cursor, Reader, Result, ThreadNumber, responses};

/// The rows of one thread that have changed, as they now stand.
#[derive(Debug, Default)]
pub struct Changed {
    /// Whether its state has.
    pub thread: bool,
    pub responses: Vec<Response>,
    pub items: Vec<Item>,
    /// The text that was added to each open item.
    pub deltas: Vec<(Id, String)>,
}

impl Changed {
    pub fn only_state() -> Self {
        Self { thread: true, ..Self::default() }
    }
}

impl Reader<'_> {
    /// Whether all that a client saw up to `cursor` is still true.
    pub fn continues(self, cursor: &Cursor) -> Result<bool> {
        let sql = "SELECT version FROM epochs WHERE epoch = ?1";
        let last = self.0.one(sql, [&cursor.epoch], |row| unsigned(row, 0))?;
        Ok(cursor.version <= last.unwrap_or(0))
    }

    pub fn threads_changed(self, since: u64) -> Result<Vec<ThreadNumber>> {
        let sql = "SELECT number FROM threads WHERE version > ?1 UNION SELECT thread FROM deltas WHERE version > ?1";
        self.0.all(sql, [int(since)], first)
    }

    /// `None` where a fresh load is the shorter way: over `limit` rows have changed, or they await a rebuild.
    pub fn changed(self, thread: ThreadNumber, since: u64, limit: usize) -> Result<Option<Changed>> {
        let mut changed = Changed::default();
        let sql = "SELECT DISTINCT item FROM deltas WHERE thread = ?1 AND version > ?2";
        for item in self.0.all(sql, params![thread, int(since)], |row| id_in(row, 0))? {
            changed.deltas.push((item, deltas_since(self.0, thread, item, since)?));
        }
        let sql = "SELECT views_version FROM threads WHERE number = ?1 AND version > ?2";
        match self.0.one(sql, params![thread, int(since)], first)? {
            None => return Ok(Some(changed)),
            Some(VIEWS_VERSION) => changed.thread = true,
            Some(_) => return Ok(None),
        }

        let sql =
            "SELECT body FROM items INDEXED BY items_changed WHERE thread = ?1 AND version > ?2 LIMIT ?3";
        changed.items = self.0.all(sql, params![thread, int(since), int(limit as u64 + 1)], body)?;
        changed.items.sort_by_key(|item| item.id);
        changed.responses = responses::changed(self.0, thread, since, limit + 1)?;
        let is_short = changed.items.len() <= limit && changed.responses.len() <= limit;
        Ok(is_short.then_some(changed))
    }
}
