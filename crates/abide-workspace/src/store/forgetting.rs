//! Removes what only one owner's snapshots needed.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use rusqlite::Connection;

use super::database::Store;
use super::needed::Needed;
use super::piece::Id;

/// SQLite overwrites what is deleted, but not every copy that it made of a row while it moved that between pages.
/// Writing the file anew gets those too, and up to this many pages it does not keep others waiting for long.
const MAX_PAGES_TO_REWRITE: i64 = 8192;

pub fn forget(dir: &Path, owner: &str) -> io::Result<()> {
    let store = Store::open_alone(dir)?;
    let manifests = store.ask(|connection| {
        let mut query = connection.prepare("SELECT DISTINCT manifest FROM kept WHERE owner != ?1")?;
        query.query_map([owner], |row| row.get(0).map(Id))?.collect::<rusqlite::Result<Vec<Id>>>()
    })?;
    let mut needed = Needed::default();
    for id in manifests {
        needed.add_snapshot(&store, id)?;
    }

    store.save(|connection| {
        connection.execute("DELETE FROM kept WHERE owner = ?1", [owner])?;
        delete_rows_but_for(connection, "pieces", "id", &needed.pieces)?;
        delete_rows_but_for(connection, "known_folders", "tree", &needed.trees)
    })?;
    store.ask(|connection| {
        let pages: i64 = connection.pragma_query_value(None, "page_count", |row| row.get(0))?;
        if pages <= MAX_PAGES_TO_REWRITE { connection.execute_batch("VACUUM") } else { Ok(()) }
    })?;
    store.empty_log()
}

fn delete_rows_but_for(
    connection: &Connection,
    table: &str,
    column: &str,
    needed: &HashSet<Id>,
) -> rusqlite::Result<()> {
    let mut unneeded: Vec<i64> = Vec::new();
    let mut query = connection.prepare(&format!("SELECT rowid, {column} FROM {table}"))?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let id = row.get::<_, Option<_>>(1)?.map(Id);
        if id.is_none_or(|id| !needed.contains(&id)) {
            unneeded.push(row.get(0)?);
        }
    }
    let mut delete = connection.prepare(&format!("DELETE FROM {table} WHERE rowid = ?1"))?;
    for row in unneeded {
        delete.execute([row])?;
    }
    Ok(())
}
