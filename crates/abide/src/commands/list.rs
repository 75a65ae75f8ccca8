//! `list`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use abide_api::ThreadList;
use abide_core::view::{ThreadState, ThreadView};

use crate::client::{ApiCall, Client};
use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::style::{DIM, paint, state};
use crate::terminal::text::{ago, fit, home_relative, pad, short_id, width};

pub async fn run(client: &Client, archived: bool, json: bool) -> Result {
    let (mut threads, mut query) = (Vec::<ThreadView>::new(), Some(String::new()));
    while let Some(after) = query {
        let list: ThreadList =
            client.call(&ApiCall::get(format!("/api/threads?limit=1000&archived={archived}{after}"))).await?;
        threads.extend(list.threads);
        query = list.next.map(|next| format!("&after={next}"));
    }
    if json {
        super::print_json(&threads)?;
    } else if threads.is_empty() && archived {
        eprintln!("No thread is archived.");
    } else if threads.is_empty() {
        eprintln!("No threads yet. Start one with `abide run \"…\"`.");
    } else {
        print(&table(&threads))?;
    }
    Ok(Exit::Completed)
}

fn table(threads: &[ThreadView]) -> Vec<String> {
    let dir = |thread: &ThreadView| {
        let dir = home_relative(&thread.project);
        if dir.chars().count() > 24 {
            fit(&format!("…/{}", dir.rsplit('/').next().unwrap_or_default()), 24)
        } else {
            dir
        }
    };
    let widest = |cell: &dyn Fn(&ThreadView) -> String| {
        threads.iter().map(|t| crate::terminal::text::columns(&cell(t))).max().unwrap_or(0)
    };
    let (agent_width, dir_width) = (widest(&|thread| thread.agent.clone()), widest(&dir));
    let row = |(depth, thread): (usize, &ThreadView)| {
        let (style, name) = state(thread.state);
        let waits_for = thread.requests.first().filter(|_| thread.state == ThreadState::Waiting);
        let title =
            waits_for.map_or(thread.title.clone(), |request| format!("{} — {}", thread.title, request.title));
        let facts = format!(
            "{:>4}  {}  {}",
            ago(thread.updated_at),
            pad(&thread.agent, agent_width),
            pad(&dir(thread), dir_width)
        );
        let title = if depth == 0 { title } else { format!("{}└ {title}", "  ".repeat(depth - 1)) };
        let title = fit(&title, width().saturating_sub(agent_width + dir_width + 30).max(20));
        format!("{}  {}  {}  {title}", short_id(&thread.id), paint(style, &pad(name, 7)), paint(DIM, &facts))
    };
    nested(threads).into_iter().map(row).collect()
}

/// Each thread with its depth, and after it its children, oldest first.
fn nested(threads: &[ThreadView]) -> Vec<(usize, &ThreadView)> {
    let (listed, mut families) =
        (BTreeSet::from_iter(threads.iter().map(|thread| &thread.id)), BTreeMap::<_, Vec<_>>::new());
    for thread in threads {
        families
            .entry(thread.parent.as_ref().filter(|parent| listed.contains(parent)))
            .or_default()
            .push(thread);
    }
    let mut to_do: Vec<_> =
        families.remove(&None).unwrap_or_default().into_iter().rev().map(|root| (0, root)).collect();
    std::iter::from_fn(|| {
        let (depth, thread) = to_do.pop()?;
        let mut children = families.remove(&Some(&thread.id)).unwrap_or_default();
        children.sort_by_key(|child| Reverse(child.created_at));
        to_do.extend(children.into_iter().map(|child| (depth + 1, child)));
        Some((depth, thread))
    })
    .collect()
}
