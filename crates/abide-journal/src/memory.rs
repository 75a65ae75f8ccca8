//! Journals with no file, for the simulator and tests.

use rusqlite::Connection;
use rusqlite::backup::Backup;

use crate::open::{MIGRATIONS, migrate};
use crate::{Journal, Result};

impl Journal {
    /// An empty one, or a copy of `original` as it stands.
    pub fn in_memory(original: Option<&Journal>) -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        match original {
            Some(original) => {
                Backup::new(&original.connection, &mut connection)?.step(-1)?;
            }
            None => migrate(&mut connection, 0, &MIGRATIONS)?,
        }
        Self::over(connection)
    }

    /// Makes it a copy of `original`, at far less cost than a new one.
    pub fn overwrite(&mut self, original: &Journal) -> Result<()> {
        Backup::new(&original.connection, &mut self.connection)?.step(-1)?;
        self.cursor = original.cursor.clone();
        Ok(())
    }

    /// Takes what is stored, as the next host would find it, and leaves this one with nothing.
    pub fn reopen(&mut self) -> Result<Self> {
        Self::over(std::mem::replace(&mut self.connection, Connection::open_in_memory()?))
    }

    /// While set, every write fails as it would on a disk that takes none.
    pub fn refuse_writes(&self, refuse: bool) -> Result<()> {
        Ok(self.connection.pragma_update(None, "query_only", refuse)?)
    }
}
