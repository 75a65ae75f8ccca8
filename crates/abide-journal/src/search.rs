//! Finding words in every thread.
//!
//! The index holds no text. Each of its entries has a row of the same number in `searched`, which names a
//! prompt or an item. A long text is indexed in slices, whose entries have negative numbers.
//!
//! A title that a thread was given is not in the index, since it can change. Those are few and short, and are all read.

mod index;
mod query;
mod snippet;
mod tokens;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use abide_core::Thread;
use abide_core::model::{Id, Time};
use abide_core::view::words;
use rusqlite::{Row, params};

pub use self::index::Indexer;
use self::query::Term;
pub use self::snippet::Snippet;
use self::snippet::find_term;
use self::tokens::normalize;
use crate::sql::{Sql, id_in, int};
use crate::{Reader, Result, ThreadNumber};

pub struct Hit {
    pub thread: ThreadNumber,
    /// That thread's state, which all its hits share.
    pub state: Rc<Thread>,
    pub response: Id,
    /// It is `None` for the response's prompt.
    pub item: Option<Id>,
    /// Whether the words are in the thread's title. `response` is then the thread's newest.
    pub in_title: bool,
    pub at: Time,
    pub snippet: Snippet,
}

/// A prompt or an item.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Document {
    thread: ThreadNumber,
    id: Id,
}

impl Document {
    fn in_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { thread: row.get(0)?, id: id_in(row, 1)? })
    }
}

impl Reader<'_> {
    /// The last `limit` prompts and items to be stored that hold every term of `query`, newest first. The threads
    /// that were given such a title come before those.
    pub fn search(self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        let terms = query::terms(query);
        let Some(first_term) = terms.first() else { return Ok(Vec::new()) };

        let mut found = BTreeSet::new();
        // Whole words are far cheaper to look up than the starts of words, and usually fill the page.
        for may_be_unfinished in [false, true] {
            let expressions = query::expressions(&terms, may_be_unfinished);
            if found.len() < limit {
                found.extend(self.find_in_slices(&expressions)?);
                let room = limit.saturating_sub(if may_be_unfinished { found.len() } else { 0 });
                let whole = self.find_whole(&expressions, limit)?;
                let new: Vec<_> = whole.into_iter().filter(|document| !found.contains(document)).collect();
                found.extend(new.into_iter().take(room));
            }
        }
        let mut hits = self.hits(found, first_term)?;
        // Imported threads all have titles, so those could otherwise fill the page.
        let room_for_titles = limit.saturating_sub(hits.len()).max(limit.div_ceil(5));
        hits.extend(self.hits_in_titles(&terms, room_for_titles)?);
        hits.sort_by_key(|hit| Reverse((hit.in_title, hit.at, hit.thread, hit.item.unwrap_or(hit.response))));
        hits.truncate(limit);
        Ok(hits)
    }

    /// The newest come first.
    fn find_whole(self, expressions: &[String], limit: usize) -> Result<Vec<Document>> {
        let sql = "SELECT thread, id FROM searched WHERE number IN
                   (SELECT rowid FROM search WHERE search MATCH ?1 AND rowid > 0 ORDER BY rowid DESC LIMIT ?2)
                   ORDER BY number DESC";
        self.0.all(sql, params![expressions.join(" AND "), int(limit as u64)], Document::in_row)
    }

    /// The terms may be in different slices of one text, so each is looked up by itself.
    fn find_in_slices(self, expressions: &[String]) -> Result<BTreeSet<Document>> {
        let sql = "SELECT DISTINCT thread, id FROM searched WHERE number IN
                   (SELECT rowid FROM search WHERE search MATCH ?1 AND rowid < 0)";
        let long =
            self.0.all("SELECT DISTINCT thread, id FROM searched WHERE number < 0", [], Document::in_row)?;
        let mut found = BTreeSet::from_iter(long);
        for expression in expressions {
            if found.is_empty() {
                break;
            }
            let with_term = BTreeSet::from_iter(self.0.all(sql, [expression], Document::in_row)?);
            found.retain(|document| with_term.contains(document));
        }
        Ok(found)
    }

    fn hits(self, found: BTreeSet<Document>, term: &Term) -> Result<Vec<Hit>> {
        let mut by_thread: BTreeMap<ThreadNumber, Vec<Id>> = BTreeMap::new();
        for Document { thread, id } in found {
            by_thread.entry(thread).or_default().push(id);
        }
        let mut hits = Vec::new();
        for (thread, ids) in by_thread {
            // A deleted thread's entries stay in the index for a moment.
            if !self.has_thread(thread)? {
                continue;
            }
            self.thread_with_past(thread, |state, past| {
                let state = Rc::new(state.clone());
                for words in ids.into_iter().filter_map(|id| words(past, id)) {
                    let snippet = Snippet::around(term, &words.text);
                    hits.push(Hit {
                        thread,
                        state: Rc::clone(&state),
                        response: words.response,
                        item: words.item,
                        in_title: false,
                        at: words.at,
                        snippet,
                    });
                }
            })?;
        }
        Ok(hits)
    }

    fn hits_in_titles(self, terms: &[Term], limit: usize) -> Result<Vec<Hit>> {
        let sql = "SELECT number, given_title FROM threads WHERE given_title IS NOT NULL";
        let mut titles: Vec<(ThreadNumber, String)> =
            self.0.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        titles.retain(|(_, title)| terms.iter().all(|term| find_term(term, &normalize(title)).is_some()));
        titles.sort_by_key(|(thread, _)| Reverse(*thread));

        let mut hits = Vec::new();
        for (thread, title) in titles.into_iter().take(limit) {
            hits.push(self.thread_with_past(thread, |state, past| {
                let newest = state.rewinds.rewound.others_before(Id::END, past).next();
                Hit {
                    thread,
                    state: Rc::new(state.clone()),
                    response: newest.map(|response| response.id).unwrap_or_default(),
                    item: None,
                    in_title: true,
                    at: state.updated_at,
                    snippet: Snippet::around(&terms[0], &title),
                }
            })?);
        }
        Ok(hits)
    }

    /// Whether some prompt or item cannot be found yet.
    pub fn is_indexing(self) -> Result<bool> {
        self.0.exists("SELECT 1 FROM unindexed", [])
    }
}
