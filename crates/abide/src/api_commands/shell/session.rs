//! Staying attached to one terminal, through as many hosts and connections as that takes.

use std::cell::Cell;
use std::time::Duration;

use abide_api::client::{ApiCall, CallError};
use abide_api::{StartShell, TerminalEnd, TerminalEvent, TerminalHello, TerminalInput};
use abide_core::Code;
use abide_core::view::TerminalKind;
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use serde::Serialize;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, Message};

use super::console::{Console, DETACH_KEY_NAME, Display, Keyboard, UserInput, window_size};
use crate::client::Client;
use crate::client::feed::wait_for_next_host;
use crate::failure::{Exit, Result};

/// A host that is leaving may listen for a moment longer.
const PAUSE_FOR_HOST: Duration = Duration::from_millis(50);
const PAUSE_FOR_MACHINE: Duration = Duration::from_secs(1);
/// The socket fills its whole buffer with zeros before each read, which a key's echo would have to wait for.
const READ_BUFFER_BYTES: usize = 16 << 10;

pub struct Session<'a> {
    pub client: &'a Client,
    pub console: &'a mut Console,
    pub thread: &'a str,
    pub kind: TerminalKind,
}

pub enum Outcome {
    Detached,
    Ended(TerminalEnd),
}

/// How one connection has ended.
enum ConnectionEnd {
    Final(Outcome),
    Lost,
    Refused(abide_core::Problem),
}

impl Session<'_> {
    pub async fn run(mut self, mut start: StartShell) -> Result<Outcome> {
        let mut has_attached = false;
        loop {
            let pause = match self.connect(start, &mut has_attached).await? {
                ConnectionEnd::Final(outcome) => return Ok(outcome),
                ConnectionEnd::Refused(problem) if has_attached && problem.code == Code::Unreachable => {
                    PAUSE_FOR_MACHINE
                }
                ConnectionEnd::Refused(problem) => return Err(problem.into()),
                ConnectionEnd::Lost => PAUSE_FOR_HOST,
            };
            if has_attached {
                start = StartShell::Never;
            }
            // A warning in the middle of the screen would be drawn over at once.
            self.client.silence_version_warning();
            let status =
                format!("abide is reconnecting, and drops what you type. {DETACH_KEY_NAME} detaches.");
            self.console.display.show_status(&status)?;
            let waiting = async {
                tokio::time::sleep(pause).await;
                wait_for_next_host(self.client).await;
            };
            tokio::select! {
                () = waiting => {}
                () = self.console.keyboard.until_detach() => return Ok(Outcome::Detached),
            }
        }
    }

    async fn connect(&mut self, start: StartShell, has_attached: &mut bool) -> Result<ConnectionEnd> {
        let Some(mut socket) = open_socket(self.client).await? else { return Ok(ConnectionEnd::Lost) };
        let hello = TerminalHello {
            token: self.client.read_token()?.trim().into(),
            thread: self.thread.into(),
            kind: self.kind,
            size: window_size(),
            start,
            acknowledges: false,
        };
        if socket.send(as_text(&hello)).await.is_err() {
            return Ok(ConnectionEnd::Lost);
        }
        let (to_host, from_host) = socket.split();
        // The user has been told that keys are dropped, and the host may yet have to reach the machine.
        let drops_keys = Cell::new(*has_attached);
        let on_screen = || {
            *has_attached = true;
            drops_keys.set(false);
        };
        tokio::select! {
            end = show_output(from_host, &mut self.console.display, on_screen) => end,
            () = send_input(&mut self.console.keyboard, to_host, &drops_keys) => Ok(ConnectionEnd::Final(Outcome::Detached)),
        }
    }
}

/// It gives `None` if the host went away.
async fn open_socket(
    client: &Client,
) -> Result<Option<WebSocketStream<impl AsyncRead + AsyncWrite + Unpin + use<>>>> {
    let Some(reply) = client.stream(&ApiCall::terminal()).await? else { return Ok(None) };
    let connection = match reply.into_connection().await {
        Err(CallError::HostGone) => return Ok(None),
        connection => connection?,
    };
    // The drawing of a very large screen is longer than a frame may be by default.
    let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES).max_frame_size(None);
    Ok(Some(WebSocketStream::from_raw_socket(connection, Role::Client, Some(config)).await))
}

/// It returns once the user detaches.
async fn send_input(
    keyboard: &mut Keyboard,
    mut to_host: impl Sink<Message> + Unpin,
    drops_keys: &Cell<bool>,
) {
    loop {
        let message = match keyboard.next().await {
            UserInput::Keys(_) if drops_keys.get() => continue,
            UserInput::Keys(keys) => Message::binary(keys),
            UserInput::Resized => as_text(&TerminalInput::Resize(window_size())),
            UserInput::Detach => return,
        };
        // Only the output says why a connection has ended.
        let _ = to_host.send(message).await;
    }
}

async fn show_output(
    mut from_host: impl Stream<Item = tungstenite::Result<Message>> + Unpin,
    display: &mut Display,
    mut on_screen: impl FnMut(),
) -> Result<ConnectionEnd> {
    while let Some(Ok(message)) = from_host.next().await {
        let event = match message {
            Message::Binary(output) => {
                display.write(&output)?;
                // In a flood there is always more to show, and the keyboard must have its turn.
                tokio::task::yield_now().await;
                continue;
            }
            Message::Text(json) => serde_json::from_str(&json),
            _ => continue,
        };
        match event {
            Ok(TerminalEvent::Screen { .. }) => {
                on_screen();
                display.cover()?;
            }
            Ok(TerminalEvent::Ended(end)) => return Ok(ConnectionEnd::Final(Outcome::Ended(end))),
            Ok(TerminalEvent::Refused(problem)) => return Ok(ConnectionEnd::Refused(problem)),
            Ok(TerminalEvent::Goodbye(goodbye)) if goodbye.stopped => {
                return Err(
                    Exit::Failed.because("the host was stopped", "the terminal runs on; attach to it again")
                );
            }
            Ok(TerminalEvent::Goodbye(_)) => break,
            // A host that has been upgraded under this command may know more events.
            Ok(TerminalEvent::Alive) | Err(_) => {}
        }
    }
    Ok(ConnectionEnd::Lost)
}

fn as_text(message: &impl Serialize) -> Message {
    Message::text(serde_json::to_string(message).expect("a message is plain data"))
}
