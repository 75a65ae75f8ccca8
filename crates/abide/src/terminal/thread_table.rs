//! Threads as the rows of a table, with children under their parents.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use abide_core::model::LOCAL;
use abide_core::view::{ThreadState, ThreadView};

use super::format::{ago, home_relative, named_title, short_id};
use super::pull_request::branch_label;
use super::style::{DIM, paint, state_label};
use super::text::{columns, fit, pad};

const NARROWEST_DIR: usize = 12;
const WIDEST_DIR: usize = 24;
const AGE_WIDTH: usize = 4;
const ID_WIDTH: usize = 8;
/// Other columns are dropped until the titles have this much room.
const NARROWEST_TITLE: usize = 20;
const GAP: &str = "  ";

/// The columns before the title.
#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Id,
    State,
    Age,
    Agent,
    Dir,
}

pub struct NestedThread<'a> {
    pub thread: &'a ThreadView,
    /// How many of its ancestors stand above it in the list.
    depth: usize,
}

/// One line for each of `rows`, no wider than `width`. The `optional` columns are dropped, in their order, while the
/// titles have too little room.
pub fn table(rows: &[NestedThread], width: usize, optional: &[Column]) -> Vec<String> {
    let threads = || rows.iter().map(|row| row.thread);
    // In a narrow window the title matters more than the directory.
    let dir_limit = (width / 6).clamp(NARROWEST_DIR, WIDEST_DIR);
    let agent_width = threads().map(|thread| columns(&thread.agent)).max().unwrap_or(0);
    let dir_width = threads().map(|thread| columns(&dir_cell(thread, dir_limit))).max().unwrap_or(0);
    let state_width = threads().map(|thread| state_label(thread.state).text.len()).fold(7, usize::max);
    let width_of = |column: &Column| match column {
        Column::Id => ID_WIDTH,
        Column::State => state_width,
        Column::Age => AGE_WIDTH,
        Column::Agent => agent_width,
        Column::Dir => dir_width,
    };
    let room_beside = |shown: &[Column]| {
        let taken: usize = shown.iter().map(|column| width_of(column) + GAP.len()).sum();
        width.saturating_sub(taken)
    };

    let mut shown = vec![Column::Id, Column::State, Column::Age, Column::Agent, Column::Dir];
    for dropped in optional {
        if room_beside(&shown) < NARROWEST_TITLE {
            shown.retain(|column| column != dropped);
        }
    }

    let mut lines = Vec::new();
    for NestedThread { thread, depth } in rows {
        let state = state_label(thread.state);
        let mut cells = Vec::new();
        for column in &shown {
            cells.push(match column {
                Column::Id => short_id(&thread.id).to_owned(),
                Column::State => paint(state.style, &pad(state.text, state_width)),
                Column::Age => paint(DIM, &format!("{:>AGE_WIDTH$}", ago(thread.updated_at))),
                Column::Agent => paint(DIM, &pad(&thread.agent, agent_width)),
                Column::Dir => paint(DIM, &pad(&dir_cell(thread, dir_limit), dir_width)),
            });
        }
        cells.push(fit(&title_cell(thread, *depth), room_beside(&shown)));
        lines.push(cells.join(GAP));
    }
    lines
}

fn dir_cell(thread: &ThreadView, limit: usize) -> String {
    let dir = home_relative(&thread.project);
    if dir.chars().count() <= limit {
        return dir;
    }
    let last_part = dir.rsplit('/').next().unwrap_or_default();
    fit(&format!("…/{last_part}"), limit)
}

fn title_cell(thread: &ThreadView, depth: usize) -> String {
    let mut cell = String::new();
    if depth > 0 {
        cell += &"  ".repeat(depth - 1);
        cell += "└ ";
    }
    if thread.machine != LOCAL {
        cell += &format!("[{}] ", thread.machine);
    }
    if let Some(label) = branch_label(thread) {
        cell += &format!("[{label}] ");
    }
    cell += &named_title(thread.name.as_deref(), &thread.title);
    if thread.state == ThreadState::Waiting
        && let Some(request) = thread.requests.first()
    {
        cell += &format!(" — {}", request.title);
    }
    cell
}

/// Puts each thread's children right after it, oldest first. A thread whose parent is not listed is a root.
pub fn nest<'a>(threads: impl Iterator<Item = &'a ThreadView> + Clone) -> Vec<NestedThread<'a>> {
    let listed: BTreeSet<&String> = threads.clone().map(|thread| &thread.id).collect();
    let mut roots = Vec::new();
    let mut children_of: BTreeMap<&String, Vec<&ThreadView>> = BTreeMap::new();
    for thread in threads {
        match &thread.parent {
            Some(parent) if listed.contains(parent) => children_of.entry(parent).or_default().push(thread),
            _ => roots.push(NestedThread { thread, depth: 0 }),
        }
    }

    // The thread that comes next is at the top of the stack, so threads are pushed in reverse.
    let mut stack = roots;
    stack.reverse();
    let mut nested = Vec::new();
    while let Some(next) = stack.pop() {
        let mut children = children_of.remove(&next.thread.id).unwrap_or_default();
        children.sort_by_key(|child| Reverse(child.created_at));
        for child in children {
            stack.push(NestedThread { thread: child, depth: next.depth + 1 });
        }
        nested.push(next);
    }
    nested
}
