//! `list`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use abide_api::ThreadList;
use abide_api::client::ApiCall;
use abide_core::model::LOCAL;
use abide_core::view::{ThreadState, ThreadView};

use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::format::{ago, home_relative, short_id};
use crate::terminal::style::{DIM, paint, state_label};
use crate::terminal::text::{columns, fit, pad};
use crate::terminal::window::line_width;
use crate::terminal::{print, print_json};

const MAX_DIR_WIDTH: usize = 24;

struct NestedThread<'a> {
    thread: &'a ThreadView,
    /// How many of its ancestors stand above it in the list.
    depth: usize,
}

pub async fn run(client: &Client, archived: bool, json: bool) -> Result {
    let threads = fetch_all(client, archived).await?;
    if json {
        print_json(&threads)?;
    } else if threads.is_empty() && archived {
        eprintln!("No thread is archived.");
    } else if threads.is_empty() {
        eprintln!("No threads yet. Start one with `abide run \"…\"`.");
    } else {
        print(&table(&threads))?;
    }
    Ok(Exit::Completed)
}

pub(super) async fn fetch_all(client: &Client, archived: bool) -> Result<Vec<ThreadView>> {
    let first_page = format!("/api/threads?limit=1000&archived={archived}");
    let mut path = first_page.clone();
    let mut threads = Vec::new();
    loop {
        let list: ThreadList = client.call(&ApiCall::get(path)).await?;
        threads.extend(list.threads);
        let Some(next) = list.next else { return Ok(threads) };
        path = format!("{first_page}&after={next}");
    }
}

fn table(threads: &[ThreadView]) -> Vec<String> {
    let agent_width = threads.iter().map(|thread| columns(&thread.agent)).max().unwrap_or(0);
    let dir_width = threads.iter().map(|thread| columns(&dir_cell(thread))).max().unwrap_or(0);
    let state_width = threads.iter().map(|thread| state_label(thread.state).text.len()).fold(7, usize::max);
    let title_width = line_width().saturating_sub(agent_width + dir_width + state_width + 23).max(20);

    let mut lines = Vec::new();
    for NestedThread { thread, depth } in nest(threads) {
        let label = state_label(thread.state);
        let state = paint(label.style, &pad(label.text, state_width));
        let agent = pad(&thread.agent, agent_width);
        let dir = pad(&dir_cell(thread), dir_width);
        let facts = paint(DIM, &format!("{:>4}  {agent}  {dir}", ago(thread.updated_at)));
        let title = fit(&title_cell(thread, depth), title_width);
        lines.push(format!("{}  {state}  {facts}  {title}", short_id(&thread.id)));
    }
    lines
}

fn dir_cell(thread: &ThreadView) -> String {
    let dir = home_relative(&thread.project);
    if dir.chars().count() <= MAX_DIR_WIDTH {
        return dir;
    }
    let last_part = dir.rsplit('/').next().unwrap_or_default();
    fit(&format!("…/{last_part}"), MAX_DIR_WIDTH)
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
    cell += &thread.title;
    if thread.state == ThreadState::Waiting
        && let Some(request) = thread.requests.first()
    {
        cell += &format!(" — {}", request.title);
    }
    cell
}

/// Puts each thread's children right after it, oldest first. A thread whose parent is not listed is a root.
fn nest(threads: &[ThreadView]) -> Vec<NestedThread<'_>> {
    let listed: BTreeSet<&String> = threads.iter().map(|thread| &thread.id).collect();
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
