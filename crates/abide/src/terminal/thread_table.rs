//! Threads as the rows of a table, with children under their parents.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use abide_core::model::LOCAL;
use abide_core::view::{ThreadState, ThreadView};

use super::format::{ago, home_relative, short_id};
use super::style::{DIM, paint, state_label};
use super::text::{columns, fit, pad};

const NARROWEST_DIR: usize = 12;
const WIDEST_DIR: usize = 24;
/// The id, the age and the gaps between the columns.
const FIXED_WIDTH: usize = 22;

pub struct NestedThread<'a> {
    pub thread: &'a ThreadView,
    /// How many of its ancestors stand above it in the list.
    depth: usize,
}

/// One line for each of `rows`. It is no wider than `width`, unless that would leave a title no room.
pub fn table(rows: &[NestedThread], width: usize) -> Vec<String> {
    let threads = || rows.iter().map(|row| row.thread);
    // In a narrow window the title matters more than the directory.
    let dir_limit = (width / 6).clamp(NARROWEST_DIR, WIDEST_DIR);
    let agent_width = threads().map(|thread| columns(&thread.agent)).max().unwrap_or(0);
    let dir_width = threads().map(|thread| columns(&dir_cell(thread, dir_limit))).max().unwrap_or(0);
    let state_width = threads().map(|thread| state_label(thread.state).text.len()).fold(7, usize::max);
    let title_width = width.saturating_sub(agent_width + dir_width + state_width + FIXED_WIDTH).max(20);

    let mut lines = Vec::new();
    for NestedThread { thread, depth } in rows {
        let label = state_label(thread.state);
        let state = paint(label.style, &pad(label.text, state_width));
        let agent = pad(&thread.agent, agent_width);
        let dir = pad(&dir_cell(thread, dir_limit), dir_width);
        let facts = paint(DIM, &format!("{:>4}  {agent}  {dir}", ago(thread.updated_at)));
        let title = fit(&title_cell(thread, *depth), title_width);
        lines.push(format!("{}  {state}  {facts}  {title}", short_id(&thread.id)));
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
    if let Some(name) = &thread.name {
        cell += &format!("{name}: ");
    }
    cell += &thread.title;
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
