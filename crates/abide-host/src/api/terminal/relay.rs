//! Passing messages between a client and a terminal's keeper. Neither direction waits for the other.

use std::time::Duration;

use abide_api::{TerminalEnd, TerminalEvent, TerminalHello, TerminalInput, TerminalSize};
use abide_core::problem::{Code, Result};
use abide_machine::ByteStream;
use abide_terminal::protocol::{Ending, FromKeeper, Note, Order, Size, ToKeeper, VERSION};
use axum::extract::ws::{Message, WebSocket};
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::watch;
use tokio::time::{Instant, interval_at, timeout};

const READ_BYTES: usize = 64 << 10;
const ALIVE_INTERVAL: Duration = Duration::from_secs(15);
const CLOSE_PATIENCE: Duration = Duration::from_secs(5);
/// A browser takes whatever it is sent, however slowly it draws. So the keeper is not read while this much is undrawn.
const MAX_UNDRAWN_BYTES: u64 = 128 << 10;

/// Returns how the terminal has ended, or `None` if either connection was lost first.
pub async fn relay(
    socket: &mut WebSocket,
    mut keeper: Box<dyn ByteStream>,
    hello: &TerminalHello,
) -> Result<Option<Ending>> {
    let attaching = ToKeeper::Order(Order::Resize(to_keepers_size(hello.size)));
    if keeper.write_all(&attaching.to_bytes()).await.is_err() {
        return Ok(None);
    }
    let (to_client, from_client) = socket.split();
    let (from_keeper, to_keeper) = tokio::io::split(keeper);
    let (drawn_bytes, drawn) = watch::channel(if hello.acknowledges { 0 } else { u64::MAX });
    tokio::select! {
        ending = pass_output(from_keeper, to_client, drawn) => ending,
        () = pass_input(from_client, to_keeper, drawn_bytes) => Ok(None),
    }
}

/// It returns once the client has gone.
async fn pass_input(
    mut from_client: impl Stream<Item = std::result::Result<Message, axum::Error>> + Unpin,
    mut to_keeper: impl AsyncWrite + Unpin,
    drawn_bytes: watch::Sender<u64>,
) {
    while let Some(Ok(message)) = from_client.next().await {
        let message = match message {
            Message::Binary(keys) => ToKeeper::Input(keys.into()),
            Message::Text(json) => match serde_json::from_str(&json) {
                Ok(TerminalInput::Resize(size)) => ToKeeper::Order(Order::Resize(to_keepers_size(size))),
                Ok(TerminalInput::Drawn(bytes)) => {
                    drawn_bytes.send_modify(|total| *total = total.saturating_add(bytes.into()));
                    continue;
                }
                Err(_) => continue,
            },
            _ => continue,
        };
        // If the keeper has gone, the other direction still has its last words to pass on.
        let _ = to_keeper.write_all(&message.to_bytes()).await;
    }
}

async fn pass_output(
    mut from_keeper: impl AsyncRead + Unpin,
    mut to_client: impl Sink<Message> + Unpin,
    mut drawn_bytes: watch::Receiver<u64>,
) -> Result<Option<Ending>> {
    let mut received = Vec::new();
    let mut sent_bytes: u64 = 0;
    let mut alive = interval_at(Instant::now() + ALIVE_INTERVAL, ALIVE_INTERVAL);
    loop {
        received.reserve(READ_BYTES);
        let reading = async {
            // The sender lasts as long as the relay does.
            let _ = drawn_bytes.wait_for(|drawn| sent_bytes.saturating_sub(*drawn) < MAX_UNDRAWN_BYTES).await;
            from_keeper.read_buf(&mut received).await
        };
        let mut messages = Vec::new();
        tokio::select! {
            read = reading => if !matches!(read, Ok(1..)) {
                return Ok(None);
            },
            _ = alive.tick() => messages.push(to_message(&TerminalEvent::Alive)),
        }

        let mut ending = None;
        for message in FromKeeper::take_all(&mut received)? {
            match message {
                FromKeeper::Hello(hello) => require_known_version(hello.version)?,
                FromKeeper::Output(text) => {
                    sent_bytes += text.len() as u64;
                    messages.push(Message::binary(text));
                }
                FromKeeper::Note(Note::Screen { size: Size { columns, rows }, has_scrollback }) => {
                    let size = TerminalSize { columns, rows };
                    messages.push(to_message(&TerminalEvent::Screen { size, has_scrollback }));
                }
                FromKeeper::Note(Note::Ended(how)) => ending = Some(how),
            }
        }
        let mut messages = futures_util::stream::iter(messages).map(Ok);
        if to_client.send_all(&mut messages).await.is_err() || ending.is_some() {
            return Ok(ending);
        }
    }
}

fn require_known_version(version: u32) -> Result<()> {
    if version > VERSION {
        let message = "the terminal was started by a later version of abide";
        return Err(
            Code::Conflict.problem(message, "upgrade abide, or end the terminal with `abide shell --end`")
        );
    }
    Ok(())
}

/// A connection that is dropped with unread input is reset, which could cost the client the last event.
pub async fn close(mut socket: WebSocket) {
    let closing = async {
        let _ = socket.send(Message::Close(None)).await;
        while let Some(Ok(_)) = socket.recv().await {}
    };
    let _ = timeout(CLOSE_PATIENCE, closing).await;
}

pub fn to_message(event: &TerminalEvent) -> Message {
    Message::text(serde_json::to_string(event).expect("an event is plain data"))
}

pub fn to_keepers_size(TerminalSize { columns, rows }: TerminalSize) -> Size {
    Size { columns, rows }
}

/// `ending` is `None` if nothing is left of the terminal.
pub fn describe_end(ending: Option<Ending>, last_screen: Option<String>) -> TerminalEnd {
    let text = match &ending {
        None => "The terminal has ended.".into(),
        Some(Ending::Exited(0)) => "The terminal has ended: its program exited.".into(),
        Some(Ending::Exited(status)) => {
            format!("The terminal has ended: its program exited with status {status}.")
        }
        Some(Ending::Ordered) => {
            "The terminal was ended, by a user or because its thread was archived or moved.".into()
        }
        Some(Ending::Failed(why)) => {
            format!("The terminal did not start: {why}. Check SHELL and PATH on its machine.")
        }
        Some(Ending::CutOff) => {
            "The terminal ended when its machine restarted, or its keeper was killed.".into()
        }
    };
    let status = if let Some(Ending::Exited(status)) = ending { Some(status) } else { None };
    TerminalEnd { text, status, last_screen }
}
