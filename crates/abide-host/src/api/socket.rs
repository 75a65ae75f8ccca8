//! The feed on a WebSocket, since a browser allows a host only six plain connections over all its tabs.

use std::sync::Arc;
use std::time::Duration;

use abide_core::problem::{Code, Result};
use abide_journal::Cursor;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::ToSchema;

use super::follower::{FeedEvent, Follower, Scope, Subscription};
use super::guard::UserCaller;
use crate::host::Host;

const HELLO_PATIENCE: Duration = Duration::from_secs(10);
const HELLO_BYTES: usize = 4096;
/// A message is copied on the async thread as it is sent. So in place of a longer update, the client is told to
/// load afresh.
const MAX_UPDATE_BYTES: usize = 8 << 20;

/// A client's first and only message.
#[derive(Deserialize, ToSchema)]
pub struct Hello {
    token: String,
    cursor: String,
    /// Without one, the client gets only the `thread` changes, of every thread.
    thread: Option<String>,
    /// Leaves out long parts that this socket has already carried. A change's `kept` names them.
    partial: Option<bool>,
}

/// The feed, for a browser.
///
/// The client sends a `Hello`, and gets `{"event", "data"}` with the events of `/api/events`. There are
/// two more: `alive` after 15 quiet seconds, and `refused`, whose data is a `Problem`.
#[utoipa::path(get, path = "/api/feed", security(()), responses((status = SWITCHING_PROTOCOLS)))]
pub async fn feed(State(host): State<Arc<Host>>, upgrade: WebSocketUpgrade) -> Response {
    let upgrade =
        upgrade.max_message_size(HELLO_BYTES).max_frame_size(HELLO_BYTES).read_buffer_size(HELLO_BYTES);
    upgrade.on_upgrade(async |mut socket| {
        // Sending fails only if the client has gone.
        let _ = match greet(host, &mut socket).await {
            Ok(follower) => follow(follower, &mut socket).await,
            Err(problem) => send(&mut socket, &FeedEvent::refused(&problem)).await,
        };
    })
}

async fn greet(host: Arc<Host>, socket: &mut WebSocket) -> Result<Follower> {
    let hello: Hello = read_hello(socket).await?;
    let caller = UserCaller::with_token(&host, &hello.token)?;
    let scope = match hello.thread {
        Some(id) => Scope::Thread(host.store.find(id).await?.0),
        None => Scope::Summaries,
    };
    let cursor = Cursor::parse(&hello.cursor);
    Ok(Follower::new(
        host,
        caller,
        Subscription { scope, cursor, is_partial: hello.partial.unwrap_or_default() },
    ))
}

pub async fn read_hello<Hello: DeserializeOwned>(socket: &mut WebSocket) -> Result<Hello> {
    let no_hello = || Code::Invalid.problem("no hello came", "send one at once, as the API's document says");
    let Ok(Some(Ok(first))) = tokio::time::timeout(HELLO_PATIENCE, socket.recv()).await else {
        return Err(no_hello());
    };
    serde_json::from_slice(&first.into_data()).map_err(|_| no_hello())
}

async fn follow(mut follower: Follower, socket: &mut WebSocket) -> std::result::Result<(), axum::Error> {
    loop {
        let mut event = tokio::select! {
            event = follower.next() => event,
            () = until_closed(socket) => return Ok(()),
        };
        if matches!(&event, FeedEvent::Update { json, .. } if json.len() > MAX_UPDATE_BYTES) {
            event = FeedEvent::reset();
        }
        send(socket, &event).await?;
        if matches!(event, FeedEvent::Last { .. }) {
            return Ok(());
        }
    }
}

async fn until_closed(socket: &mut WebSocket) {
    while let Some(Ok(_)) = socket.recv().await {}
}

async fn send(socket: &mut WebSocket, event: &FeedEvent) -> std::result::Result<(), axum::Error> {
    let (name, data) = match event {
        FeedEvent::Update { json, .. } => ("update", json.as_str()),
        FeedEvent::Alive => ("alive", "{}"),
        FeedEvent::Last { name, json } => (*name, json.as_str()),
    };
    socket.send(Message::text(format!(r#"{{"event":"{name}","data":{data}}}"#))).await?;
    if matches!(event, FeedEvent::Last { .. }) {
        socket.send(Message::Close(None)).await?;
    }
    Ok(())
}
