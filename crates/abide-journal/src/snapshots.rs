//! How a repository's files stood before and after each response.

use abide_core::model::{ResponseSnapshots, Time};
use rusqlite::params;

use crate::past::snapshots_in;
use crate::sql::{Sql, first, int};
use crate::{Batch, Reader, Result, ThreadNumber};

impl Batch<'_> {
    pub fn save_snapshots(&mut self, thread: ThreadNumber, snapshots: &ResponseSnapshots) -> Result<()> {
        let ResponseSnapshots { response, top, before, after, has_borrowed_start, has_borrowed_end } =
            snapshots;
        let ended_at = after.as_ref().map(|after| after.at.0);
        let tree_after = after.as_ref().map(|after| &after.tree);
        let values = params![
            thread,
            int(response.0),
            top,
            before.at.0,
            before.tree,
            ended_at,
            tree_after,
            has_borrowed_start,
            has_borrowed_end
        ];
        self.db().run("INSERT OR REPLACE INTO snapshots VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)", values)
    }
}

impl Reader<'_> {
    /// Those of the thread's first response in the working tree `top`.
    pub fn first_snapshots(self, thread: ThreadNumber, top: &str) -> Result<Option<ResponseSnapshots>> {
        let sql = "SELECT * FROM snapshots WHERE thread = ?1 AND top = ?2 ORDER BY response LIMIT 1";
        self.0.one(sql, params![thread, top], snapshots_in)
    }

    /// The snapshots of all the work in `top` that went on between these times and changed files, with its threads.
    pub fn work_between(
        self,
        top: &str,
        from: Time,
        to: Time,
    ) -> Result<Vec<(ThreadNumber, ResponseSnapshots)>> {
        let sql = "SELECT snapshots.* FROM snapshots JOIN threads ON threads.number = thread
            WHERE top = ?1 AND began_at < ?3 AND (after IS NULL OR ended_at > ?2 AND after != before)";
        self.0.all(sql, params![top, from.0, to.0], |row| Ok((row.get(0)?, snapshots_in(row)?)))
    }

    /// The threads that were at work in `top` between these times, while its files changed.
    pub fn writers(self, top: &str, from: Time, to: Time) -> Result<Vec<ThreadNumber>> {
        let sql = "SELECT DISTINCT thread FROM snapshots JOIN threads ON threads.number = thread
                   WHERE top = ?1 AND began_at <= ?3 AND (after IS NULL OR ended_at >= ?2 AND after != before)";
        self.0.all(sql, params![top, from.0, to.0], first)
    }
}
