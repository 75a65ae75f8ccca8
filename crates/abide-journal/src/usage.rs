//! The rows of usage. They have columns and no JSON, since a sum over all threads reads every one.

use abide_core::VIEWS_VERSION;
use abide_core::model::{Time, Usage, UsageRow};
use rusqlite::{Connection, params};

use crate::replay::Replay;
use crate::sql::{Sql, id_in, int, unsigned};
use crate::{Reader, Result, ThreadNumber};

pub fn put(db: &Connection, thread: ThreadNumber, row: &UsageRow) -> Result<()> {
    let Usage { input_tokens, output_tokens, cost_usd } = row.usage;
    let sql = "INSERT OR REPLACE INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
    let values = params![
        thread,
        int(row.id.0),
        row.at.0,
        row.agent,
        input_tokens.cast_signed(),
        output_tokens.cast_signed(),
        cost_usd,
    ];
    db.run(sql, values)
}

impl Reader<'_> {
    /// A thread's reports of usage from `since` on, with those that its children passed up.
    pub fn usage(self, thread: ThreadNumber, since: Time) -> Result<Vec<UsageRow>> {
        let is_current = "SELECT 1 FROM threads WHERE number = ?1 AND views_version = ?2";
        if !self.0.exists(is_current, params![thread, VIEWS_VERSION])? {
            let replayed = Replay::whole(self.0, thread)?.rows.usage.into_values();
            return Ok(replayed.filter(|row| row.at >= since).collect());
        }
        let sql = "SELECT id, at, agent, input_tokens, output_tokens, cost_usd FROM usage
                   WHERE thread = ?1 AND at >= ?2";
        self.0.all(sql, params![thread, since.0], |row| {
            let usage = Usage {
                input_tokens: unsigned(row, 3)?,
                output_tokens: unsigned(row, 4)?,
                cost_usd: row.get(5)?,
            };
            Ok(UsageRow { id: id_in(row, 0)?, at: Time(row.get(1)?), agent: row.get(2)?, usage })
        })
    }
}
