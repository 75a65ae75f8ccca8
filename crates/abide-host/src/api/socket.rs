//! The feed on a WebSocket, since a browser allows a host only six plain connections over all its tabs.

use std::sync::Arc;
use std::time::Duration;

use abide_journal::Cursor;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use serde::Deserialize;
use utoipa::ToSchema;

use super::follower::{Follower, Word};
use crate::feed::Scope;
use crate::host::Host;
use abide_core::problem::{Code, Result};

const HELLO_PATIENCE: Duration = Duration::from_secs(10);
const HELLO_BYTES: usize = 4096;

/// A client's first and only message.
#[derive(Deserialize, ToSchema)]
pub struct Hello {
    token: String,
    cursor: String,
    /// Without one, the client gets only the `thread` changes, of every thread.
    thread: Option<String>,
}

/// The feed, for a browser.
///
/// The client sends a `Hello`, and gets `{"event", "data"}` with the events of `/api/events`. There are
/// two more: `alive` after 15 quiet seconds, and `refused`, whose data is a `Problem`.
#[utoipa::path(get, path = "/api/feed", security(()), responses((status = SWITCHING_PROTOCOLS)))]
pub async fn feed(State(host): State<Arc<Host>>, upgrade: WebSocketUpgrade) -> Response {
    let upgrade =
        upgrade.max_message_size(HELLO_BYTES).max_frame_size(HELLO_BYTES).read_buffer_size(HELLO_BYTES);
    upgrade.on_upgrade(async |mut socket| match greet(host, &mut socket).await {
        Ok(follower) => follow(follower, socket).await,
        Err(problem) => drop(say(&mut socket, Word::refused(&problem)).await),
    })
}

async fn greet(host: Arc<Host>, socket: &mut WebSocket) -> Result<Follower> {
    let first =
        tokio::time::timeout(HELLO_PATIENCE, socket.recv()).await.ok().flatten().and_then(|first| first.ok());
    let hello = first.and_then(|first| serde_json::from_slice::<Hello>(&first.into_data()).ok());
    let hello = hello.ok_or_else(|| {
        Code::Invalid.problem("no hello came", "send one at once, as the API's document says")
    })?;
    let caller = host.user_with(&hello.token)?;
    let scope = match hello.thread {
        Some(id) => Scope::Thread(host.thread(&id).await?.0),
        None => Scope::Summaries,
    };
    Ok(Follower::new(host, caller, scope, Cursor::parse(&hello.cursor)))
}

async fn follow(mut follower: Follower, mut socket: WebSocket) {
    loop {
        tokio::select! {
            word = follower.next() => if say(&mut socket, word).await.is_none() { return },
            heard = socket.recv() => if !matches!(heard, Some(Ok(_))) { return },
        }
    }
}

/// `None` once there is no more to say.
async fn say(socket: &mut WebSocket, word: Word) -> Option<()> {
    let (event, data) = match &word {
        Word::Update(data) => ("update", data.as_str()),
        Word::Alive => ("alive", "{}"),
        Word::Last(name, data) => (*name, data.as_str()),
    };
    socket.send(Message::text(format!(r#"{{"event":"{event}","data":{data}}}"#))).await.ok()?;
    if matches!(word, Word::Last(..)) {
        socket.send(Message::Close(None)).await.ok().and(None)
    } else {
        Some(())
    }
}
