//! `show`.

use std::io::{self, Write};

use abide_api::ThreadPage;
use abide_api::client::{ApiCall, thread_path};
use abide_core::view::Page;
use tokio::sync::mpsc;

use super::follow::{self, Purpose};
use crate::args::{self, Waiting};
use crate::client::Client;
use crate::client::subscription::{Loading, Subscription, ThreadEvent};
use crate::failure::{Exit, Result};
use crate::responses::responses_to;
use crate::terminal::render::Renderer;
use crate::terminal::{print, print_json};

const NEWEST_RESPONSES: usize = 10;

pub async fn run(client: &Client, args: args::Show) -> Result {
    if args.follow && args.json {
        return follow_as_json(client, &args.thread).await;
    }
    let page = load(client, &args).await?;
    if args.json {
        print_json(&page)?;
        return Ok(Exit::Completed);
    }

    let thread = &page.thread;
    let will_follow = args.follow && (thread.settled.is_none() || !thread.requests.is_empty());
    let mut renderer = if args.all { Renderer::unabridged() } else { Renderer::abridged() };
    renderer.learn_subagent_names(&page);
    let mut lines = renderer.header(thread);
    lines.extend(transcript(&renderer, &page, args.all, will_follow));
    if !will_follow {
        lines.extend(renderer.outstanding(thread));
        print(&lines)?;
        return Ok(Exit::Completed);
    }

    print(&lines)?;
    let outcome =
        follow::run(client, &thread.id, Purpose::Watch, &Waiting { timeout: None, json: false }).await;
    // Showing the thread has succeeded, however the thread itself fared.
    outcome.map_err(|failure| Exit::Completed.because(failure.message, failure.hint))
}

async fn load(client: &Client, args: &args::Show) -> Result<Page> {
    let query = if args.all {
        "?limit=1000&whole=true&rewound=true"
    } else if args.json {
        "?limit=1000"
    } else {
        "?limit=100&folded=true"
    };
    let path = thread_path(&args.thread, query);
    let ThreadPage { mut page, .. } = client.call(&ApiCall::get(&path)).await?;
    if args.all {
        while let Some(before) = &page.older {
            let older: ThreadPage = client.call(&ApiCall::get(format!("{path}&before={before}"))).await?;
            page.prepend(older.page);
        }
    }
    Ok(page)
}

/// Leaves out the responses that following is about to show.
fn transcript(renderer: &Renderer, page: &Page, all: bool, will_follow: bool) -> Vec<String> {
    let shown_by_following = if will_follow { responses_to(page, None).len() } else { 0 };
    let end = page.responses.len() - shown_by_following;
    let start = if all { 0 } else { end.saturating_sub(NEWEST_RESPONSES) };

    let mut lines = Vec::new();
    if start > 0 || page.older.is_some() {
        lines.push(renderer.dim_line("Earlier work is left out; --all shows it."));
    }
    for response in &page.responses[start..end] {
        lines.extend(renderer.numbered_response(response, &page.thread));
    }
    if !all && !page.thread.rewound.0.is_empty() {
        lines.push(renderer.dim_line("Rewound work is left out; --all shows it."));
    }
    lines
}

async fn follow_as_json(client: &Client, thread: &str) -> Result {
    let (sender, events) = mpsc::channel(64);
    let subscription = Subscription {
        client,
        thread,
        releases_thread: false,
        back_to_message: None,
        loading: Loading::Unfolded,
    };
    tokio::select! {
        biased;
        Err(failure) = subscription.run(sender) => Err(failure),
        outcome = print_as_json_lines(events) => outcome,
    }
}

/// Prints the page on one line, and then each change on a line of its own, until the thread settles.
async fn print_as_json_lines(mut events: mpsc::Receiver<ThreadEvent>) -> Result {
    let mut page: Option<Box<Page>> = None;
    while let Some(event) = events.recv().await {
        match event {
            ThreadEvent::Loaded(loaded) => {
                writeln!(io::stdout(), "{}", serde_json::to_string(&loaded)?)?;
                page = Some(loaded);
            }
            ThreadEvent::Changed(changes) => {
                for change in changes {
                    writeln!(io::stdout(), "{}", serde_json::to_string(&change)?)?;
                    if let Some(page) = &mut page {
                        page.apply(change);
                    }
                }
            }
            ThreadEvent::HostAway => {}
            ThreadEvent::HostStopped => break,
        }
        if page.as_ref().is_some_and(|page| page.thread.settled.is_some()) {
            break;
        }
    }
    Ok(Exit::Completed)
}
