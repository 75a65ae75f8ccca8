//! The feed, as server-sent events.

use std::convert::Infallible;
use std::sync::Arc;

use abide_journal::Cursor;
use axum::Extension;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

use super::follower::{Follower, Word};
use super::guard::UserCaller;
use super::threads::ThreadPath;
use crate::feed::Scope;
use crate::host::Host;
use abide_core::problem::Result;

/// Every thread's changes, from now or from `Last-Event-ID`.
///
/// The events are `update`, whose data is an `Update` and whose id is its cursor; `reset`, after which
/// the client loads afresh; and `goodbye`, whose data is a `Goodbye`.
#[utoipa::path(
    get, path = "/api/events", params(("Last-Event-ID" = Option<String>, Header)),
    responses((status = OK, content_type = "text/event-stream", body = String))
)]
pub async fn of_host(
    State(host): State<Arc<Host>>,
    Extension(caller): Extension<UserCaller>,
    headers: HeaderMap,
) -> Response {
    stream(host, caller, Scope::All, &headers)
}

/// One thread's changes, as in `/api/events`.
#[utoipa::path(
    get, path = "/api/threads/{id}/events", params(ThreadPath, ("Last-Event-ID" = Option<String>, Header)),
    responses((status = OK, content_type = "text/event-stream", body = String))
)]
pub async fn of_thread(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Extension(caller): Extension<UserCaller>,
    headers: HeaderMap,
) -> Result<Response> {
    let (number, _) = host.thread(&path.id).await?;
    Ok(stream(host, caller, Scope::Thread(number), &headers))
}

fn stream(host: Arc<Host>, caller: UserCaller, scope: Scope, headers: &HeaderMap) -> Response {
    let cursor = match headers.get("last-event-id") {
        Some(given) => given.to_str().ok().and_then(Cursor::parse),
        None => Some(host.state().engine.journal.cursor().clone()),
    };
    let events =
        futures_util::stream::unfold(Some(Follower::new(host, caller, scope, cursor)), async |follower| {
            let mut follower = follower?;
            let (event, follower) = match follower.next().await {
                Word::Update(data) => (
                    format!("event: update\nid: {}\ndata: {data}\n\n", follower.cursor.as_ref()?),
                    Some(follower),
                ),
                Word::Alive => (":\n\n".into(), Some(follower)),
                Word::Last(name, data) => (format!("event: {name}\ndata: {data}\n\n"), None),
            };
            Some((Ok::<_, Infallible>(event), follower))
        });
    ([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(events)).into_response()
}
