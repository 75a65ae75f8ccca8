//! `show`.

use std::io::Write;

use abide_api::ThreadPage;
use abide_core::view::Page;
use tokio::sync::mpsc;

use crate::args::Waiting;
use crate::client::{ApiCall, Client, thread_path};
use crate::failure::{Exit, Result};
use crate::follow::{self, Purpose};
use crate::subscription::{News, Subscription};
use crate::terminal::print;
use crate::terminal::rows::Rows;

const NEWEST_RESPONSES: usize = 10;

pub async fn run(client: &Client, thread: &str, json: bool, all: bool, follow: bool) -> Result {
    if follow && json {
        return stream_json(client, thread).await;
    }
    let query = match (all, json) {
        (true, _) => "limit=1000&whole=true",
        (false, true) => "limit=1000",
        (false, false) => "limit=100&folded=true",
    };
    let fetch = async |more: &str| {
        client.call::<ThreadPage>(&ApiCall::get(thread_path(thread, &format!("?{query}{more}")))).await
    };
    let mut page = fetch("").await?.page;
    while let Some(older) = page.older.as_ref().filter(|_| all) {
        page.prepend(fetch(&format!("&before={older}")).await?.page);
    }
    if json {
        super::print_json(&page)?;
        return Ok(Exit::Completed);
    }

    let is_followed = follow && (page.thread.settled.is_none() || !page.thread.requests.is_empty());
    let mut rows = Rows::new(all);
    let mut lines = rows.header(&page.thread);
    lines.extend(transcript(&mut rows, &page, all, is_followed));
    if !is_followed {
        lines.extend(rows.outstanding(&page.thread));
    }
    print(&lines)?;
    if !is_followed {
        return Ok(Exit::Completed);
    }
    let followed =
        follow::follow(client, &page.thread.id, Purpose::Watch, &Waiting { timeout: None, json: false })
            .await;
    // Looking has succeeded, however the thread fared.
    followed.map_err(|failure| Exit::Completed.because(failure.message, failure.hint))
}

/// Leaves out the responses that following is about to show.
fn transcript(rows: &mut Rows, page: &Page, all: bool, is_followed: bool) -> Vec<String> {
    let end = page.responses.len() - if is_followed { follow::responses_to(page, None).len() } else { 0 };
    let start = if all { 0 } else { end.saturating_sub(NEWEST_RESPONSES) };
    rows.learn_names(page);
    let mut lines = Vec::from_iter(
        (start > 0 || page.older.is_some()).then(|| rows.aside("Earlier work is left out; --all shows it.")),
    );
    for response in &page.responses[start..end] {
        lines.extend(rows.response(response, &page.thread));
    }
    lines
}

/// The page on one line, and then each change on a line of its own, until the thread settles.
async fn stream_json(client: &Client, thread: &str) -> Result {
    let (sender, mut news) = mpsc::channel(64);
    let subscription = Subscription { client, thread, releases: false, reaching: None };
    let print = async {
        let mut page: Option<Box<Page>> = None;
        while let Some(news) = news.recv().await {
            match news {
                News::Page(fresh) => {
                    writeln!(std::io::stdout(), "{}", serde_json::to_string(page.insert(fresh))?)?
                }
                News::Changes(changes) => {
                    for change in changes {
                        writeln!(std::io::stdout(), "{}", serde_json::to_string(&change)?)?;
                        page.iter_mut().for_each(|page| page.apply(change.clone()));
                    }
                }
                News::HostAway | News::HostStopped => {}
            }
            if page.as_ref().is_some_and(|page| page.thread.settled.is_some()) {
                break;
            }
        }
        Ok(Exit::Completed)
    };
    tokio::select! {
        biased;
        Err(failure) = subscription.run(sender) => Err(failure),
        printed = print => printed,
    }
}
