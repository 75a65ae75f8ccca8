//! A table of Markdown: in aligned columns, or as a block for each row where the window is too narrow for those.

use anstyle::Style;

use super::inline::StyledLine;
use crate::terminal::style::{DIM, paint};
use crate::terminal::text::{clean, columns};

const GAP: &str = "  ";
/// In a narrower column than this, too many words would be broken.
const NARROWEST_WRAPPED_COLUMN: usize = 12;

type Cells = Vec<StyledLine>;

/// Lines that are no table after all are shown as they were written.
pub fn rows(lines: &[String], style: Style, width: usize) -> Vec<String> {
    table_rows(lines, style, width).unwrap_or_else(|| {
        lines.iter().flat_map(|line| StyledLine::of_line(line, style).rows(width)).collect()
    })
}

fn table_rows(lines: &[String], style: Style, width: usize) -> Option<Vec<String>> {
    let [head, rule, body @ ..] = lines else { return None };
    if !rule.chars().all(|character| "|-: ".contains(character)) {
        return None;
    }
    let head = cells(head, style.bold());
    let body: Vec<Cells> = body.iter().map(|line| cells(line, style)).collect();
    match column_widths(&head, &body, width) {
        Some(widths) => Some(aligned_rows(&head, &body, &widths)),
        None if body.is_empty() => None,
        None => Some(blocks(&head, &body, width)),
    }
}

/// The widest columns give way first. Returns `None` if the table is too wide even then.
fn column_widths(head: &Cells, body: &[Cells], width: usize) -> Option<Vec<usize>> {
    let column_count = body.iter().map(Vec::len).fold(head.len(), usize::max);
    let mut widths = vec![0; column_count];
    for cells in body.iter().chain([head]) {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.columns().max(*width);
        }
    }
    let room = width.checked_sub(GAP.len() * (column_count - 1))?;
    while widths.iter().sum::<usize>() > room {
        let widest = widths.iter_mut().max()?;
        if *widest <= NARROWEST_WRAPPED_COLUMN {
            return None;
        }
        *widest -= 1;
    }
    Some(widths)
}

fn aligned_rows(head: &Cells, body: &[Cells], widths: &[usize]) -> Vec<String> {
    let mut rows = side_by_side(head, widths);
    let rules: Vec<String> = widths.iter().map(|width| "─".repeat(*width)).collect();
    rows.push(paint(DIM, &rules.join(GAP)));

    let entries: Vec<Vec<String>> = body.iter().map(|cells| side_by_side(cells, widths)).collect();
    // Once a cell is wrapped, only a blank line shows where one entry ends and the next begins.
    if entries.iter().any(|entry| entry.len() > 1) {
        rows.extend(entries.join(&String::new()));
    } else {
        rows.extend(entries.concat());
    }
    rows
}

/// Wraps each cell to its column.
fn side_by_side(cells: &Cells, widths: &[usize]) -> Vec<String> {
    let wrapped: Vec<Vec<String>> = cells.iter().zip(widths).map(|(cell, width)| cell.rows(*width)).collect();
    let height = wrapped.iter().map(Vec::len).max().unwrap_or(0);
    let mut rows = Vec::new();
    for index in 0..height {
        let mut row = String::new();
        for (parts, width) in wrapped.iter().zip(widths) {
            let part = parts.get(index).map_or("", String::as_str);
            row += part;
            row += &" ".repeat(width.saturating_sub(columns(&clean(part))));
            row += GAP;
        }
        rows.push(row.trim_end().into());
    }
    rows
}

/// Gives each cell a line of its own, after the heading of its column.
fn blocks(head: &Cells, body: &[Cells], width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for cells in body {
        if !rows.is_empty() {
            rows.push(String::new());
        }
        for (index, cell) in cells.iter().enumerate() {
            match head.get(index) {
                Some(heading) if heading.columns() > 0 => rows.extend(cell.labelled(heading).rows(width)),
                _ => rows.extend(cell.rows(width)),
            }
        }
    }
    rows
}

fn cells(line: &str, style: Style) -> Cells {
    // A line has no newline, so one can stand for each bar that is part of a cell.
    let line = line.trim().replace("\\|", "\n").replace('\t', " ");
    let inside = line.strip_prefix('|').unwrap_or(&line);
    let inside = inside.strip_suffix('|').unwrap_or(inside);
    inside
        .split('|')
        .map(|cell| StyledLine::of_words(&cell.trim_matches(' ').replace('\n', "|"), style))
        .collect()
}
