//! A backup is a journal with one more table, which holds the files that go with it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use rusqlite::{Connection, params};

use crate::{Error, Journal, Result};

const CHUNK_BYTES: u64 = 4 << 20;

/// One consistent state of the database, whoever writes to it meanwhile, in a new private file.
pub(crate) fn copy(connection: &Connection, to: &Path) -> Result<()> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(to)?;
    connection.execute("VACUUM INTO ?1", [to.to_string_lossy()])?;
    Ok(file.sync_all()?)
}

impl Journal {
    /// `files` are paths from `home`.
    pub fn back_up(&self, to: &Path, home: &Path, files: impl FnOnce() -> Vec<PathBuf>) -> Result<()> {
        copy(&self.connection, to)?;
        let mut backup = Connection::open(to)?;
        let packing = backup.transaction()?;
        packing.execute_batch(
            "DROP TABLE IF EXISTS files; CREATE TABLE files (path TEXT NOT NULL, chunk BLOB NOT NULL) STRICT",
        )?;
        // Listed after the copy, so that all which it names is among them. One that is gone again was temporary.
        for (path, mut file) in
            files().into_iter().filter_map(|path| File::open(home.join(&path)).ok().map(|file| (path, file)))
        {
            let mut chunk = vec![0; CHUNK_BYTES as usize];
            while chunk.len() as u64 == CHUNK_BYTES {
                chunk.clear();
                Read::by_ref(&mut file).take(CHUNK_BYTES).read_to_end(&mut chunk)?;
                packing
                    .execute("INSERT INTO files VALUES (?1, ?2)", params![path.to_string_lossy(), chunk])?;
            }
        }
        Ok(packing.commit()?)
    }

    /// Writes the backup that this is into an empty directory, with the journal at `journal`.
    pub fn unpack(&self, dir: &Path, journal: &Path) -> Result<()> {
        copy(&self.connection, journal)?;
        let copy = Connection::open(journal)?;
        copy.execute_batch("CREATE TABLE IF NOT EXISTS files (path, chunk)")?;
        let mut statement = copy.prepare("SELECT path, chunk FROM files ORDER BY rowid")?;
        for row in statement
            .query_map([], |row| Ok((PathBuf::from(row.get::<_, String>(0)?), row.get::<_, Vec<u8>>(1)?)))?
        {
            let (path, chunk) = row?;
            if !path.components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(Error::NoJournal(journal.into()));
            }
            fs::create_dir_all(dir.join(&path).parent().unwrap_or(dir))?;
            File::options().create(true).append(true).mode(0o600).open(dir.join(path))?.write_all(&chunk)?;
        }
        Ok(copy.execute_batch("DROP TABLE files; VACUUM")?)
    }
}
