//! `wait`.

use std::io::{self, Write};
use std::pin::pin;
use std::time::Duration;

use abide_core::Code;
use abide_core::view::Page;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc;

use super::follow::{self, Purpose, host_stopped, outcome_of, timed_out};
use crate::args::Waiting;
use crate::client::Client;
use crate::client::subscription::{Loading, Subscription, ThreadEvent};
use crate::failure::{Exit, Failure, Result};
use crate::terminal::format::name_or_id;
use crate::terminal::print_json;

/// How waiting for one thread has ended.
struct Waited {
    page: Page,
    outcome: Result,
}

/// One thread is followed as `send` follows it. Of several, each gets a line as it settles.
pub async fn run(client: &Client, threads: &[String], any: bool, waiting: &Waiting) -> Result {
    if let [thread] = threads
        && !any
    {
        return follow::run(client, thread, Purpose::Wait, waiting).await;
    }
    if let Some(timeout) = waiting.timeout {
        client.give_up_after(timeout);
    }
    // Each thread has a connection of its own.
    abide_sys::allow_many_files();
    let timeout = waiting.timeout.unwrap_or(Duration::MAX);
    let mut waits: FuturesUnordered<_> =
        threads.iter().map(|thread| wait_for(client, thread, timeout)).collect();

    let mut ended = Vec::new();
    let mut lost = Vec::new();
    while let Some(waited) = waits.next().await {
        let waited = match waited {
            Ok(waited) => waited,
            // One thread's deletion is no reason to give up on the others.
            Err(failure) if failure.code == Some(Code::NotFound) => {
                lost.push(failure.report());
                continue;
            }
            Err(failure) => return Err(failure),
        };
        let thread = &waited.page.thread;
        if let Some(settlement) = thread.settled
            && !waiting.json
        {
            let status = serde_json::to_value(settlement)?;
            let mut words = vec![thread.id.as_str(), status.as_str().unwrap_or_default()];
            words.extend(thread.name.as_deref());
            writeln!(io::stdout(), "{}", words.join(" "))?;
        }
        if any && thread.settled.is_some() {
            ended = vec![waited];
            lost.clear();
            break;
        }
        ended.push(waited);
    }

    if waiting.json {
        print_json(&Vec::from_iter(ended.iter().map(|waited| &waited.page)))?;
    }
    let exits = ended.into_iter().map(report).chain(lost);
    Ok(exits.max_by_key(|exit| *exit as u8).unwrap_or(Exit::Completed))
}

fn report(Waited { page, outcome }: Waited) -> Exit {
    outcome.unwrap_or_else(|failure| {
        let message = format!("{}: {}", name_or_id(&page.thread), failure.message);
        Failure { message, ..failure }.report()
    })
}

/// It fails only if the thread cannot be followed.
async fn wait_for(client: &Client, thread: &str, timeout: Duration) -> Result<Waited> {
    let (sender, events) = mpsc::channel(64);
    let subscription = Subscription {
        client,
        thread,
        releases_thread: true,
        back_to_message: None,
        loading: Loading::Unfolded,
    };
    tokio::select! {
        biased;
        Err(failure) = subscription.run(sender) => Err(failure),
        waited = until_settled(events, timeout) => waited,
    }
}

async fn until_settled(mut events: mpsc::Receiver<ThreadEvent>, timeout: Duration) -> Result<Waited> {
    let mut timeout = pin!(tokio::time::sleep(timeout));
    // The thread is looked at once before any timeout, so that a timeout of 0 asks how it stands.
    let Some(ThreadEvent::Loaded(mut page)) = events.recv().await else { return Err(host_stopped()) };
    loop {
        if let Some(outcome) = outcome_of(&page, None, false) {
            return Ok(Waited { page: *page, outcome });
        }
        tokio::select! {
            event = events.recv() => match event {
                Some(ThreadEvent::Loaded(loaded)) => page = loaded,
                Some(ThreadEvent::Changed(changes)) => changes.into_iter().for_each(|change| page.apply(change)),
                Some(ThreadEvent::HostAway) => {}
                Some(ThreadEvent::HostStopped) | None => return Err(host_stopped()),
            },
            () = &mut timeout => return Ok(Waited { outcome: Err(timed_out(&page.thread.id)), page: *page }),
        }
    }
}
