//! One commit. Dropping a batch undoes it.

use std::collections::BTreeMap;

use abide_core::model::{Id, TextChange, Time};
use abide_core::{Event, Past, Row, Thread};
use rusqlite::{Connection, params};

use crate::sql::{Json, Sql, int};
use crate::{AgentLink, Cursor, Journal, KeyedCall, Reader, Result, ThreadNumber};

/// A cursor from further back than this many hosts is answered with a fresh load.
const EPOCHS_KEPT: i64 = 100;

pub(crate) type Unwritten = BTreeMap<(ThreadNumber, Id), String>;

pub struct Batch<'a> {
    journal: &'a mut Journal,
    version: i64,
    /// The connection's count of changed rows when the batch began.
    changes: u64,
    /// Deltas are joined here, so that a burst of them costs one row.
    deltas: Unwritten,
}

impl Journal {
    pub fn batch(&mut self) -> Result<Batch<'_>> {
        self.connection.run("BEGIN IMMEDIATE", [])?;
        Ok(Batch {
            version: int(self.cursor.version + 1),
            changes: self.connection.total_changes(),
            journal: self,
            deltas: BTreeMap::new(),
        })
    }
}

impl Batch<'_> {
    pub(crate) fn db(&self) -> &Connection {
        &self.journal.connection
    }

    /// Sees what the batch has written, but for deltas of items that are still open.
    pub fn reader(&self) -> Reader<'_> {
        self.journal.reader()
    }

    /// A thread's past with all that the batch has added to it.
    pub fn past<T>(&self, thread: ThreadNumber, use_past: impl FnOnce(&dyn Past) -> T) -> Result<T> {
        self.reader().past_with(thread, &self.deltas, use_past)
    }

    pub fn add_thread(&mut self, id: &str) -> Result<ThreadNumber> {
        self.db().run("INSERT INTO threads VALUES (NULL, ?1, NULL, 0, 0, 0, 0, 0, '{}')", [id])?;
        Ok(ThreadNumber(self.db().last_insert_rowid()))
    }

    pub fn save_thread(&mut self, number: ThreadNumber, thread: &Thread) -> Result<()> {
        let sql = "UPDATE threads SET needs_user = ?2, live = ?3, updated_at = ?4, version = ?5, state = ?6,
            parent = ?7, archived = ?8 WHERE number = ?1";
        let values = params![
            number,
            thread.needs_user(),
            thread.is_live(),
            thread.updated_at.0,
            self.version,
            Json(thread),
            thread.parent.as_ref().map(|parent| &parent.id),
            thread.archived
        ];
        self.db().run(sql, values).map(drop)
    }

    /// Appends `events`, of which the last has the number `last`.
    pub fn append(&mut self, thread: ThreadNumber, last: Id, events: &[(Time, Event)]) -> Result<()> {
        for ((at, event), id) in events.iter().zip(last.0 + 1 - events.len() as u64..) {
            self.db().run(
                "INSERT INTO events VALUES (?1, ?2, ?3, ?4)",
                params![thread, int(id), at.0, Json(event)],
            )?;
        }
        Ok(())
    }

    pub fn put(&mut self, thread: ThreadNumber, row: &Row) -> Result<()> {
        let (db, version) = (self.db(), self.version);
        match row {
            Row::Response(response) => db.run(
                "INSERT OR REPLACE INTO responses VALUES (?1, ?2, ?3, ?4)",
                params![thread, int(response.id.0), version, Json(response)],
            ),
            Row::Item(item) => db.run(
                "INSERT OR REPLACE INTO items VALUES (?1, ?2, ?3, ?4, ?5)",
                params![thread, int(item.id.0), int(item.response.0), version, Json(item)],
            ),
            Row::Subagent(entry) => {
                let roster = int(entry.roster.unwrap_or_default().0);
                db.run(
                    "INSERT OR REPLACE INTO subagents VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                    params![thread, entry.id, roster, int(entry.first.0), entry.call, Json(entry)],
                )?;
                // Clients see an entry as a part of its roster.
                db.run(
                    "UPDATE items SET version = ?3 WHERE thread = ?1 AND id = ?2",
                    params![thread, roster, version],
                )
            }
        }
        .map(drop)
    }

    pub fn write(&mut self, thread: ThreadNumber, change: TextChange) -> Result<()> {
        match change {
            TextChange::Append { id, text } => self.deltas.entry((thread, id)).or_default().push_str(&text),
            TextChange::Seal { id, whole } => {
                let unwritten = self.deltas.remove(&(thread, id)).unwrap_or_default();
                let text = match whole {
                    Some(whole) => whole,
                    None => self.reader().deltas(thread, id, 0)? + &unwritten,
                };
                self.db()
                    .run("DELETE FROM deltas WHERE thread = ?1 AND item = ?2", params![thread, int(id.0)])?;
                self.db()
                    .run("INSERT INTO texts VALUES (NULL, ?1, ?2, ?3)", params![thread, int(id.0), text])?;
            }
        }
        Ok(())
    }

    pub fn save_key(&mut self, key: &[u8], call: &KeyedCall) -> Result<()> {
        let values = params![key, call.content, call.thread, call.message.map(|id| int(id.0))];
        self.db().run("INSERT INTO keys VALUES (?1, ?2, ?3, ?4)", values).map(drop)
    }

    pub fn save_link(&mut self, thread: ThreadNumber, link: &AgentLink) -> Result<()> {
        let sql = "INSERT INTO links VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT DO UPDATE SET position = ?2, last_sign = ?3, written = ?4, adapter = ?5";
        let last_sign = link.last_sign.map(|time| time.0);
        self.db()
            .run(sql, params![thread, int(link.position), last_sign, int(link.written), link.adapter])
            .map(drop)
    }

    /// Forgets the link, and the lines that were meant for its process and no other.
    pub fn drop_link(&mut self, thread: ThreadNumber) -> Result<()> {
        self.db().run("DELETE FROM links WHERE thread = ?1", [thread])?;
        self.confirm(thread, u64::MAX)
    }

    pub fn post(&mut self, thread: ThreadNumber, number: u64, line: &str) -> Result<()> {
        self.db().run("INSERT INTO outbox VALUES (?1, ?2, ?3)", params![thread, int(number), line]).map(drop)
    }

    pub fn confirm(&mut self, thread: ThreadNumber, up_to: u64) -> Result<()> {
        self.db()
            .run("DELETE FROM outbox WHERE thread = ?1 AND number <= ?2", params![thread, int(up_to)])
            .map(drop)
    }

    pub fn save_catalog(&mut self, agent: &str, dir: &str, catalog: &impl serde::Serialize) -> Result<()> {
        self.db()
            .run("INSERT OR REPLACE INTO catalogs VALUES (?1, ?2, ?3)", params![agent, dir, Json(catalog)])
            .map(drop)
    }

    /// A batch that changed nothing writes nothing.
    pub fn commit(self) -> Result<()> {
        let (db, epoch) = (self.db(), &self.journal.epoch);
        for ((thread, item), text) in &self.deltas {
            db.run(
                "INSERT INTO deltas VALUES (?1, ?2, ?3, ?4)",
                params![thread, int(item.0), self.version, text],
            )?;
        }
        if db.total_changes() == self.changes {
            return Ok(());
        }
        if *epoch == self.journal.cursor.epoch {
            db.run(
                "UPDATE epochs SET version = ?1 WHERE number = (SELECT max(number) FROM epochs)",
                [self.version],
            )?;
        } else {
            db.run("INSERT INTO epochs VALUES (NULL, ?1, ?2)", params![epoch, self.version])?;
            db.run("DELETE FROM epochs WHERE number <= ?1", [db.last_insert_rowid() - EPOCHS_KEPT])?;
        }
        db.run("COMMIT", [])?;
        self.journal.cursor = Cursor { epoch: epoch.clone(), version: self.version.cast_unsigned() };
        self.journal.flushed = false;
        Ok(())
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        // SQLite has already rolled back after some errors, and a rollback that fails leaves nothing to try.
        if !self.db().is_autocommit() {
            let _ = self.db().run("ROLLBACK", []);
        }
    }
}
