//! A table of Markdown, with its columns aligned.

use anstyle::Style;

use super::inline::StyledLine;
use crate::terminal::style::{DIM, paint};

const GAP: &str = "  ";

/// Lines that are no table after all, or that are too wide as one, are shown as they were written.
pub fn rows(lines: &[String], style: Style, width: usize) -> Vec<String> {
    aligned_rows(lines, style, width).unwrap_or_else(|| {
        lines.iter().flat_map(|line| StyledLine::of_line(line, style).rows(width)).collect()
    })
}

fn aligned_rows(lines: &[String], style: Style, width: usize) -> Option<Vec<String>> {
    let [head, rule, body @ ..] = lines else { return None };
    if !rule.chars().all(|character| "|-: ".contains(character)) {
        return None;
    }
    let mut table = vec![cells(head, style.bold())];
    table.extend(body.iter().map(|line| cells(line, style)));

    let mut widths = vec![0; table.iter().map(Vec::len).max()?];
    for cells in &table {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.columns().max(*width);
        }
    }
    let whole_width = widths.iter().sum::<usize>() + GAP.len() * (widths.len() - 1);
    if whole_width > width {
        return None;
    }

    let mut rows: Vec<String> = table.iter().map(|cells| row(cells, &widths)).collect();
    let rules: Vec<String> = widths.iter().map(|width| "─".repeat(*width)).collect();
    rows.insert(1, paint(DIM, &rules.join(GAP)));
    Some(rows)
}

fn cells(line: &str, style: Style) -> Vec<StyledLine> {
    // A line has no newline, so one can stand for each bar that is part of a cell.
    let line = line.trim().replace("\\|", "\n").replace('\t', " ");
    let inside = line.strip_prefix('|').unwrap_or(&line);
    let inside = inside.strip_suffix('|').unwrap_or(inside);
    inside
        .split('|')
        .map(|cell| StyledLine::of_words(&cell.trim_matches(' ').replace('\n', "|"), style))
        .collect()
}

fn row(cells: &[StyledLine], widths: &[usize]) -> String {
    let mut row = String::new();
    for (cell, width) in cells.iter().zip(widths) {
        row += &cell.painted();
        row += &" ".repeat(width - cell.columns());
        row += GAP;
    }
    row.trim_end().into()
}
