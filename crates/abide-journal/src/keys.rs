//! The calls that have been made under a key, so that a repeat changes nothing.

use abide_core::model::Id;
use rusqlite::params;

use crate::sql::{Sql, int};
use crate::{Batch, Reader, Result, ThreadNumber};

#[derive(Clone, Debug, PartialEq)]
pub struct KeyedCall {
    /// A digest of what the call said.
    pub content: Vec<u8>,
    pub thread: ThreadNumber,
    /// The message that it sent.
    pub message: Option<Id>,
}

impl Batch<'_> {
    pub fn save_key(&mut self, key: &[u8], call: &KeyedCall) -> Result<()> {
        let values = params![key, call.content, call.thread, call.message.map(|id| int(id.0))];
        self.db().run("INSERT INTO keys VALUES (?1, ?2, ?3, ?4)", values)
    }
}

impl Reader<'_> {
    pub fn key(self, key: &[u8]) -> Result<Option<KeyedCall>> {
        self.0.one("SELECT content, thread, message FROM keys WHERE key = ?1", [key], |row| {
            let message: Option<i64> = row.get(2)?;
            let message = message.map(|id| Id(id.cast_unsigned()));
            Ok(KeyedCall { content: row.get(0)?, thread: row.get(1)?, message })
        })
    }
}
