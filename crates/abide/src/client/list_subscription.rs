//! The summaries of all threads and their changes, carried over any number of hosts.

use abide_api::client::ApiCall;
use abide_api::{ThreadList, Update};
use abide_core::view::{Change, ThreadView};
use tokio::sync::mpsc;

use super::Client;
use super::feed::{StreamEnd, is_host_stopped, read_feed, wait_for_next_host, wait_out_stop};
use crate::failure::Result;

const LATER_PAGE_THREADS: usize = 1000;

pub enum ListEvent {
    /// The list is being loaded afresh, and these are its first threads.
    Loaded(Vec<ThreadView>),
    /// These threads are new to the list or have changed. One that is archived has left it.
    Changed(Vec<ThreadView>),
    /// The host went away, and the subscription is looking for the next.
    HostAway,
    /// The user stopped the host. No event follows until someone else starts one.
    HostStopped,
}

/// Sends events until nobody listens. The first page has only as many threads as there are `rows` to show them in, so
/// that a long list is on the screen as soon as a short one.
pub async fn follow_list(client: &Client, rows: usize, events: mpsc::Sender<ListEvent>) -> Result<()> {
    // A send fails only when nobody listens, which this condition then notices.
    while !events.is_closed() {
        if is_host_stopped(client) {
            let _ = events.send(ListEvent::HostStopped).await;
            wait_out_stop(client).await;
            continue;
        }
        let cursor = load(client, rows, &events).await?;
        let forward = async |update: Update| {
            let _ = events.send(ListEvent::Changed(summaries_in(update))).await;
            Ok(())
        };
        match read_feed(client, &ApiCall::summary_events(&cursor), forward).await? {
            StreamEnd::Reset => {}
            StreamEnd::HostStopped => {
                let _ = events.send(ListEvent::HostStopped).await;
                wait_out_stop(client).await;
            }
            StreamEnd::HostLeft => {
                let _ = events.send(ListEvent::HostAway).await;
                wait_for_next_host(client).await;
            }
            StreamEnd::ConnectionLost => {
                let _ = events.send(ListEvent::HostAway).await;
            }
        }
    }
    Ok(())
}

/// Returns the first page's cursor. Following on from there brings any thread that has changed pages meanwhile.
async fn load(client: &Client, rows: usize, events: &mpsc::Sender<ListEvent>) -> Result<String> {
    let first_page = ApiCall::get(format!("/api/threads?limit={}", rows.clamp(1, LATER_PAGE_THREADS)));
    let ThreadList { threads, mut next, cursor } = client.call(&first_page).await?;
    let _ = events.send(ListEvent::Loaded(threads)).await;
    while let Some(after) = next {
        let call = ApiCall::get(format!("/api/threads?limit={LATER_PAGE_THREADS}&after={after}"));
        let page: ThreadList = client.call(&call).await?;
        let _ = events.send(ListEvent::Changed(page.threads)).await;
        next = page.next;
    }
    Ok(cursor)
}

fn summaries_in(update: Update) -> Vec<ThreadView> {
    let mut summaries = Vec::new();
    for change in update.threads.into_iter().flat_map(|thread| thread.changes) {
        if let Change::Thread { summary, .. } = change {
            summaries.push(*summary);
        }
    }
    summaries
}
