//! What `top` shows.

use abide_core::view::ThreadView;

use super::overview::{Focus, Group, Overview, fits_in_window};
use crate::terminal::dialog::Dialog;
use crate::terminal::format::count;
use crate::terminal::render::{Renderer, pause_text};
use crate::terminal::style::{BOLD, CYAN, DIM, YELLOW, paint};
use crate::terminal::text::{clean, fit, wrap};
use crate::terminal::thread_table::{Column, table};
use crate::terminal::window::{WindowSize, line_width};

const KEYS: &str = "Enter open  a answer  s stop  c continue  x archive  n new  / filter  q quit";
/// The two marks before a row, and the space after them.
const MARKS_WIDTH: usize = 3;
/// What is said of the selected thread always takes this many rows, so that the list does not jump.
const DETAIL_ROWS: usize = 3;
const NOTICE_ROWS: usize = 3;
/// A narrow window drops these, from the first on.
const OPTIONAL_COLUMNS: [Column; 4] = [Column::Id, Column::Dir, Column::Agent, Column::Age];

/// Also scrolls the list to its selection.
pub fn lines(overview: &mut Overview, window: &WindowSize) -> Vec<String> {
    let width = line_width();
    if let Focus::Request { thread, dialog } = &overview.focus {
        if let Some(lines) = request_page(thread, dialog, window) {
            return lines;
        }
        overview.focus = Focus::Interrupted("The request no longer fits.");
    }
    if overview.threads.is_none() && overview.host_notice.is_none() {
        return Vec::new();
    }
    if overview.selected.is_none() {
        overview.move_selection(0);
    }

    let mut bottom = vec![paint(DIM, &"─".repeat(width))];
    bottom.extend(detail(overview, width));
    bottom.extend(last_lines(overview, width));
    let list_height = window.rows.saturating_sub(1 + bottom.len()).max(1);
    let mut lines = vec![heading(overview, width)];
    lines.extend(list(overview, width, list_height));
    lines.resize(1 + list_height, String::new());
    lines.extend(bottom);
    lines
}

/// Returns `None` if the window has become too small to show the whole request.
fn request_page(thread: &ThreadView, dialog: &Dialog, window: &WindowSize) -> Option<Vec<String>> {
    let request = dialog.request()?;
    if !fits_in_window(request, window) {
        return None;
    }
    let width = line_width();
    let mut lines = vec![paint(BOLD, &fit(&thread.title, width))];
    lines.extend(Renderer::unabridged().request(request));
    lines.extend(dialog.lines(width, window.rows - lines.len() - 1, "↓"));
    if !dialog.is_taking_text() {
        lines.push(paint(DIM, "  Esc goes back"));
    }
    Some(lines)
}

fn heading(overview: &Overview, width: usize) -> String {
    let threads = || overview.threads.iter().flat_map(|threads| threads.values());
    let in_group = |group| threads().filter(|thread| Group::of(thread) == group).count();
    let mut facts = vec![
        format!("{} for you", in_group(Group::NeedsUser)),
        format!("{} working", in_group(Group::Working)),
        count(threads().count() as u64, "thread"),
    ];
    if !overview.filter.text().is_empty() {
        facts.push(format!("only “{}”", overview.filter.text()));
    }
    let facts = match overview.host_notice {
        Some(notice) => paint(YELLOW, &fit(notice, width - 7)),
        None => paint(DIM, &fit(&facts.join(" · "), width - 7)),
    };
    format!("{}  {facts}", paint(BOLD, "abide"))
}

fn list(overview: &mut Overview, width: usize, height: usize) -> Vec<String> {
    let rows = overview.rows();
    if rows.is_empty() {
        let is_filtered = !overview.filter.text().is_empty();
        let text =
            if is_filtered { "No thread fits. Esc shows all." } else { "No threads yet. n begins one." };
        return vec![String::new(), fit(&format!("   {text}"), width)];
    }
    let selected = rows.iter().position(|row| Some(&row.thread.id) == overview.selected.as_ref());
    let mut first_row = overview.first_row.min(rows.len().saturating_sub(height));
    if let Some(selected) = selected {
        first_row = first_row.clamp((selected + 1).saturating_sub(height), selected);
    }

    let shown = &rows[first_row..rows.len().min(first_row + height)];
    let mut lines = table(shown, width - MARKS_WIDTH, &OPTIONAL_COLUMNS);
    for (index, line) in lines.iter_mut().enumerate() {
        let selection_mark = if selected == Some(first_row + index) { "❯" } else { " " };
        let unread_mark = if shown[index].thread.unread { "•" } else { " " };
        *line = format!("{} {line}", paint(CYAN.bold(), &format!("{selection_mark}{unread_mark}")));
    }
    overview.first_row = first_row;
    lines
}

fn detail(overview: &Overview, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(thread) = overview.selected.as_ref().and_then(|id| overview.thread(id)) {
        lines.extend(Renderer::abridged().header(thread).into_iter().take(DETAIL_ROWS - 1));
        if let Some(request) = thread.requests.first() {
            lines.push(paint(YELLOW, &fit(&format!("? {}", request.title), width)));
        } else if let Some(pause) = &thread.pause {
            lines.push(paint(YELLOW, &fit(&pause_text(pause), width)));
        } else {
            lines.push(paint(DIM, &fit(&outstanding_work(thread).join(" · "), width)));
        }
    }
    lines.resize(DETAIL_ROWS, String::new());
    lines
}

fn outstanding_work(thread: &ThreadView) -> Vec<String> {
    let mut facts = Vec::from_iter(thread.activity.clone());
    if thread.queue_length > 0 {
        facts.push(format!("{} queued", thread.queue_length));
    }
    facts.extend(
        thread.background.iter().map(|background| format!("in the background: {}", background.title)),
    );
    facts
}

fn last_lines(overview: &Overview, width: usize) -> Vec<String> {
    match (&overview.focus, &overview.notice) {
        (Focus::Filter, _) => vec![fit(&format!("/{}▏", overview.filter.text()), width)],
        (Focus::Question { text, .. }, _) => {
            vec![paint(YELLOW.bold(), &fit(text, width))]
        }
        (Focus::Interrupted(why), _) => {
            vec![paint(YELLOW.bold(), &fit(&format!("{why} Press Enter."), width))]
        }
        (_, Some(notice)) => wrap(&clean(notice), width)
            .into_iter()
            .take(NOTICE_ROWS)
            .map(|line| paint(YELLOW, line))
            .collect(),
        (_, None) => vec![paint(DIM, &fit(KEYS, width))],
    }
}
