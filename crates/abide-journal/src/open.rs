//! Opening a journal, and bringing an older one up to date.

use std::fs::File;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::sql::{Sql, unsigned};
use crate::{Cursor, Error, Journal, Result};

/// `user_version` counts those that have run. One that is released never changes.
pub(crate) const MIGRATIONS: [&str; 2] =
    [include_str!("migrations/001.sql"), include_str!("migrations/002.sql")];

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
        Self::open_for(path, &MIGRATIONS)
    }

    fn open_for(path: &Path, migrations: &[&str]) -> Result<Self> {
        // SQLite would take a file that has lost its content for a new one, and drop its write-ahead log.
        let made = path.with_extension("made");
        if made.exists() {
            require_content(path)?;
        }
        let mut connection = Connection::open(path)?;
        let format = format_of(&connection, path, migrations)?;
        if (1..migrations.len() as u32).contains(&format) {
            let (partial, backup) =
                (path.with_extension("partial"), path.with_extension(format!("format-{format}.sqlite")));
            let _ = std::fs::remove_file(&partial);
            crate::backup::copy(&connection, &partial)?;
            std::fs::rename(partial, backup)?;
        }
        connection.execute_batch(SETTINGS)?;
        migrate(&mut connection, format, migrations)?;
        if !made.exists() {
            File::create(made)?;
        }
        let mut journal = Self::over(connection)?;
        // SQLite holds no lock on this file, so a second handle cannot disturb one.
        journal.wal = Some(File::open(path.canonicalize()?.with_file_name(wal_name(path)))?);
        journal.dir = Some(File::open(path.parent().unwrap_or(path))?);
        Ok(journal)
    }

    /// Whether there is a journal, or ever was.
    pub fn was_made(path: &Path) -> bool {
        path.exists() || path.with_extension("made").exists()
    }

    /// Opens the journal to look at it, whether or not a host is writing to it.
    pub fn open_to_read(path: &Path) -> Result<Self> {
        require_content(path)?;
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        if format_of(&connection, path, &MIGRATIONS)? == 0 {
            return Err(Error::NoJournal(path.into()));
        }
        Self::over(connection)
    }

    pub(crate) fn over(connection: Connection) -> Result<Self> {
        connection.set_prepared_statement_cache_capacity(64);
        // Otherwise a statement with a bound LIMIT is compiled anew each time that it runs.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        let last = "SELECT epoch, version FROM epochs ORDER BY number DESC LIMIT 1";
        let cursor =
            connection.one(last, [], |row| Ok(Cursor { epoch: row.get(0)?, version: unsigned(row, 1)? }))?;
        let epoch = new_epoch();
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

fn require_content(path: &Path) -> Result<()> {
    if path.metadata().is_ok_and(|file| file.len() > 0) { Ok(()) } else { Err(Error::NoJournal(path.into())) }
}

pub(crate) fn new_epoch() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].to_owned()
}

fn format_of(connection: &Connection, path: &Path, migrations: &[&str]) -> Result<u32> {
    let known = migrations.len() as u32;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        found if found > known => Err(Error::Newer { path: path.into(), found, known }),
        found => Ok(found),
    }
}

pub(crate) fn migrate(connection: &mut Connection, from: u32, migrations: &[&str]) -> Result<()> {
    for (migration, format) in migrations.iter().zip(1u32..).skip(from as usize) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", format)?;
        transaction.commit()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_journal_is_backed_up_before_a_migration_and_kept_if_that_fails() {
        let dir = tempfile::tempdir().unwrap();
        let (path, backup) = (dir.path().join("journal.sqlite"), dir.path().join("journal.format-1.sqlite"));
        let has_keys =
            |path: &Path| Journal::open_to_read(path).is_ok_and(|journal| journal.reader().key(b"").is_ok());
        drop(Journal::open_for(&path, &MIGRATIONS[..1]).unwrap());
        assert!(
            Journal::open_for(&path, &[MIGRATIONS[0], "DROP TABLE keys; nonsense"]).is_err()
                && has_keys(&path)
        );
        drop(Journal::open_for(&path, &[MIGRATIONS[0], "DROP TABLE keys"]).unwrap());
        assert!(!has_keys(&path) && has_keys(&backup));
    }
}
