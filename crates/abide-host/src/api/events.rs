//! The feed, as server-sent events.

use std::convert::Infallible;
use std::sync::Arc;

use abide_core::problem::Result;
use abide_journal::Cursor;
use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;

use super::errors::ApiResult;
use super::follower::{FeedEvent, Follower, Scope, Subscription};
use super::guard::UserCaller;
use super::params::ThreadPath;
use crate::host::Host;

/// Longer data is sent as a piece of its own, and not copied into its event.
const LONG_DATA_BYTES: usize = 64 << 10;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventsQuery {
    /// Leaves out long parts that this stream has already carried. A change's `kept` names them.
    partial: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct HostEventsQuery {
    /// Sends only the changes of type `thread`, which are all that a list needs.
    summaries: Option<bool>,
}

/// Every thread's changes, from now or from `Last-Event-ID`.
///
/// The events are `update`, whose data is an `Update` and whose id is its cursor; `reset`, after which
/// the client loads afresh; and `goodbye`, whose data is a `Goodbye`.
#[utoipa::path(
    get, path = "/api/events",
    params(("Last-Event-ID" = Option<String>, Header), EventsQuery, HostEventsQuery),
    responses((status = OK, content_type = "text/event-stream", body = String))
)]
pub async fn of_host(
    State(host): State<Arc<Host>>,
    Extension(caller): Extension<UserCaller>,
    Query(query): Query<EventsQuery>,
    Query(host_query): Query<HostEventsQuery>,
    headers: HeaderMap,
) -> ApiResult<Response> {
    let scope = if host_query.summaries == Some(true) { Scope::Summaries } else { Scope::All };
    let subscription = subscription(&host, scope, &query, &headers).await?;
    Ok(as_response(Follower::new(host, caller, subscription)))
}

/// One thread's changes, as in `/api/events`.
#[utoipa::path(
    get, path = "/api/threads/{id}/events",
    params(ThreadPath, ("Last-Event-ID" = Option<String>, Header), EventsQuery),
    responses((status = OK, content_type = "text/event-stream", body = String))
)]
pub async fn of_thread(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Extension(caller): Extension<UserCaller>,
    Query(query): Query<EventsQuery>,
    headers: HeaderMap,
) -> ApiResult<Response> {
    let (number, _) = host.store.find(path.id).await?;
    let subscription = subscription(&host, Scope::Thread(number), &query, &headers).await?;
    Ok(as_response(Follower::new(host, caller, subscription)))
}

async fn subscription(
    host: &Host,
    scope: Scope,
    query: &EventsQuery,
    headers: &HeaderMap,
) -> Result<Subscription> {
    let cursor = match headers.get("last-event-id") {
        Some(given) => given.to_str().ok().and_then(Cursor::parse),
        None => Some(host.store.read(|views| Ok(views.reader.cursor()?)).await?),
    };
    Ok(Subscription { scope, cursor, is_partial: query.partial.unwrap_or_default() })
}

fn as_response(follower: Follower) -> Response {
    let events = stream::unfold(Some(follower), async |follower| {
        let mut follower = follower?;
        let event = follower.next().await;
        let is_last = matches!(event, FeedEvent::Last { .. });
        Some((event, if is_last { None } else { Some(follower) }))
    });
    let pieces = events.flat_map(|event| stream::iter(pieces_of(event))).map(Ok::<_, Infallible>);
    ([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(pieces)).into_response()
}

fn pieces_of(event: FeedEvent) -> Vec<Bytes> {
    let (head, data) = match event {
        FeedEvent::Update { cursor, json } => (format!("event: update\nid: {cursor}\ndata: "), json),
        FeedEvent::Last { name, json } => (format!("event: {name}\ndata: "), json),
        FeedEvent::Alive => return vec![":\n\n".into()],
    };
    if data.len() > LONG_DATA_BYTES {
        vec![head.into(), Bytes::from_owner(LongData(data)), "\n\n".into()]
    } else {
        vec![(head + &data + "\n\n").into()]
    }
}

/// Giving 100 MB back to the system takes about 10 ms, so that is done away from the async thread.
struct LongData(String);

impl AsRef<[u8]> for LongData {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl Drop for LongData {
    fn drop(&mut self) {
        let data = std::mem::take(&mut self.0);
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn_blocking(move || drop(data));
        }
    }
}
