//! `search`.

use abide_api::SearchHit;

use crate::client::{ApiCall, Client, escape};
use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::style::{BOLD, DIM, YELLOW, paint};
use crate::terminal::text::{ago, clean, columns, fit, short_id, width};

pub async fn run(client: &Client, text: &str, limit: usize, json: bool) -> Result {
    let mut hits: Vec<SearchHit> =
        client.call(&ApiCall::get(format!("/api/search?q={}&limit={limit}", escape(text)))).await?;
    if json {
        return super::print_json(&hits).map(|()| Exit::Completed);
    }
    if hits.is_empty() {
        eprintln!("Nothing was found.");
    }
    let (is_full, mut lines) = (hits.len() == limit, Vec::new());
    while let Some((thread, title)) = hits.first().map(|hit| (hit.thread.clone(), hit.title.clone())) {
        lines.push(format!(
            "{}  {}",
            short_id(&thread),
            paint(BOLD, &fit(&title, width().saturating_sub(10)))
        ));
        lines.extend(hits.extract_if(.., |hit| hit.thread == thread).map(|hit| row(&hit)));
    }
    print(&lines)?;
    if is_full {
        eprintln!("These are the newest {limit}; --limit gives more.");
    }
    Ok(Exit::Completed)
}

fn row(hit: &SearchHit) -> String {
    let (before, matched) = (clean(&hit.before), clean(&hit.matched));
    let after = fit(&hit.after, width().saturating_sub(columns(&before) + columns(&matched) + 10));
    format!(
        "{}  {before}{}{after}",
        paint(DIM, &format!("{:>8}", ago(hit.at))),
        paint(YELLOW.bold(), &matched)
    )
}
