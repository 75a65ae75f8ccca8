//! Whether the user trusts the code that an agent would load from its folder.

use abide_core::Input;
use abide_core::model::{FolderCode, Time};
use abide_core::problem::Result;
use abide_journal::ThreadNumber;

use crate::Engine;

/// One piece of a folder's code that neither the configuration nor the agent's own settings trust.
pub struct FoundCode {
    pub code: FolderCode,
    /// The folder of the main checkout that it belongs to.
    pub owner: String,
    pub made_by_session: Option<String>,
}

impl Engine {
    /// Returns whether the launch may go on. If not, the thread has asked the user.
    pub fn require_trust(&mut self, now: Time, number: ThreadNumber, found: Vec<FoundCode>) -> Result<bool> {
        let mut untrusted = Vec::new();
        for found in found {
            if !self.is_trusted(&found)? {
                untrusted.push(found.code);
            }
        }
        if untrusted.is_empty() {
            return Ok(true);
        }
        self.input(now, number, Input::Untrusted(untrusted))?;
        self.look(number, |thread| thread.process.is_some())
    }

    fn is_trusted(&self, found: &FoundCode) -> Result<bool> {
        let reader = self.journal.reader();
        if let Some(session) = &found.made_by_session
            && reader.knows_session(session)?
        {
            return Ok(true);
        }
        Ok(reader.is_trusted(&found.code.digest)? || reader.was_used_before_trust(&found.owner)?)
    }
}
