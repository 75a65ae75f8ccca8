//! The line of a hit that shows why it was found.

use std::collections::VecDeque;
use std::ops::Range;

use super::query::{LEAST_PREFIX_BYTES, Term};
use super::tokens::{self, fold, humps, normalize};

const BEFORE_BYTES: usize = 50;
const AFTER_BYTES: usize = 130;

pub struct Snippet {
    pub before: String,
    pub matched: String,
    pub after: String,
}

impl Snippet {
    /// It is cut around the first place where `text` has the term.
    pub(super) fn around(term: &Term, text: &str) -> Self {
        let text = &*normalize(text);
        let Range { start, end } = find_term(term, text).unwrap_or_default();
        let end = end.min(text.floor_char_boundary(start + AFTER_BYTES));
        let from = text.floor_char_boundary(start.saturating_sub(BEFORE_BYTES));
        let to = text.floor_char_boundary(end + AFTER_BYTES);
        let on_one_line = |range: Range<usize>| text[range].replace(char::is_control, " ");
        let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
        Self {
            before: format!("{}{}", ellipsis(from > 0), on_one_line(from..start).trim_start()),
            matched: on_one_line(start..end),
            after: format!("{}{}", on_one_line(end..to).trim_end(), ellipsis(to < text.len())),
        }
    }
}

/// Where a normalized text first has the term.
pub(super) fn find_term(term: &Term, text: &str) -> Option<Range<usize>> {
    let parts_of_words = || tokens::words(text).flat_map(|word| humps(text, word));
    find(text, tokens::words(text), &term.as_typed)
        .or_else(|| find(text, tokens::words(text), &term.in_parts))
        .or_else(|| find(text, parts_of_words(), &term.in_parts))
}

/// Where the `wanted` words first follow each other among the `places` of `text`. The last may be unfinished.
fn find(text: &str, places: impl Iterator<Item = Range<usize>>, wanted: &[String]) -> Option<Range<usize>> {
    let (last_wanted, others_wanted) = wanted.split_last()?;
    // These are the words before the one at hand, each with its start.
    let mut recent: VecDeque<(String, usize)> = VecDeque::new();
    for place in places {
        // Folding is most of the cost, and a first word that has the wrong first letter needs none.
        let first_byte = text.as_bytes()[place.start].to_ascii_lowercase();
        if recent.is_empty() && first_byte.is_ascii() && !wanted[0].as_bytes().starts_with(&[first_byte]) {
            continue;
        }
        let word = fold(&text[place.clone()]);
        let is_unfinished = last_wanted.len() >= LEAST_PREFIX_BYTES && word.starts_with(last_wanted);
        if (word == *last_wanted || is_unfinished) && recent.iter().map(|(word, _)| word).eq(others_wanted) {
            let start = recent.front().map_or(place.start, |(_, start)| *start);
            return Some(start..place.end);
        }
        recent.push_back((word, place.start));
        if recent.len() > others_wanted.len() {
            recent.pop_front();
        }
    }
    None
}
