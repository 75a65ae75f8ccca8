//! What can go wrong with the journal, and what the user can do about it.

use std::io;
use std::path::PathBuf;

use abide_core::problem::{Code, FREE_DISK_SPACE, Problem};
use rusqlite::ErrorCode;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} was written by a newer version of abide (format {found}; this one reads up to {known})", path.display())]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error("{} is empty, missing or not a journal", .0.display())]
    NoJournal(PathBuf),
    #[error("the journal no longer has that thread")]
    NoThread,
    #[error("event {0} is missing")]
    MissingEvent(u64),
    #[error("the journal could not be read or written: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the journal could not be read or written: {0}")]
    Io(#[from] io::Error),
}

impl Error {
    pub fn hint(&self) -> &'static str {
        match self {
            Error::Newer { .. } => {
                "upgrade abide, or set ABIDE_HOME to another directory; nothing was changed"
            }
            Error::NoThread => "`abide list` shows the threads",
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
            Error::Io(error) => error.kind() == io::ErrorKind::StorageFull,
            _ => self.has_code(ErrorCode::DiskFull),
        }
    }

    pub(crate) fn has_code(&self, code: ErrorCode) -> bool {
        matches!(self, Error::Sqlite(error) if error.sqlite_error_code() == Some(code))
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::NoThread => Code::NotFound.problem(&error, error.hint()),
            _ if error.is_full() => Problem::disk_full(),
            _ => Code::Internal.problem(&error, error.hint()),
        }
    }
}
