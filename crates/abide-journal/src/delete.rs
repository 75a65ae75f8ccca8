//! Removing threads, so that the file holds no byte of them.

use crate::sql::Sql;
use crate::{Journal, Result, ThreadNumber};

const TABLES: [&str; 11] = [
    "events",
    "texts",
    "deltas",
    "keys",
    "responses",
    "items",
    "subagents",
    "links",
    "outbox",
    "searched",
    "snapshots",
];

impl Journal {
    /// It rewrites the whole file. No cursor from before is good, so that every client loads afresh.
    pub fn delete(&mut self, threads: &[ThreadNumber]) -> Result<()> {
        self.connection.pragma_update(None, "secure_delete", true)?;
        self.epoch = crate::open::new_epoch();
        let batch = self.batch()?;
        for thread in threads {
            batch.db().run(
                "DELETE FROM search WHERE rowid IN (SELECT number FROM searched WHERE thread = ?1)",
                [thread],
            )?;
            for table in TABLES {
                batch.db().execute(&format!("DELETE FROM {table} WHERE thread = ?1"), [thread])?;
            }
            batch.db().run("UPDATE sessions SET thread = 0, bookmark = '{}' WHERE thread = ?1", [thread])?;
            batch.db().run("DELETE FROM threads WHERE number = ?1", [thread])?;
        }
        // Until its segments are merged, the index only marks a row's words as gone.
        batch.db().execute_batch("INSERT INTO search (search) VALUES ('optimize'); DELETE FROM epochs")?;
        batch.commit()?;
        self.flush()
    }

    /// Pages that were freed or rearranged, and the write-ahead log, still hold old bytes until this.
    pub fn scrub(&mut self) -> Result<()> {
        let scrubbed = self
            .connection
            .execute_batch("PRAGMA temp_store = FILE; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
        self.connection.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF")?;
        Ok(scrubbed?)
    }
}
