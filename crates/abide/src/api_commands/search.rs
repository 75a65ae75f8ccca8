//! `search`.

use abide_api::SearchHit;
use abide_api::client::{ApiCall, escape};

use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::format::{ago, short_id};
use crate::terminal::style::{BOLD, DIM, YELLOW, paint};
use crate::terminal::text::{clean, columns, fit};
use crate::terminal::window::line_width;
use crate::terminal::{print, print_json};

pub async fn run(client: &Client, text: &str, limit: usize, json: bool) -> Result {
    let call = ApiCall::get(format!("/api/search?q={}&limit={limit}", escape(text)));
    let hits: Vec<SearchHit> = client.call(&call).await?;
    if json {
        print_json(&hits)?;
        return Ok(Exit::Completed);
    }
    if hits.is_empty() {
        eprintln!("Nothing was found.");
    }
    let may_have_more = hits.len() == limit;
    print(&grouped_by_thread(hits))?;
    if may_have_more {
        eprintln!("These are the newest {limit}; --limit gives more.");
    }
    Ok(Exit::Completed)
}

/// The threads come in the order of their first hits.
fn grouped_by_thread(mut hits: Vec<SearchHit>) -> Vec<String> {
    let mut lines = Vec::new();
    while let Some(first) = hits.first() {
        let thread = first.thread.clone();
        let title = fit(&first.title, line_width().saturating_sub(10));
        lines.push(format!("{}  {}", short_id(&thread), paint(BOLD, &title)));
        for hit in hits.extract_if(.., |hit| hit.thread == thread) {
            lines.push(hit_line(&hit));
        }
    }
    lines
}

fn hit_line(hit: &SearchHit) -> String {
    let when = if hit.rewound { "rewound".into() } else { ago(hit.at) };
    let age = paint(DIM, &format!("{when:>8}"));
    let before = clean(&hit.before);
    let matched = clean(&hit.matched);
    let room_after = line_width().saturating_sub(columns(&before) + columns(&matched) + 10);
    let after = fit(&hit.after, room_after);
    format!("{age}  {before}{}{after}", paint(YELLOW.bold(), &matched))
}
