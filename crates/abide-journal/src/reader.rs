//! Lookups. Each goes by an index, so none costs more as the journal grows.

use std::cell::RefCell;
use std::collections::BTreeMap;

use abide_core::model::{Id, Item, Response, Subagent, Time};
use abide_core::{Past, Thread};
use rusqlite::{Connection, params};
use serde::de::DeserializeOwned;

use crate::batch::Unwritten;
use crate::sql::{Sql, body, int, unsigned};
use crate::{AgentLink, Error, KeyedCall, Result, ThreadNumber};

#[derive(Clone, Copy)]
pub struct Reader<'a>(pub(crate) &'a Connection);

/// A place in the list of threads, which has those that need the user first, and then the newest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ListPlace([i64; 3]);

impl ListPlace {
    pub const START: Self = Self([i64::MAX; 3]);
}

impl std::fmt::Display for ListPlace {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}.{}.{}", self.0[0], self.0[1], self.0[2])
    }
}

impl std::str::FromStr for ListPlace {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let mut parts = text.splitn(3, '.');
        let mut next = || parts.next().unwrap_or_default().parse();
        Ok(Self([next()?, next()?, next()?]))
    }
}

impl Reader<'_> {
    /// Up to two threads whose ids start with `prefix`: enough to tell none from one from several.
    pub fn find(self, prefix: &str) -> Result<Vec<(ThreadNumber, String)>> {
        let sql = "SELECT number, id FROM threads WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 2";
        self.0.all(sql, [prefix], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn thread(self, number: ThreadNumber) -> Result<Thread> {
        let thread = self.0.one("SELECT state FROM threads WHERE number = ?1", [number], body)?;
        Ok(thread.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn list(
        self,
        archived: bool,
        ListPlace(after): ListPlace,
        limit: usize,
    ) -> Result<Vec<(ThreadNumber, ListPlace)>> {
        let sql = "SELECT needs_user, updated_at, number FROM threads
            WHERE archived = ?5 AND (needs_user, updated_at, number) < (?1, ?2, ?3)
                   ORDER BY needs_user DESC, updated_at DESC, number DESC LIMIT ?4";
        self.0.all(sql, [after[0], after[1], after[2], int(limit as u64), archived.into()], |row| {
            Ok((row.get(2)?, ListPlace([row.get(0)?, row.get(1)?, row.get(2)?])))
        })
    }

    pub fn number(self, id: &str) -> Result<Option<ThreadNumber>> {
        self.0.one("SELECT number FROM threads WHERE id = ?1", [id], |row| row.get(0))
    }

    pub fn children(self, parent: &str) -> Result<Vec<ThreadNumber>> {
        self.0.all("SELECT number FROM threads WHERE parent = ?1 ORDER BY number", [parent], |row| row.get(0))
    }

    /// The threads for which a starting host has something to do.
    pub fn live(self) -> Result<Vec<ThreadNumber>> {
        self.0.all("SELECT number FROM threads WHERE live", [], |row| row.get(0))
    }

    pub fn key(self, key: &[u8]) -> Result<Option<KeyedCall>> {
        self.0.one("SELECT content, thread, message FROM keys WHERE key = ?1", [key], |row| {
            let message = row.get::<_, Option<i64>>(2)?.map(|id| Id(id.cast_unsigned()));
            Ok(KeyedCall { content: row.get(0)?, thread: row.get(1)?, message })
        })
    }

    pub fn link(self, thread: ThreadNumber) -> Result<Option<AgentLink>> {
        self.0.one(
            "SELECT position, last_sign, written, adapter FROM links WHERE thread = ?1",
            [thread],
            |row| {
                let last_sign = row.get::<_, Option<i64>>(1)?.map(Time);
                Ok(AgentLink {
                    position: unsigned(row, 0)?,
                    last_sign,
                    written: unsigned(row, 2)?,
                    adapter: row.get(3)?,
                })
            },
        )
    }

    /// The unconfirmed lines with numbers above `after`, in order.
    pub fn outbox(self, thread: ThreadNumber, after: u64) -> Result<Vec<(u64, String)>> {
        let sql = "SELECT number, line FROM outbox WHERE thread = ?1 AND number > ?2 ORDER BY number";
        self.0.all(sql, params![thread, int(after)], |row| Ok((unsigned(row, 0)?, row.get(1)?)))
    }

    /// The one for `dir`, or else the agent's newest.
    pub fn catalog<T: DeserializeOwned>(self, agent: &str, dir: &str) -> Result<Option<T>> {
        self.0.one(
            "SELECT body FROM catalogs WHERE agent = ?1 ORDER BY dir = ?2 DESC, rowid DESC LIMIT 1",
            [agent, dir],
            body,
        )
    }

    /// What commits later than `version` added to an open item.
    pub(crate) fn deltas(self, thread: ThreadNumber, item: Id, version: u64) -> Result<String> {
        let sql = "SELECT text FROM deltas WHERE thread = ?1 AND item = ?2 AND version > ?3 ORDER BY version";
        Ok(self
            .0
            .all(sql, params![thread, int(item.0), int(version)], |row| row.get::<_, String>(0))?
            .concat())
    }

    /// Lends `use_past` a thread's past. The core knows no I/O errors, so a lookup that fails finds
    /// nothing, and whatever was made of that is thrown away here.
    pub fn past<T>(self, thread: ThreadNumber, use_past: impl FnOnce(&dyn Past) -> T) -> Result<T> {
        // One lock on the file for all of its lookups, and not one for each.
        let _reading = self.0.is_autocommit().then(|| self.0.unchecked_transaction()).transpose()?;
        self.past_with(thread, &BTreeMap::new(), use_past)
    }

    pub(crate) fn past_with<T>(
        self,
        thread: ThreadNumber,
        unwritten: &Unwritten,
        use_past: impl FnOnce(&dyn Past) -> T,
    ) -> Result<T> {
        let past = Stored { reader: self, thread, unwritten, error: RefCell::new(None) };
        let result = use_past(&past);
        past.error.into_inner().map_or(Ok(result), Err)
    }
}

struct Stored<'a> {
    reader: Reader<'a>,
    thread: ThreadNumber,
    unwritten: &'a Unwritten,
    error: RefCell<Option<Error>>,
}

impl Stored<'_> {
    fn get<T: Default>(&self, lookup: impl FnOnce(&Connection) -> Result<T>) -> T {
        lookup(self.reader.0).map_err(|error| self.error.replace(Some(error))).unwrap_or_default()
    }
}

impl Past for Stored<'_> {
    fn text(&self, id: Id) -> String {
        let sql = "SELECT text FROM texts WHERE thread = ?1 AND id = ?2";
        self.get(|db| match db.one(sql, params![self.thread, int(id.0)], |row| row.get(0))? {
            Some(text) => Ok(text),
            None => Ok(self.reader.deltas(self.thread, id, 0)?
                + self.unwritten.get(&(self.thread, id)).map_or("", String::as_str)),
        })
    }

    fn item(&self, id: Id) -> Option<Item> {
        self.get(|db| {
            db.one(
                "SELECT body FROM items WHERE thread = ?1 AND id = ?2",
                params![self.thread, int(id.0)],
                body,
            )
        })
    }

    fn items(&self, response: Id, before: Id, limit: usize) -> Vec<Item> {
        let sql = "SELECT body FROM items INDEXED BY items_paged
                   WHERE thread = ?1 AND response = ?2 AND id < ?3 ORDER BY id DESC LIMIT ?4";
        self.get(|db| {
            db.all(sql, params![self.thread, int(response.0), int(before.0), int(limit as u64)], body)
        })
    }

    fn response_before(&self, before: Id) -> Option<Response> {
        let sql = "SELECT body FROM responses WHERE thread = ?1 AND id < ?2 ORDER BY id DESC LIMIT 1";
        self.get(|db| db.one(sql, params![self.thread, int(before.0)], body))
    }

    fn subagent(&self, id: &str) -> Option<Subagent> {
        self.get(|db| {
            db.one("SELECT body FROM subagents WHERE thread = ?1 AND id = ?2", params![self.thread, id], body)
        })
    }

    fn subagent_started_by(&self, call: &str) -> Option<Subagent> {
        self.get(|db| {
            db.one(
                "SELECT body FROM subagents WHERE thread = ?1 AND call = ?2",
                params![self.thread, call],
                body,
            )
        })
    }

    fn children(&self) -> Vec<Subagent> {
        let sql =
            "SELECT body FROM subagents WHERE thread = ?1 AND body -> 'child' IS NOT NULL ORDER BY first";
        self.get(|db| db.all(sql, [self.thread], body))
    }

    fn roster(&self, roster: Option<Id>) -> Vec<Subagent> {
        let sql = "SELECT body FROM subagents WHERE thread = ?1 AND roster = ?2 ORDER BY first";
        self.get(|db| db.all(sql, params![self.thread, int(roster.unwrap_or_default().0)], body))
    }
}
