//! Deriving a thread's state and views from its events alone.

use abide_core::model::Time;
use abide_core::{Event, Memory, Thread};
use rusqlite::{Connection, params};

use crate::sql::{body, id_in, int};
use crate::{Error, Result, ThreadNumber};

#[derive(Default)]
pub struct Replay {
    pub thread: Thread,
    /// The newest version of each row that the events have changed.
    pub rows: Memory,
}

impl Replay {
    pub fn whole(db: &Connection, number: ThreadNumber) -> Result<Self> {
        let mut replay = Self::default();
        replay.go_on(db, number, u64::MAX)?;
        Ok(replay)
    }

    /// Applies up to `limit` more events, and returns how many there were.
    pub fn go_on(&mut self, db: &Connection, number: ThreadNumber, limit: u64) -> Result<u64> {
        let sql = "SELECT body, at, id FROM events WHERE thread = ?1 AND id > ?2 ORDER BY id LIMIT ?3";
        let start = self.thread.last_event.0;
        let mut statement = db.prepare_cached(sql)?;
        let mut events = statement.query(params![number, int(start), int(limit)])?;
        let mut changed = Vec::new();
        while let Some(row) = events.next()? {
            if id_in(row, 2)? != self.thread.next_id() {
                return Err(Error::MissingEvent(self.thread.next_id().0));
            }
            let event: Event = body(row)?;
            self.thread.apply(Time(row.get(1)?), &event, &mut changed);
            for view_row in changed.drain(..) {
                self.rows.put(view_row);
            }
        }
        Ok(self.thread.last_event.0 - start)
    }
}
