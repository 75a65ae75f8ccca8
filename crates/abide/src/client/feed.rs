//! What every subscription does: reading one host's event stream, and waiting for the next host.

use std::time::Duration;

use abide_api::client::ApiCall;
use abide_api::{FeedEvent, Update};

use super::Client;
use crate::failure::Result;

/// After a host has left on purpose, whoever ended it gets this long to start the next.
const NEXT_HOST_TIMEOUT: Duration = Duration::from_secs(2);
const NEXT_HOST_POLL_INTERVAL: Duration = Duration::from_millis(20);
/// A host may stay stopped for days, so it is looked for seldom.
const STOPPED_HOST_POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Why one host's event stream ended.
pub enum StreamEnd {
    /// The cursor cannot be followed on from, so everything has to be loaded afresh.
    Reset,
    HostStopped,
    /// The host left on purpose, and another is expected.
    HostLeft,
    ConnectionLost,
}

/// Hands each update to `take`, until the stream that `call` asks for ends.
pub async fn read_feed(
    client: &Client,
    call: &ApiCall,
    mut take: impl AsyncFnMut(Update) -> Result<()>,
) -> Result<StreamEnd> {
    let Some(body) = client.stream(call).await? else { return Ok(StreamEnd::ConnectionLost) };
    let mut feed = body.events();
    while let Some(event) = feed.next().await? {
        match event {
            FeedEvent::Update(update) => take(update).await?,
            FeedEvent::Reset => return Ok(StreamEnd::Reset),
            FeedEvent::Goodbye(goodbye) if goodbye.stopped => {
                client.was_host_stopped.set(true);
                return Ok(StreamEnd::HostStopped);
            }
            FeedEvent::Goodbye(_) => return Ok(StreamEnd::HostLeft),
        }
    }
    Ok(StreamEnd::ConnectionLost)
}

/// If no host comes in time, the next call starts one.
pub async fn wait_for_next_host(client: &Client) {
    let _ =
        tokio::time::timeout(NEXT_HOST_TIMEOUT, until_host_listens(client, NEXT_HOST_POLL_INTERVAL)).await;
}

/// Whether the user has stopped the host, and started no other. A subscription must then not start one.
pub fn is_host_stopped(client: &Client) -> bool {
    if client.was_host_stopped.get() && client.launcher.connect().is_some() {
        client.was_host_stopped.set(false);
    }
    client.was_host_stopped.get()
}

pub async fn wait_out_stop(client: &Client) {
    // The host that has just said goodbye may listen for a moment longer.
    tokio::time::sleep(STOPPED_HOST_POLL_INTERVAL).await;
    until_host_listens(client, STOPPED_HOST_POLL_INTERVAL).await;
}

async fn until_host_listens(client: &Client, poll_interval: Duration) {
    while client.launcher.connect().is_none() {
        tokio::time::sleep(poll_interval).await;
    }
}
