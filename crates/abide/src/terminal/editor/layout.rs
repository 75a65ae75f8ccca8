//! Breaking an editor's text into rows. Every byte but a newline is in one row, so the cursor always has a place.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::terminal::screen::Position;
use crate::terminal::text::columns;

const TAB: &str = "    ";

pub struct Layout {
    /// The part of the text that each row holds.
    pub rows: Vec<Range<usize>>,
    pub cursor: Position,
}

impl Layout {
    /// Lays out the cursor's line and `lines` more on each side, so that a long text costs no more than a short one.
    pub fn around(text: &str, cursor: usize, width: usize, lines: usize) -> Self {
        let mut start = text[..cursor].rmatch_indices('\n').nth(lines).map_or(0, |(newline, _)| newline + 1);
        let end =
            text[cursor..].match_indices('\n').nth(lines).map_or(text.len(), |(newline, _)| cursor + newline);
        let mut rows = Vec::new();
        for line in text[start..end].split('\n') {
            rows.extend(break_line(line, width).into_iter().map(|row| start + row.start..start + row.end));
            start += line.len() + 1;
        }
        let line = rows.iter().rposition(|row| row.start <= cursor).unwrap_or(0);
        let column = shown_columns(&text[rows[line].start..cursor]);
        Self { rows, cursor: Position { line, column } }
    }
}

pub fn shown(text: &str) -> String {
    text.replace('\t', TAB)
}

pub fn shown_columns(text: &str) -> usize {
    text.graphemes(true).map(|grapheme| columns(if grapheme == "\t" { TAB } else { grapheme })).sum()
}

/// A row ends after a space where it can.
fn break_line(line: &str, width: usize) -> Vec<Range<usize>> {
    let mut rows = Vec::new();
    let mut start = 0;
    let mut used = 0;
    for (offset, grapheme) in line.grapheme_indices(true) {
        let needed = shown_columns(grapheme);
        while used + needed > width && offset > start {
            let end = line[start..offset].rfind(' ').map_or(offset, |space| start + space + 1);
            rows.push(start..end);
            start = end;
            used = shown_columns(&line[start..offset]);
        }
        used += needed;
    }
    rows.push(start..line.len());
    rows
}
