//! A thread's [`Past`], looked up in the database.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use abide_core::model::{Id, Item, Response, ResponseSnapshots, Snapshot, Subagent, Time};
use abide_core::{Memory, Past};
use rusqlite::{Connection, Row, params};

use crate::sql::{Sql, body, first, id_in, int};
use crate::{Error, Result, ThreadNumber, responses};

/// The deltas that a batch has taken and not yet written, by thread and item.
pub type UnwrittenDeltas = BTreeMap<(ThreadNumber, Id), String>;

/// The core knows no I/O errors. So a lookup that fails finds nothing, and [`StoredPast::finish`] then
/// throws away whatever was made of that.
pub struct StoredPast<'a> {
    db: &'a Connection,
    thread: ThreadNumber,
    pub unwritten: Option<&'a UnwrittenDeltas>,
    /// The rows that a replay gave, for a thread whose stored ones are of another version.
    pub replayed: Option<&'a Memory>,
    /// While this is set, a text that is stored in parts reads as empty, and `has_skipped_text` is set.
    pub skips_long_texts: bool,
    pub has_skipped_text: Cell<bool>,
    error: RefCell<Option<Error>>,
}

impl<'a> StoredPast<'a> {
    pub fn new(db: &'a Connection, thread: ThreadNumber) -> Self {
        Self {
            db,
            thread,
            unwritten: None,
            replayed: None,
            skips_long_texts: false,
            has_skipped_text: Cell::new(false),
            error: RefCell::new(None),
        }
    }

    /// Gives `result` back only if every lookup worked.
    pub fn finish<T>(self, result: T) -> Result<T> {
        match self.error.into_inner() {
            Some(error) => Err(error),
            None => Ok(result),
        }
    }

    fn or_nothing<T: Default>(&self, found: Result<T>) -> T {
        found.unwrap_or_else(|error| {
            self.error.replace(Some(error));
            T::default()
        })
    }

    fn read_text(&self, id: Id) -> Result<String> {
        let sql = "SELECT text FROM texts WHERE thread = ?1 AND id = ?2";
        let sealed: Option<String> = self.db.one(sql, params![self.thread, int(id.0)], first)?;
        match sealed {
            Some(text) if text.is_empty() => self.read_parts(id),
            Some(text) => Ok(text),
            None => {
                let unwritten = self.unwritten.and_then(|deltas| deltas.get(&(self.thread, id)));
                Ok(deltas_since(self.db, self.thread, id, 0)? + unwritten.map_or("", String::as_str))
            }
        }
    }

    fn read_parts(&self, id: Id) -> Result<String> {
        let sql = "SELECT text FROM text_parts WHERE thread = ?1 AND id = ?2 ORDER BY part";
        let key = params![self.thread, int(id.0)];
        if self.skips_long_texts {
            self.has_skipped_text.set(self.has_skipped_text.get() || self.db.exists(sql, key)?);
            return Ok(String::new());
        }
        concatenate(self.db, sql, key)
    }
}

/// What commits later than `version` added to an open item.
pub fn deltas_since(db: &Connection, thread: ThreadNumber, item: Id, version: u64) -> Result<String> {
    let sql = "SELECT text FROM deltas WHERE thread = ?1 AND item = ?2 AND version > ?3 ORDER BY version";
    concatenate(db, sql, params![thread, int(item.0), int(version)])
}

fn concatenate(db: &Connection, sql: &str, params: impl rusqlite::Params) -> Result<String> {
    let mut text = String::new();
    db.all(sql, params, |row| {
        text.push_str(row.get_ref(0)?.as_str()?);
        Ok(())
    })?;
    Ok(text)
}

/// Reads a whole row of the table `snapshots`.
pub fn snapshots_in(row: &Row) -> rusqlite::Result<ResponseSnapshots> {
    let ended_at: Option<i64> = row.get(5)?;
    let after = ended_at.zip(row.get(6)?).map(|(at, tree)| Snapshot { at: Time(at), tree });
    let before = Snapshot { at: Time(row.get(3)?), tree: row.get(4)? };
    Ok(ResponseSnapshots {
        response: id_in(row, 1)?,
        top: row.get(2)?,
        before,
        after,
        has_borrowed_start: row.get(7)?,
        has_borrowed_end: row.get(8)?,
    })
}

impl Past for StoredPast<'_> {
    fn text(&self, id: Id) -> String {
        self.or_nothing(self.read_text(id))
    }

    fn snapshots_up_to(&self, response: Id) -> Option<ResponseSnapshots> {
        let sql =
            "SELECT * FROM snapshots WHERE thread = ?1 AND response <= ?2 ORDER BY response DESC LIMIT 1";
        self.or_nothing(self.db.one(sql, params![self.thread, int(response.0)], snapshots_in))
    }

    fn item(&self, id: Id) -> Option<Item> {
        if let Some(replayed) = self.replayed {
            return replayed.item(id);
        }
        let sql = "SELECT body FROM items WHERE thread = ?1 AND id = ?2";
        self.or_nothing(self.db.one(sql, params![self.thread, int(id.0)], body))
    }

    fn items(&self, response: Id, before: Id, limit: usize) -> Vec<Item> {
        if let Some(replayed) = self.replayed {
            return replayed.items(response, before, limit);
        }
        let sql = "SELECT body FROM items INDEXED BY items_paged
                   WHERE thread = ?1 AND response = ?2 AND id < ?3 ORDER BY id DESC LIMIT ?4";
        let values = params![self.thread, int(response.0), int(before.0), int(limit as u64)];
        self.or_nothing(self.db.all(sql, values, body))
    }

    fn response_before(&self, before: Id) -> Option<Response> {
        if let Some(replayed) = self.replayed {
            return replayed.response_before(before);
        }
        self.or_nothing(responses::before(self.db, self.thread, before))
    }

    fn response_after(&self, after: Id) -> Option<Response> {
        if let Some(replayed) = self.replayed {
            return replayed.response_after(after);
        }
        self.or_nothing(responses::after(self.db, self.thread, after))
    }

    fn items_after(&self, response: Id, after: Id, limit: usize) -> Vec<Item> {
        if let Some(replayed) = self.replayed {
            return replayed.items_after(response, after, limit);
        }
        let sql = "SELECT body FROM items INDEXED BY items_paged
            WHERE thread = ?1 AND response = ?2 AND id > ?3 ORDER BY id LIMIT ?4";
        let values = params![self.thread, int(response.0), int(after.0), int(limit as u64)];
        self.or_nothing(self.db.all(sql, values, body))
    }

    fn subagent(&self, id: &str) -> Option<Subagent> {
        if let Some(replayed) = self.replayed {
            return replayed.subagent(id);
        }
        let sql = "SELECT body FROM subagents WHERE thread = ?1 AND id = ?2";
        self.or_nothing(self.db.one(sql, params![self.thread, id], body))
    }

    fn subagent_started_by(&self, call: &str) -> Option<Subagent> {
        if let Some(replayed) = self.replayed {
            return replayed.subagent_started_by(call);
        }
        let sql = "SELECT body FROM subagents WHERE thread = ?1 AND call = ?2";
        self.or_nothing(self.db.one(sql, params![self.thread, call], body))
    }

    fn children(&self) -> Vec<Subagent> {
        if let Some(replayed) = self.replayed {
            return replayed.children();
        }
        let sql =
            "SELECT body FROM subagents WHERE thread = ?1 AND body -> 'child' IS NOT NULL ORDER BY first";
        self.or_nothing(self.db.all(sql, [self.thread], body))
    }

    fn roster(&self, roster: Option<Id>) -> Vec<Subagent> {
        if let Some(replayed) = self.replayed {
            return replayed.roster(roster);
        }
        let sql = "SELECT body FROM subagents WHERE thread = ?1 AND roster = ?2 ORDER BY first";
        self.or_nothing(self.db.all(sql, params![self.thread, int(roster.unwrap_or_default().0)], body))
    }
}
