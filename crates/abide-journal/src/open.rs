//! Opening a journal, and bringing an older one up to date.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::sql::{Sql, first};
use crate::{BUSY_PATIENCE, Error, Journal, Reader, Result, backup, new_epoch};

/// A journal's format is the number of these that have run. One that is released never changes.
pub(crate) const MIGRATIONS: [&str; 2] =
    [include_str!("migrations/001.sql"), include_str!("migrations/002.sql")];

/// Commits are flushed by [`Journal::flush`], which is why SQLite is not asked to do it for each.
/// With `secure_delete`, a row that is replaced leaves no copy behind for a later deletion to miss.
const SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_size_limit = 8388608;
    PRAGMA temp_store = MEMORY;
    PRAGMA checkpoint_fullfsync = ON;
    PRAGMA secure_delete = ON;
";

const READER_CACHE_KIB: i32 = 256;

/// How much the connection that writes lets gather, in memory and in the write-ahead log.
#[derive(Clone, Copy)]
pub enum Workload {
    /// Small commits, which touch the same few pages again and again.
    Usual,
    /// A run of large commits. Each checkpoint waits for the disk twice, which would be a third of the work.
    Bulk,
}

/// A connection that reads beside the one that writes. Neither ever waits for the other.
pub struct ReadConnection(Connection);

impl ReadConnection {
    /// The journal has to be open for writing, and so of the current format.
    pub fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        configure(&connection)?;
        // Each commit empties a reader's cache, so a large one would only hold memory.
        connection.pragma_update(None, "cache_size", -READER_CACHE_KIB)?;
        Ok(Self(connection))
    }

    /// All that `read` looks up is of one commit.
    pub fn read<T>(&mut self, read: impl FnOnce(Reader) -> T) -> Result<T> {
        self.0.run("BEGIN", [])?;
        let result = read(Reader(&self.0));
        self.0.run("COMMIT", [])?;
        Ok(result)
    }
}

impl Journal {
    /// Opens the journal for writing, and makes it if there is none. The caller must be its only writer.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_for(path, &MIGRATIONS, true)
    }

    /// The same for a journal that has just been unpacked from a backup, which needs no copy of its own.
    pub fn open_unpacked(path: &Path) -> Result<Self> {
        Self::open_for(path, &MIGRATIONS, false)
    }

    fn open_for(path: &Path, migrations: &[&str], keeps_old_format: bool) -> Result<Self> {
        // SQLite would take a file that has lost its content for a new one, and drop its write-ahead log.
        let was_made = made_file(path).exists();
        if was_made {
            require_content(path)?;
        }
        let mut connection = Connection::open(path)?;
        let format = format_of(&connection, path, migrations)?;
        if keeps_old_format && (1..migrations.len() as u32).contains(&format) {
            let partial = path.with_extension("partial");
            let _ = fs::remove_file(&partial);
            backup::copy(&connection, &partial)?;
            fs::rename(partial, path.with_extension(format!("format-{format}.sqlite")))?;
        }
        connection.execute_batch(SETTINGS)?;
        migrate(&mut connection, format, migrations)?;
        if !was_made {
            File::create(made_file(path))?;
        }
        let mut journal = Self::over(connection)?;
        journal.prepare_for(Workload::Usual)?;
        // SQLite holds no lock on the log, so a second handle cannot disturb one.
        journal.wal = Some(File::open(wal_file(path)?)?);
        journal.dir = Some(File::open(path.parent().unwrap_or(path))?);
        Ok(journal)
    }

    pub fn prepare_for(&self, workload: Workload) -> Result<()> {
        let (cache_kib, log_pages) = match workload {
            Workload::Usual => (512, 700),
            Workload::Bulk => (4096, 64_000),
        };
        self.connection.pragma_update(None, "cache_size", -cache_kib)?;
        Ok(self.connection.pragma_update(None, "wal_autocheckpoint", log_pages)?)
    }

    /// Whether there is a journal, or ever was.
    pub fn was_made(path: &Path) -> bool {
        path.exists() || made_file(path).exists()
    }

    /// Opens a journal of any format to check it or back it up, whether or not a host is writing to it.
    pub fn open_to_read(path: &Path) -> Result<Self> {
        require_content(path)?;
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        if format_of(&connection, path, &MIGRATIONS)? == 0 {
            return Err(Error::NoJournal(path.into()));
        }
        Self::over(connection)
    }

    pub(crate) fn over(connection: Connection) -> Result<Self> {
        configure(&connection)?;
        let cursor = Reader(&connection).cursor()?;
        // What an earlier host committed may never have been flushed.
        Ok(Self { connection, wal: None, dir: None, cursor, epoch: new_epoch(), is_flushed: false })
    }

    pub(crate) fn has_current_format(&self) -> Result<bool> {
        let format: Option<u32> = self.connection.one("PRAGMA user_version", [], first)?;
        Ok(format == Some(MIGRATIONS.len() as u32))
    }
}

fn configure(connection: &Connection) -> Result<()> {
    connection.busy_timeout(BUSY_PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(64);
    // Otherwise a statement with a bound LIMIT is compiled anew each time that it runs.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(())
}

/// This file says that the home once had a journal.
fn made_file(journal: &Path) -> PathBuf {
    journal.with_extension("made")
}

pub(crate) fn wal_file(journal: &Path) -> Result<PathBuf> {
    let mut name = journal.canonicalize()?.into_os_string();
    name.push("-wal");
    Ok(name.into())
}

fn require_content(path: &Path) -> Result<()> {
    let has_content = path.metadata().is_ok_and(|file| file.len() > 0);
    if has_content { Ok(()) } else { Err(Error::NoJournal(path.into())) }
}

fn format_of(connection: &Connection, path: &Path, migrations: &[&str]) -> Result<u32> {
    let known = migrations.len() as u32;
    let found = connection.pragma_query_value(None, "user_version", first)?;
    if found > known {
        return Err(Error::Newer { path: path.into(), found, known });
    }
    Ok(found)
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

    fn has_keys(path: &Path) -> bool {
        Journal::open_to_read(path).is_ok_and(|journal| journal.reader().key(b"").is_ok())
    }

    #[test]
    fn a_journal_is_backed_up_before_a_migration_and_kept_if_that_fails() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("journal.sqlite");
        let backup = dir.path().join("journal.format-1.sqlite");
        drop(Journal::open_for(&path, &MIGRATIONS[..1], true).unwrap());

        assert!(Journal::open_for(&path, &[MIGRATIONS[0], "DROP TABLE keys; nonsense"], true).is_err());
        assert!(has_keys(&path));

        drop(Journal::open_for(&path, &[MIGRATIONS[0], "DROP TABLE keys"], true).unwrap());
        assert!(!has_keys(&path));
        assert!(has_keys(&backup));
    }
}
