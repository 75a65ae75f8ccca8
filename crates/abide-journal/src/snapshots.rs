//! How a repository's files stood before and after each response.

use abide_core::model::{Id, Time};
use rusqlite::{Row, params};

use crate::sql::{Sql, int, unsigned};
use crate::{Batch, Reader, Result, ThreadNumber};

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub response: Id,
    /// The top of the working tree.
    pub top: String,
    /// Each is a time and a git tree.
    pub before: (Time, String),
    pub after: Option<(Time, String)>,
}

fn snapshot(row: &Row) -> rusqlite::Result<Snapshot> {
    let after = row.get::<_, Option<i64>>(5)?.map(Time).zip(row.get(6)?);
    Ok(Snapshot {
        response: Id(unsigned(row, 1)?),
        top: row.get(2)?,
        before: (Time(row.get(3)?), row.get(4)?),
        after,
    })
}

impl Batch<'_> {
    pub fn save_snapshot(
        &mut self,
        thread: ThreadNumber,
        Snapshot { response, top, before, after }: &Snapshot,
    ) -> Result<()> {
        let (ended_at, after) = after.as_ref().map(|(at, tree)| (at.0, tree)).unzip();
        let values = params![thread, int(response.0), top, before.0.0, before.1, ended_at, after];
        self.db()
            .run("INSERT OR REPLACE INTO snapshots VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)", values)
            .map(drop)
    }
}

impl Reader<'_> {
    /// The newest that is of `response` or of an earlier one.
    pub fn snapshot_by(self, thread: ThreadNumber, response: Id) -> Result<Option<Snapshot>> {
        let sql =
            "SELECT * FROM snapshots WHERE thread = ?1 AND response <= ?2 ORDER BY response DESC LIMIT 1";
        self.0.one(sql, params![thread, int(response.0)], snapshot)
    }

    pub fn first_snapshot(self, thread: ThreadNumber, top: &str) -> Result<Option<Snapshot>> {
        let sql = "SELECT * FROM snapshots WHERE thread = ?1 AND top = ?2 ORDER BY response LIMIT 1";
        self.0.one(sql, params![thread, top], snapshot)
    }

    /// The threads that were at work in `top` between these times, while its files changed.
    pub fn writers(self, top: &str, from: Time, to: Time) -> Result<Vec<ThreadNumber>> {
        let sql = "SELECT DISTINCT thread FROM snapshots
            WHERE top = ?1 AND began_at <= ?3 AND (after IS NULL OR ended_at >= ?2 AND after != before)";
        self.0.all(sql, params![top, from.0, to.0], |row| row.get(0))
    }

    /// Whether a thread that is not archived works in or under `dir`.
    pub fn is_worked_in(self, dir: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM threads WHERE NOT archived AND instr((state ->> 'dir') || '/', ?1 || '/') = 1 LIMIT 1";
        Ok(self.0.one(sql, [dir], |_| Ok(()))?.is_some())
    }
}
