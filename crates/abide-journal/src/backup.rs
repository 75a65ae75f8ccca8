//! A backup is a journal with one more table, which holds the files that go with it.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use rusqlite::{Connection, params};

use crate::{Error, Journal, Result};

const CHUNK_BYTES: u64 = 4 << 20;

/// Writes one consistent state of the database, whoever writes to it meanwhile, to a new private file.
pub(crate) fn copy(connection: &Connection, to: &Path) -> Result<()> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(to)?;
    connection.execute("VACUUM INTO ?1", [to.to_string_lossy()])?;
    Ok(file.sync_all()?)
}

impl Journal {
    /// `list_files` gives each file's path in the home, and the place to read it from. It is called after the
    /// journal is copied, so that every file which that copy names is among them.
    pub fn back_up(
        &self,
        to: &Path,
        list_files: impl FnOnce() -> std::io::Result<Vec<(PathBuf, PathBuf)>>,
    ) -> Result<()> {
        copy(&self.connection, to)?;
        let mut backup = Connection::open(to)?;
        let packing = backup.transaction()?;
        packing.execute_batch(
            "DROP TABLE IF EXISTS files; CREATE TABLE files (path TEXT NOT NULL, chunk BLOB NOT NULL) STRICT",
        )?;
        for (path, source) in list_files()? {
            // A file that is gone again was temporary.
            if let Ok(file) = File::open(source) {
                pack_file(&packing, &path, &file)?;
            }
        }
        Ok(packing.commit()?)
    }

    /// Writes the backup that this is into the empty directory `dir`, with the journal at `journal`.
    pub fn unpack(&self, dir: &Path, journal: &Path) -> Result<()> {
        copy(&self.connection, journal)?;
        let unpacked = Connection::open(journal)?;
        // A plain copy of a journal is a backup too.
        unpacked.execute_batch("CREATE TABLE IF NOT EXISTS files (path, chunk)")?;
        let mut statement = unpacked.prepare("SELECT path, chunk FROM files ORDER BY rowid")?;
        let mut chunks = statement.query([])?;
        while let Some(row) = chunks.next()? {
            let path = PathBuf::from(row.get::<_, String>(0)?);
            let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
            if !stays_inside {
                return Err(Error::NoJournal(journal.into()));
            }
            let path = dir.join(path);
            fs::create_dir_all(path.parent().unwrap_or(dir))?;
            let mut file = File::options().create(true).append(true).mode(0o600).open(path)?;
            file.write_all(&row.get::<_, Vec<u8>>(1)?)?;
        }
        Ok(unpacked.execute_batch("DROP TABLE files; VACUUM")?)
    }
}

/// Even an empty file gets one chunk.
fn pack_file(backup: &Connection, path: &Path, file: &File) -> Result<()> {
    loop {
        let mut chunk = Vec::new();
        file.take(CHUNK_BYTES).read_to_end(&mut chunk)?;
        backup.execute("INSERT INTO files VALUES (?1, ?2)", params![path.to_string_lossy(), chunk])?;
        if (chunk.len() as u64) < CHUNK_BYTES {
            return Ok(());
        }
    }
}
