//! The SQLite file that holds one project's snapshots. Its transactions are what makes a store whole after a kill.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use flate2::bufread::DeflateDecoder;
use flate2::{Compress, Compression, FlushCompress, Status};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Transaction, TransactionBehavior, params};

use super::piece::{Id, cut};

pub const FILE_NAME: &str = "store.sqlite";

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS pieces (id BLOB PRIMARY KEY NOT NULL, deflated BLOB NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS kept (
        owner TEXT NOT NULL, manifest BLOB NOT NULL, PRIMARY KEY (owner, manifest)
    ) STRICT, WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS known_folders (
        top TEXT NOT NULL, path BLOB NOT NULL, tree BLOB, files BLOB NOT NULL, unseen BLOB,
        PRIMARY KEY (top, path)
    ) STRICT;
    PRAGMA user_version = 1;";

/// New pieces wait in memory up to this size, so that nobody holds the write lock while they read files.
const MAX_UNSAVED_BYTES: usize = 8 << 20;
/// Each opening reads the whole log, and emptying it costs two more flushes.
const MAX_LOG_BYTES: u64 = 512 << 10;
const WRITE_PATIENCE: Duration = Duration::from_secs(60);

/// SQLite does not wait for its turn to change a file's journal mode.
static SETTING_UP: Mutex<()> = Mutex::new(());

/// While it is open, nothing is removed from it. So whatever it is seen to have can be relied on.
pub struct Store {
    connection: Connection,
    dir: PathBuf,
    unsaved: RefCell<Unsaved>,
    _lock: File,
}

#[derive(Default)]
struct Unsaved {
    deflated: HashMap<Id, Vec<u8>>,
    bytes: usize,
    compressor: Option<Compress>,
}

impl Store {
    pub fn open(dir: &Path) -> io::Result<Self> {
        Self::open_with(dir, File::lock_shared)
    }

    /// Waits until nobody else has it open, as whoever removes from it must.
    pub(super) fn open_alone(dir: &Path) -> io::Result<Self> {
        Self::open_with(dir, File::lock)
    }

    fn open_with(dir: &Path, take_lock: fn(&File) -> io::Result<()>) -> io::Result<Self> {
        let lock = File::open(dir)?;
        take_lock(&lock)?;
        let connection = connect(&dir.join(FILE_NAME)).map_err(failure)?;
        Ok(Self { connection, dir: dir.into(), unsaved: RefCell::default(), _lock: lock })
    }

    /// The content is not safe until the next [`Store::save`].
    pub fn add(&self, content: impl Read) -> io::Result<Id> {
        cut(content, |id, piece| self.add_piece(id, piece))
    }

    pub fn add_piece(&self, id: Id, piece: &[u8]) -> io::Result<()> {
        if self.has(id)? {
            return Ok(());
        }
        let deflated = self.unsaved.borrow_mut().deflate(piece)?;
        self.add_deflated(id, deflated)
    }

    pub(super) fn add_deflated(&self, id: Id, deflated: Vec<u8>) -> io::Result<()> {
        let unsaved_bytes = self.unsaved.borrow_mut().add(id, deflated);
        if unsaved_bytes > MAX_UNSAVED_BYTES {
            self.save(|_| Ok(()))?;
        }
        Ok(())
    }

    pub fn has(&self, id: Id) -> io::Result<bool> {
        if self.unsaved.borrow().deflated.contains_key(&id) {
            return Ok(true);
        }
        let query = self.connection.prepare_cached("SELECT 1 FROM pieces WHERE id = ?1");
        query.and_then(|mut query| query.exists([id.0])).map_err(failure)
    }

    pub fn read(&self, content: Id) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(content, &mut bytes)?;
        Ok(bytes)
    }

    pub fn copy(&self, content: Id, to: &mut dyn Write) -> io::Result<()> {
        let piece = self.piece(content)?;
        if content.is_list() {
            Id::all_in(&piece).try_for_each(|id| self.copy(id, to))
        } else {
            to.write_all(&piece)
        }
    }

    pub(super) fn deflated(&self, id: Id) -> io::Result<Option<Vec<u8>>> {
        if let Some(unsaved) = self.unsaved.borrow().deflated.get(&id) {
            return Ok(Some(unsaved.clone()));
        }
        let query = self.connection.prepare_cached("SELECT deflated FROM pieces WHERE id = ?1");
        query.and_then(|mut query| query.query_row([id.0], |row| row.get(0)).optional()).map_err(failure)
    }

    pub(super) fn piece(&self, id: Id) -> io::Result<Vec<u8>> {
        let deflated = self.deflated(id)?;
        let mut piece = Vec::new();
        let is_read =
            deflated.is_some_and(|bytes| DeflateDecoder::new(&bytes[..]).read_to_end(&mut piece).is_ok());
        if !is_read || Id::of(&piece, id.is_list()) != id {
            return Err(self.damaged());
        }
        Ok(piece)
    }

    pub(super) fn damaged(&self) -> io::Error {
        io::Error::other(format!("the snapshots in {} are damaged", self.dir.display()))
    }

    /// Writes the new pieces, and whatever `change` does, in one step that is flushed.
    pub fn save(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> io::Result<()> {
        let mut unsaved = self.unsaved.borrow_mut();
        let write = || {
            let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
            for (id, deflated) in &unsaved.deflated {
                let mut insert =
                    transaction.prepare_cached("INSERT OR IGNORE INTO pieces VALUES (?1, ?2)")?;
                insert.execute(params![id.0, deflated])?;
            }
            change(&transaction)?;
            transaction.commit()
        };
        write().map_err(failure)?;
        unsaved.deflated.clear();
        unsaved.bytes = 0;

        let log = self.dir.join(format!("{FILE_NAME}-wal"));
        if fs::metadata(log).is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            self.empty_log()?;
        }
        Ok(())
    }

    pub fn ask<T>(&self, question: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        question(&self.connection).map_err(failure)
    }

    /// If somebody else is reading or writing just now, this is left to the next writer.
    pub(super) fn empty_log(&self) -> io::Result<()> {
        self.ask(|connection| {
            connection.busy_timeout(Duration::ZERO)?;
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
            connection.busy_timeout(WRITE_PATIENCE)
        })
    }

    /// Writes one whole state of the store to a new file, whoever adds to it meanwhile.
    pub fn copy_all(&self, to: &Path) -> io::Result<()> {
        self.ask(|connection| connection.execute("VACUUM INTO ?1", [to.to_string_lossy()]))?;
        Ok(())
    }
}

impl Unsaved {
    fn deflate(&mut self, piece: &[u8]) -> io::Result<Vec<u8>> {
        let compressor = self.compressor.get_or_insert_with(|| Compress::new(Compression::fast(), false));
        let mut deflated = Vec::with_capacity(2 * piece.len() + 64);
        let status = compressor.compress_vec(piece, &mut deflated, FlushCompress::Finish);
        compressor.reset();
        if status? != Status::StreamEnd {
            return Err(io::Error::other("a piece of a file could not be compressed"));
        }
        deflated.shrink_to_fit();
        Ok(deflated)
    }

    /// Returns the size of all that is unsaved.
    fn add(&mut self, id: Id, deflated: Vec<u8>) -> usize {
        self.bytes += deflated.len();
        self.deflated.insert(id, deflated);
        self.bytes
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let _turn = SETTING_UP.lock().unwrap_or_else(PoisonError::into_inner);
    let connection = Connection::open(path)?;
    connection.busy_timeout(WRITE_PATIENCE)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let is_new = connection.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))? == 0;
    if is_new {
        // With this, the file shrinks when snapshots are removed.
        connection.pragma_update(None, "auto_vacuum", "FULL")?;
    }
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
         PRAGMA wal_autocheckpoint = 0; PRAGMA temp_store = MEMORY;",
    )?;
    if is_new {
        connection.execute_batch(&format!("BEGIN IMMEDIATE; {SCHEMA} COMMIT;"))?;
    }
    Ok(connection)
}

fn failure(error: rusqlite::Error) -> io::Error {
    if error.sqlite_error_code() == Some(ErrorCode::DiskFull) {
        return io::ErrorKind::StorageFull.into();
    }
    io::Error::other(format!("the store of snapshots failed: {error}"))
}
