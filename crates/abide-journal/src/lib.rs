//! The journal: every thread's events in one SQLite database, with the views that commit with them.
//!
//! One [`Journal`] writes, a [`Batch`] at a time. A commit survives the death of any process; after
//! [`Journal::flush`] it survives the machine's too.

mod backup;
mod batch;
mod check;
mod delete;
mod feed;
mod memory;
mod open;
mod reader;
mod search;
mod sessions;
mod snapshots;
mod sql;
mod tokens;
mod trust;

use std::fs::File;
use std::path::PathBuf;

use abide_core::model::{Id, Time};
use abide_core::problem::{Code, FREE_DISK_SPACE, Problem};
use rusqlite::{Connection, ErrorCode};

pub use batch::Batch;
pub use check::Checked;
pub use feed::{Changed, Cursor};
pub use reader::{ListPlace, Reader};
pub use search::{Hit, Snippet};
pub use snapshots::Snapshot;

pub struct Journal {
    connection: Connection,
    /// The write-ahead log, which is all that a flush has to reach the disk.
    wal: Option<File>,
    /// Its directory, until that has been flushed once.
    dir: Option<File>,
    /// The last commit.
    cursor: Cursor,
    /// This journal's own epoch, which begins with its first commit.
    epoch: String,
    flushed: bool,
}

/// A thread's short name inside the journal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThreadNumber(i64);

/// Where the conversation with a thread's agent process stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AgentLink {
    /// How far the keeper's log has been read.
    pub position: u64,
    /// The time of the last record there.
    pub last_sign: Option<Time>,
    /// The number of the last line that was put in the outbox.
    pub written: u64,
    pub adapter: String,
}

/// A call that was made under some key.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyedCall {
    /// A digest of the call.
    pub content: Vec<u8>,
    pub thread: ThreadNumber,
    pub message: Option<Id>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} was written by a newer version of abide (format {found}; this one reads up to {known})", path.display())]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error("{} is empty, missing or not a journal", .0.display())]
    NoJournal(PathBuf),
    #[error("the journal could not be read or written: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the journal could not be read or written: {0}")]
    Io(#[from] std::io::Error),
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> &'static str {
        match self {
            Error::Newer { .. } => {
                "upgrade abide, or set ABIDE_HOME to another directory; nothing was changed"
            }
            _ if self.is_full() => FREE_DISK_SPACE,
            _ => {
                "`abide check` says what is wrong, and `abide restore FILE` brings back a backup; \
                 abide never replaces a damaged journal"
            }
        }
    }

    pub fn is_newer(&self) -> bool {
        matches!(self, Error::Newer { .. })
    }

    pub fn is_full(&self) -> bool {
        match self {
            Error::Sqlite(error) => error.sqlite_error_code() == Some(ErrorCode::DiskFull),
            Error::Io(error) => error.kind() == std::io::ErrorKind::StorageFull,
            Error::Newer { .. } | Error::NoJournal(_) => false,
        }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        if error.is_full() { Problem::disk_full() } else { Code::Internal.problem(&error, error.hint()) }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

impl Journal {
    pub fn reader(&self) -> Reader<'_> {
        Reader(&self.connection)
    }

    pub fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    pub fn is_flushed(&self) -> bool {
        self.flushed
    }

    pub fn flush(&mut self) -> Result<()> {
        if let Some(wal) = self.wal.as_ref().filter(|_| !self.flushed) {
            wal.sync_data()?;
        }
        self.dir.iter().try_for_each(File::sync_all)?;
        (self.dir, self.flushed) = (None, true);
        Ok(())
    }
}
