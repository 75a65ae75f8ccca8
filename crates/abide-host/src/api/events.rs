//! The feed, as server-sent events.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use abide_journal::{Cursor, Number};
use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use tokio::sync::{broadcast, watch};

use super::threads::ThreadPath;
use super::wire::{FeedEvent, Goodbye};
use crate::host::{Host, Phase, Published, now};
use crate::problem::Result;

/// A comment this often lets both ends notice a dead connection.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// Every thread's changes, from now or from `Last-Event-ID`.
///
/// The events are `update`, whose data is an `Update` and whose id is its cursor; `reset`, after which
/// the client loads afresh; and `goodbye`, whose data is a `Goodbye`.
#[utoipa::path(
    get, path = "/api/events", params(("Last-Event-ID" = Option<String>, Header)),
    responses((status = OK, content_type = "text/event-stream", body = String))
)]
pub async fn of_host(State(host): State<Arc<Host>>, headers: HeaderMap) -> Response {
    stream(host, None, &headers)
}

/// One thread's changes, as in `/api/events`.
#[utoipa::path(
    get, path = "/api/threads/{id}/events", params(ThreadPath, ("Last-Event-ID" = Option<String>, Header)),
    responses((status = OK, content_type = "text/event-stream", body = String))
)]
pub async fn of_thread(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    headers: HeaderMap,
) -> Result<Response> {
    let (number, _) = host.thread(&path.id).await?;
    Ok(stream(host, Some(number), &headers))
}

fn stream(host: Arc<Host>, only: Option<Number>, headers: &HeaderMap) -> Response {
    let cursor = match headers.get("last-event-id") {
        Some(given) => given.to_str().ok().and_then(Cursor::parse),
        None => Some(host.state().engine.journal.cursor().clone()),
    };
    let follower = Follower { phase: host.phase.subscribe(), host, only, cursor, live: None };
    let events = futures_util::stream::unfold(Some(follower), async |follower| {
        let mut follower = follower?;
        Some(match follower.next().await {
            Ok(event) => (Ok::<_, Infallible>(event), Some(follower)),
            Err(last) => (Ok(last.encode()), None),
        })
    });
    ([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(events)).into_response()
}

struct Follower {
    host: Arc<Host>,
    only: Option<Number>,
    /// What the client has been sent. `None` if it gave a cursor that is none.
    cursor: Option<Cursor>,
    /// `None` while the client is behind.
    live: Option<broadcast::Receiver<Arc<Published>>>,
    phase: watch::Receiver<Phase>,
}

impl Follower {
    /// The next event, or the last.
    async fn next(&mut self) -> std::result::Result<Bytes, FeedEvent> {
        let quiet_until = tokio::time::Instant::now() + KEEP_ALIVE;
        loop {
            let Some(live) = &mut self.live else { return self.catch_up().ok_or(FeedEvent::Reset) };
            tokio::select! {
                biased;
                published = live.recv() => match published {
                    Ok(published) => {
                        self.cursor = Some(published.cursor.clone());
                        if self.only.is_none_or(|only| only == published.thread) {
                            return Ok(published.event.clone());
                        }
                    }
                    Err(_) => self.live = None,
                },
                phase = self.phase.wait_for(|phase| matches!(phase, Phase::Leaving { .. })) => {
                    let stopped = phase.is_ok_and(|phase| *phase == Phase::Leaving { stopped: true });
                    return Err(FeedEvent::Goodbye(Goodbye { stopped }));
                }
                () = tokio::time::sleep_until(quiet_until) => return Ok(Bytes::from_static(b":\n\n")),
            }
        }
    }

    /// Reads and subscribes under one lock, so that no commit falls between.
    fn catch_up(&mut self) -> Option<Bytes> {
        let engine = &self.host.state().engine;
        let update = engine.catch_up(now(), self.cursor.as_ref()?, self.only).ok()??;
        (self.cursor, self.live) = (Some(engine.journal.cursor().clone()), Some(self.host.feed.subscribe()));
        Some(FeedEvent::Update(update).encode())
    }
}
