//! Removes what only one owner's snapshots needed.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use rusqlite::Connection;

use super::database::Store;
use super::piece::Id;

/// SQLite overwrites what is deleted, but not every copy that it made of a row while it moved that between pages.
/// Writing the file anew gets those too, and up to this many pages it does not keep others waiting for long.
const MAX_PAGES_TO_REWRITE: i64 = 8192;

/// All that some snapshot still needs.
#[derive(Default)]
struct Needed {
    pieces: HashSet<Id>,
    /// A file can have the very bytes of a tree, so a piece that is needed is not yet a tree that was looked into.
    trees: HashSet<Id>,
}

pub fn forget(dir: &Path, owner: &str) -> io::Result<()> {
    let store = Store::open_alone(dir)?;
    let manifests = store.ask(|connection| {
        let mut query = connection.prepare("SELECT DISTINCT manifest FROM kept WHERE owner != ?1")?;
        query.query_map([owner], |row| row.get(0).map(Id))?.collect::<rusqlite::Result<Vec<Id>>>()
    })?;
    let mut needed = Needed::default();
    for id in manifests {
        let manifest = store.manifest(id)?;
        needed.add_content(&store, id)?;
        needed.add_tree(&store, manifest.tree)?;
        needed.add_content(&store, manifest.unseen)?;
        if let Some(commits) = manifest.commits {
            needed.add_content(&store, commits)?;
        }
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

impl Needed {
    fn add_tree(&mut self, store: &Store, tree: Id) -> io::Result<()> {
        if !self.trees.insert(tree) {
            return Ok(());
        }
        self.add_content(store, tree)?;
        for node in store.entries(tree)?.into_values() {
            if node.mode.is_folder() {
                self.add_tree(store, node.content)?;
            } else {
                self.add_content(store, node.content)?;
            }
        }
        Ok(())
    }

    fn add_content(&mut self, store: &Store, content: Id) -> io::Result<()> {
        if self.pieces.insert(content) && content.is_list() {
            for id in Id::all_in(&store.piece(content)?) {
                self.add_content(store, id)?;
            }
        }
        Ok(())
    }
}
