//! Putting prompts and items in the index: a short one with its own commit, and a long or imported one later.

use abide_core::model::Id;
use abide_core::view::words;
use rusqlite::params;

use super::Document;
use super::tokens::for_index;
use crate::past::StoredPast;
use crate::sql::{Sql, int, unsigned};
use crate::{Batch, Journal, Result, ThreadNumber};

/// Raise this whenever the same text would give other words, and all is then indexed anew.
const SEARCH_VERSION: u32 = 2;
/// How much text is indexed in one step.
const SLICE_BYTES: usize = 256 << 10;
/// Each text takes some work, however short it is.
const LEAST_BYTES_COUNTED: usize = 1 << 10;
/// Slices overlap by more than the longest query, so that no phrase falls between two.
const OVERLAP_BYTES: usize = 8 << 10;

impl Batch<'_> {
    /// Indexes a prompt or an item whose row and texts are written. Returns whether an [`Indexer`] has to.
    pub fn index(&mut self, thread: ThreadNumber, id: Id) -> Result<bool> {
        let mut past = StoredPast::new(self.db(), thread);
        past.skips_long_texts = true;
        let found = words(&past, id);
        let is_long = past.has_skipped_text.get();
        let Some(found) = past.finish(found)? else { return Ok(false) };
        if is_long {
            self.index_later(thread, id)?;
        } else {
            self.add_whole(Document { thread, id }, &found.text)?;
        }
        Ok(is_long)
    }

    /// Leaves a prompt or an item to an [`Indexer`].
    pub fn index_later(&mut self, thread: ThreadNumber, id: Id) -> Result<()> {
        self.db().run("INSERT INTO unindexed VALUES (NULL, ?1, ?2, 0)", params![thread, int(id.0)])
    }

    fn add_whole(&self, document: Document, text: &str) -> Result<()> {
        self.add_entry("(SELECT max(coalesce(max(number), 0), 0) + 1 FROM searched)", document, text)
    }

    fn add_slice(&self, document: Document, text: &str) -> Result<()> {
        self.add_entry("(SELECT min(coalesce(min(number), 0), 0) - 1 FROM searched)", document, text)
    }

    /// `number` is the SQL that gives the entry its number.
    fn add_entry(&self, number: &str, document: Document, text: &str) -> Result<()> {
        let db = self.db();
        db.run(
            &format!("INSERT INTO searched VALUES ({number}, ?1, ?2)"),
            params![document.thread, int(document.id.0)],
        )?;
        db.run(
            "INSERT INTO search (rowid, words) VALUES (?1, ?2)",
            params![db.last_insert_rowid(), for_index(text)],
        )
    }
}

/// Works through the table `unindexed`.
#[derive(Default)]
pub struct Indexer {
    has_checked_version: bool,
    /// The long text that is being indexed, so that it is not read again for each slice.
    loaded: Option<(Document, String)>,
}

impl Indexer {
    /// Returns whether there was anything to do.
    pub fn step(&mut self, journal: &mut Journal) -> Result<bool> {
        let batch = journal.batch()?;
        if !self.has_checked_version {
            start_again_if_old(&batch)?;
        }
        let mut taken_bytes = 0;
        while taken_bytes < SLICE_BYTES
            && let Some(next) = Unindexed::oldest(&batch)?
        {
            taken_bytes += self.index_next_slice(&batch, next)?.max(LEAST_BYTES_COUNTED);
        }
        batch.commit()?;
        self.has_checked_version = true;
        if taken_bytes == 0 {
            self.loaded = None;
        }
        Ok(taken_bytes > 0)
    }

    /// Returns how many bytes it has indexed.
    fn index_next_slice(&mut self, batch: &Batch, unindexed: Unindexed) -> Result<usize> {
        let Unindexed { number, document, indexed_bytes } = unindexed;
        let text = self.load(batch, document)?;
        let start = word_start(&text, indexed_bytes.saturating_sub(OVERLAP_BYTES));
        let end = word_start(&text, indexed_bytes + SLICE_BYTES);
        if text.len() > SLICE_BYTES {
            batch.add_slice(document, &text[start..end])?;
        } else if !text.is_empty() {
            batch.add_whole(document, &text)?;
        }

        if end == text.len() {
            batch.db().run("DELETE FROM unindexed WHERE number = ?1", [number])?;
        } else {
            let sql = "UPDATE unindexed SET indexed_bytes = ?2 WHERE number = ?1";
            batch.db().run(sql, params![number, int(end as u64)])?;
            self.loaded = Some((document, text));
        }
        Ok(end - start)
    }

    fn load(&mut self, batch: &Batch, document: Document) -> Result<String> {
        if let Some((loaded, text)) = self.loaded.take()
            && loaded == document
        {
            return Ok(text);
        }
        let found = batch.reader().thread_with_past(document.thread, |_, past| words(past, document.id))?;
        Ok(found.map(|found| found.text).unwrap_or_default())
    }
}

/// A row of the table `unindexed`.
struct Unindexed {
    number: i64,
    document: Document,
    indexed_bytes: usize,
}

impl Unindexed {
    fn oldest(batch: &Batch) -> Result<Option<Self>> {
        let sql = "SELECT thread, id, number, indexed_bytes FROM unindexed ORDER BY number";
        batch.db().one(sql, [], |row| {
            let indexed_bytes = unsigned(row, 3)? as usize;
            Ok(Self { number: row.get(2)?, document: Document::in_row(row)?, indexed_bytes })
        })
    }
}

/// The place at or shortly before `at` that cuts no word in two.
fn word_start(text: &str, at: usize) -> usize {
    if at >= text.len() {
        return text.len();
    }
    let at = text.floor_char_boundary(at);
    let near = text.floor_char_boundary(at.saturating_sub(OVERLAP_BYTES / 2));
    text[near..at].rfind(char::is_whitespace).map_or(at, |space| near + space)
}

fn start_again_if_old(batch: &Batch) -> Result<()> {
    let db = batch.db();
    let sql = "UPDATE versions SET version = ?1 WHERE name = 'search' AND version != ?1";
    if db.change(sql, [SEARCH_VERSION])? > 0 {
        db.execute_batch(
            "UPDATE unindexed SET indexed_bytes = 0;
             INSERT INTO unindexed SELECT NULL, thread, id, 0 FROM searched
                 WHERE thread NOT IN erasures AND (thread, id) NOT IN (SELECT thread, id FROM unindexed)
                 GROUP BY thread, id ORDER BY max(number);
             DELETE FROM searched;
             INSERT INTO search (search) VALUES ('delete-all');",
        )?;
    }
    Ok(())
}
