//! The messages on a terminal's WebSocket. Those here are text. Binary ones hold output, or what is typed.

use abide_core::Problem;
use abide_core::view::TerminalKind;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::feed::Goodbye;

/// A client's first message.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct TerminalHello {
    pub token: String,
    pub thread: String,
    #[serde(default)]
    pub kind: TerminalKind,
    pub size: TerminalSize,
    pub start: StartShell,
    /// Whether the client is going to send `drawn`. The host then stays only a little ahead of that.
    #[serde(default)]
    pub acknowledges: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct TerminalSize {
    pub columns: u16,
    pub rows: u16,
}

/// When attaching starts a shell. One that is running is never replaced.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StartShell {
    /// This is for a client that has lost its connection.
    Never,
    /// A terminal that ended while nobody watched is shown, and not replaced.
    IfAbsent,
    UnlessRunning,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(tag = "event", content = "data", rename_all = "snake_case")]
pub enum TerminalInput {
    /// The client's window has this size now.
    Resize(TerminalSize),
    /// The client has drawn this many more bytes of output.
    Drawn(u32),
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(tag = "event", content = "data", rename_all = "snake_case")]
pub enum TerminalEvent {
    /// The output that follows draws the whole screen at this size.
    Screen {
        size: TerminalSize,
        has_scrollback: bool,
    },
    /// It comes every 15 s.
    Alive,
    /// Each of the rest is the last message.
    Ended(TerminalEnd),
    Refused(Problem),
    Goodbye(Goodbye),
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct TerminalEnd {
    /// A sentence that says why it has ended.
    pub text: String,
    /// The program's exit status, if it has exited by itself.
    pub status: Option<i32>,
    /// Lines with colours. They are given if it had ended before this client came, and nobody saw that.
    pub last_screen: Option<String>,
}
