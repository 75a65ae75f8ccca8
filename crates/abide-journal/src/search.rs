//! Finding words in every thread. A query is taken apart here, so that nothing in it is syntax.

use std::ops::Range;

use abide_core::Event;
use abide_core::model::{Id, Time};
use abide_core::view::{Words, words};
use rusqlite::params;

use crate::sql::{Sql, int, unsigned};
use crate::tokens::{self, fold, for_index, humps, normalize};
use crate::{Batch, Reader, Result, ThreadNumber};

/// A shorter start of a word would have much of the index read.
const LEAST_PREFIX_BYTES: usize = 3;
const BEFORE_BYTES: usize = 50;
const AFTER_BYTES: usize = 130;

pub struct Hit {
    pub thread: ThreadNumber,
    pub response: Id,
    pub item: Option<Id>,
    pub at: Time,
    pub snippet: Snippet,
}

pub struct Snippet {
    pub before: String,
    pub matched: String,
    pub after: String,
}

impl Batch<'_> {
    /// Indexes what `events` complete, once their rows and texts are written. The last has the number `last`.
    pub fn index(&mut self, thread: ThreadNumber, last: Id, events: &[(Time, Event)]) -> Result<()> {
        for ((_, event), id) in events.iter().zip(last.0 + 1 - events.len() as u64..) {
            let Some(id) = event.completes(Id(id)) else { continue };
            if let Some(Words { text, .. }) = self.past(thread, |past| words(past, id))? {
                let db = self.db();
                db.run("INSERT INTO searched VALUES (NULL, ?1, ?2)", params![thread, int(id.0)])?;
                db.run(
                    "INSERT INTO search (rowid, words) VALUES (?1, ?2)",
                    params![db.last_insert_rowid(), for_index(&text)],
                )?;
            }
        }
        Ok(())
    }
}

/// Words that have to follow each other: as they were typed, or with the humps of identifiers apart.
struct Term([Vec<String>; 2]);

/// What is in double quotes is one term, and so is anything else between spaces, such as a path.
fn terms(query: &str) -> Vec<Term> {
    let query = normalize(query);
    let pieces = query.split(['"', '“', '”']).zip([false, true].into_iter().cycle());
    let pieces =
        pieces.flat_map(|(piece, is_quoted)| piece.split(move |c: char| c.is_whitespace() && !is_quoted));
    let term = |piece: &str| {
        let parts = |word: Range<usize>| {
            Some(humps(piece, word.clone())).filter(|parts| !parts.is_empty()).unwrap_or(vec![word])
        };
        let fold = |word: Range<usize>| fold(&piece[word]);
        Term([
            tokens::words(piece).map(fold).collect(),
            tokens::words(piece).flat_map(parts).map(fold).collect(),
        ])
    };
    pieces.map(term).filter(|Term([words, _])| !words.is_empty()).collect()
}

/// `is_open` lets the last word be the start of a longer one.
fn expression(terms: &[Term], is_open: bool) -> String {
    let term = |(index, Term(ways)): (usize, &Term)| {
        let phrase = |words: &Vec<String>| {
            let is_open =
                is_open && index + 1 == terms.len() && words[words.len() - 1].len() >= LEAST_PREFIX_BYTES;
            format!("\"{}\"{}", words.join(" "), if is_open { "*" } else { "" })
        };
        let mut phrases: Vec<_> = ways.iter().map(phrase).collect();
        phrases.dedup();
        format!("({})", phrases.join(" OR "))
    };
    terms.iter().enumerate().map(term).collect::<Vec<_>>().join(" AND ")
}

impl Reader<'_> {
    /// The last `limit` prompts and items to be stored that hold every term of `query`, newest first.
    pub fn search(self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        let sql = "SELECT thread, id FROM searched WHERE number IN
            (SELECT rowid FROM search WHERE search MATCH ?1 ORDER BY rowid DESC LIMIT ?2)";
        let (terms, mut found) = (terms(query), Vec::<(ThreadNumber, u64)>::new());
        // Whole words are far cheaper to look up, and usually fill the page.
        for is_open in [false, true] {
            if !terms.is_empty() && found.len() < limit {
                let values = params![expression(&terms, is_open), int(limit as u64)];
                let more = self.0.all(sql, values, |row| Ok((row.get(0)?, unsigned(row, 1)?)))?;
                more.into_iter().rev().for_each(|place| {
                    found.extend((found.len() < limit && !found.contains(&place)).then_some(place))
                });
            }
        }
        let mut hits = Vec::new();
        for (thread, id) in found {
            let hit = |Words { response, item, at, text }| Hit {
                thread,
                response,
                item,
                at,
                snippet: snippet(&text, &terms[0]),
            };
            hits.extend(self.past(thread, |past| words(past, Id(id)))?.map(hit));
        }
        hits.sort_by_key(|hit| std::cmp::Reverse(hit.at));
        Ok(hits)
    }
}

/// Where `words` first follow each other, the last of them perhaps unfinished.
fn find(text: &str, places: impl Iterator<Item = Range<usize>>, words: &[String]) -> Option<Range<usize>> {
    let mut window = std::collections::VecDeque::new();
    for place in places {
        window.push_back((fold(&text[place.clone()]), place.start));
        window.drain(..window.len().saturating_sub(words.len()));
        let fits = |(index, word): (usize, &String)| {
            window.get(index).is_some_and(|(seen, _)| {
                seen == word
                    || index + 1 == words.len() && word.len() >= LEAST_PREFIX_BYTES && seen.starts_with(word)
            })
        };
        if words.iter().enumerate().all(fits) {
            return Some(window[0].1..place.end);
        }
    }
    None
}

fn snippet(text: &str, Term(ways): &Term) -> Snippet {
    let text = &*normalize(text);
    let whole = ways.iter().find_map(|words| find(text, tokens::words(text), words));
    let in_parts = || find(text, tokens::words(text).flat_map(|word| humps(text, word)), &ways[1]);
    let Range { start, end } = whole.or_else(in_parts).unwrap_or_default();
    let end = end.min(text.floor_char_boundary(start + AFTER_BYTES));
    let (from, to) = (
        text.floor_char_boundary(start.saturating_sub(BEFORE_BYTES)),
        text.floor_char_boundary(end + AFTER_BYTES),
    );
    let flat = |text: &str| text.replace(char::is_control, " ");
    Snippet {
        before: format!("{}{}", if from > 0 { "…" } else { "" }, flat(&text[from..start]).trim_start()),
        matched: flat(&text[start..end]),
        after: format!("{}{}", flat(&text[end..to]).trim_end(), if to < text.len() { "…" } else { "" }),
    }
}
