//! Taking a query apart, so that nothing in it is syntax.

use super::tokens::{self, fold, humps, normalize};

/// A shorter start of a word would have much of the index read.
pub const LEAST_PREFIX_BYTES: usize = 3;

/// Words that have to follow each other.
pub struct Term {
    pub as_typed: Vec<String>,
    /// The same, with the humps of identifiers as words of their own.
    pub in_parts: Vec<String>,
}

/// What is in double quotes is one term, and so is anything else between spaces, such as a path.
pub fn terms(query: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    for (index, piece) in normalize(query).split(['"', '“', '”']).enumerate() {
        let is_quoted = index % 2 == 1;
        if is_quoted {
            terms.push(Term::of(piece));
        } else {
            terms.extend(piece.split_whitespace().map(Term::of));
        }
    }
    terms.retain(|term| !term.as_typed.is_empty());
    terms
}

/// Each term in the index's own query language. With `may_be_unfinished`, the very last word may be the
/// start of a longer one.
pub fn expressions(terms: &[Term], may_be_unfinished: bool) -> Vec<String> {
    let last = terms.len() - 1;
    terms
        .iter()
        .enumerate()
        .map(|(index, term)| term.expression(may_be_unfinished && index == last))
        .collect()
}

impl Term {
    fn of(text: &str) -> Self {
        let mut term = Term { as_typed: Vec::new(), in_parts: Vec::new() };
        for word in tokens::words(text) {
            let whole = fold(&text[word.clone()]);
            let parts = humps(text, word);
            if parts.is_empty() {
                term.in_parts.push(whole.clone());
            }
            term.in_parts.extend(parts.into_iter().map(|part| fold(&text[part])));
            term.as_typed.push(whole);
        }
        term
    }

    fn expression(&self, may_be_unfinished: bool) -> String {
        let phrase = |words: &[String]| {
            let is_long_enough = words.last().is_some_and(|last| last.len() >= LEAST_PREFIX_BYTES);
            let star = if may_be_unfinished && is_long_enough { "*" } else { "" };
            format!("\"{}\"{star}", words.join(" "))
        };
        if self.as_typed == self.in_parts {
            return phrase(&self.as_typed);
        }
        format!("({} OR {})", phrase(&self.as_typed), phrase(&self.in_parts))
    }
}
