//! Opening a journal, and bringing an older one up to date.

use std::fs::File;
use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::sql::{Sql, unsigned};
use crate::{Cursor, Error, Journal, Result};

/// `user_version` counts those that have run. One that is released never changes.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/001.sql")];

/// Commits are flushed by [`Journal::flush`], which is why SQLite is not asked to do it for each.
const SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_size_limit = 8388608;
    PRAGMA temp_store = MEMORY;
    PRAGMA checkpoint_fullfsync = ON;
";

impl Journal {
    /// Opens the journal for writing, and makes it if there is none. The caller must be its only writer.
    pub fn open(path: &Path) -> Result<Self> {
        let mut connection = Connection::open(path)?;
        let format = format_of(&connection, path)?;
        connection.execute_batch(SETTINGS)?;
        migrate(&mut connection, format)?;
        let mut journal = Self::over(connection)?;
        // SQLite holds no lock on this file, so a second handle cannot disturb one.
        journal.wal = Some(File::open(path.canonicalize()?.with_file_name(wal_name(path)))?);
        journal.dir = Some(File::open(path.parent().unwrap_or(path))?);
        Ok(journal)
    }

    /// Opens the journal to look at it, whether or not a host is writing to it.
    pub fn open_to_read(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        format_of(&connection, path)?;
        Self::over(connection)
    }

    /// A journal with no file: an empty one, or a copy of `original` as it stands.
    pub fn in_memory(original: Option<&Journal>) -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        match original {
            Some(original) => {
                _ = rusqlite::backup::Backup::new(&original.connection, &mut connection)?.step(-1)?
            }
            None => migrate(&mut connection, 0)?,
        }
        Self::over(connection)
    }

    /// While set, every write fails as it would on a disk that takes none.
    pub fn refuse_writes(&self, refuse: bool) -> Result<()> {
        Ok(self.connection.pragma_update(None, "query_only", refuse)?)
    }

    fn over(connection: Connection) -> Result<Self> {
        connection.set_prepared_statement_cache_capacity(64);
        let last = "SELECT epoch, version FROM epochs ORDER BY number DESC LIMIT 1";
        let cursor =
            connection.one(last, [], |row| Ok(Cursor { epoch: row.get(0)?, version: unsigned(row, 1)? }))?;
        let epoch = uuid::Uuid::new_v4().simple().to_string()[..12].to_owned();
        // What an earlier host committed may never have been flushed.
        Ok(Self {
            connection,
            wal: None,
            dir: None,
            cursor: cursor.unwrap_or_default(),
            epoch,
            flushed: false,
        })
    }
}

fn wal_name(path: &Path) -> std::ffi::OsString {
    let mut name = path.file_name().unwrap_or_default().to_owned();
    name.push("-wal");
    name
}

fn format_of(connection: &Connection, path: &Path) -> Result<u32> {
    let known = MIGRATIONS.len() as u32;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        found if found > known => Err(Error::Newer { path: path.into(), found, known }),
        found => Ok(found),
    }
}

fn migrate(connection: &mut Connection, from: u32) -> Result<()> {
    for (migration, format) in MIGRATIONS.iter().zip(1u32..).skip(from as usize) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", format)?;
        transaction.commit()?;
    }
    Ok(())
}
