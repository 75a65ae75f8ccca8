//! What the user trusts. It holds for every thread, and outlives the one on which they said so.

use crate::sql::Sql;
use crate::{Batch, Reader, Result};

impl Batch<'_> {
    pub fn trust(&mut self, digests: &[String]) -> Result<()> {
        for digest in digests {
            self.db().run("INSERT OR IGNORE INTO trusted_code VALUES (?1)", [digest])?;
        }
        Ok(())
    }
}

impl Reader<'_> {
    pub fn is_trusted(self, digest: &str) -> Result<bool> {
        self.0.exists("SELECT 1 FROM trusted_code WHERE digest = ?1", [digest])
    }

    /// Whether an agent ran in this folder under a version of abide that did not ask for trust.
    pub fn was_used_before_trust(self, dir: &str) -> Result<bool> {
        self.0.exists("SELECT 1 FROM folders_used_before_trust WHERE dir = ?1", [dir])
    }
}
