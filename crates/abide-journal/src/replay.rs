//! Deriving a thread's state and views from its events alone.

use abide_core::model::{Id, Time};
use abide_core::{Event, Memory, Thread};
use rusqlite::{Connection, params};

use crate::sql::{body, id_in, int};
use crate::{Error, Result, ThreadNumber};

const ROWS_HELD: u64 = 1000;

#[derive(Default)]
pub struct Replay {
    pub thread: Thread,
    /// The newest version of each row that the events have changed.
    pub rows: Memory,
    /// How many events have been applied. A fork's numbers have a gap, so the last one does not say.
    pub events: u64,
}

impl Replay {
    pub fn whole(db: &Connection, number: ThreadNumber) -> Result<Self> {
        let mut replay = Self::default();
        replay.go_on(db, number, u64::MAX)?;
        Ok(replay)
    }

    /// The state that the events before `end` give. It keeps no rows, so a long thread takes no more memory.
    pub fn state_before(db: &Connection, number: ThreadNumber, end: Id) -> Result<Thread> {
        let mut replay = Self::default();
        while replay.go_on_until(db, number, end, ROWS_HELD)? > 0 {
            replay.rows = Memory::default();
        }
        Ok(replay.thread)
    }

    /// Applies up to `limit` more events, and returns how many there were.
    pub fn go_on(&mut self, db: &Connection, number: ThreadNumber, limit: u64) -> Result<u64> {
        self.go_on_until(db, number, Id::END, limit)
    }

    fn go_on_until(&mut self, db: &Connection, number: ThreadNumber, end: Id, limit: u64) -> Result<u64> {
        let sql =
            "SELECT body, at, id FROM events WHERE thread = ?1 AND id > ?2 AND id < ?3 ORDER BY id LIMIT ?4";
        let events_before = self.events;
        let mut statement = db.prepare_cached(sql)?;
        let mut events =
            statement.query(params![number, int(self.thread.last_event.0), int(end.0), int(limit)])?;
        let mut changed = Vec::new();
        while let Some(row) = events.next()? {
            if id_in(row, 2)? != self.thread.next_id() {
                return Err(Error::MissingEvent(self.thread.next_id().0));
            }
            let event: Event = body(row)?;
            self.thread.apply(Time(row.get(1)?), &event, &mut changed);
            self.events += 1;
            for view_row in changed.drain(..) {
                self.rows.put(view_row);
            }
        }
        Ok(self.events - events_before)
    }
}
