//! What passes between a terminal's keeper and its clients, in the frames of [`abide_keeper::frame`].
//!
//! The keeper states its version first. A client attaches with [`Order::Resize`], and is then sent a
//! [`Note::Screen`] and output. Either side passes over the frames, notes and orders that it does not know.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use abide_keeper::frame::{self, Frame};
use serde::{Deserialize, Serialize};

/// It is raised only by a change that older hosts could not pass over.
pub const VERSION: u32 = 1;

/// A frame of text for the screen, or of typed bytes, by its direction.
const BYTES: u8 = b'B';

/// What a keeper reads from its stdin.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub command: Vec<String>,
    pub dir: PathBuf,
    pub env: BTreeMap<String, String>,
    pub umask: u32,
    pub size: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

impl Size {
    /// The emulator takes memory for each cell, and has no room for a wide character in one column.
    pub fn within_limits(self) -> Self {
        Self { columns: self.columns.clamp(2, 1000), rows: self.rows.clamp(1, 500) }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub version: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// The output that follows draws the whole screen at this size, whatever was on it.
    Screen { size: Size, has_scrollback: bool },
    /// The keeper's last frame.
    Ended(Ending),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The program has exited, with this status as a shell would report it.
    Exited(i32),
    /// A client has sent [`Order::End`].
    Ordered,
    /// The program could not be started, for this reason.
    Failed(String),
    /// The keeper was ended under its program, as at a reboot.
    CutOff,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Gives the size of the client's window. The terminal has that of the client that last typed or sent this.
    Resize(Size),
    End,
}

#[derive(Debug, PartialEq)]
pub enum FromKeeper {
    Hello(Hello),
    Note(Note),
    /// It is UTF-8.
    Output(Vec<u8>),
}

#[derive(Debug, PartialEq)]
pub enum ToKeeper {
    Order(Order),
    Input(Vec<u8>),
}

impl FromKeeper {
    pub fn put(&self, out: &mut Vec<u8>) {
        match self {
            FromKeeper::Hello(hello) => frame::put_json(out, frame::HELLO, 0, hello),
            FromKeeper::Note(note) => frame::put_json(out, frame::NOTE, 0, note),
            FromKeeper::Output(text) => put_bytes(out, text),
        }
    }

    /// Takes all the whole messages from the start of `received`.
    pub fn take_all(received: &mut Vec<u8>) -> io::Result<Vec<Self>> {
        take_frames(received, |frame| match frame.kind {
            frame::HELLO => serde_json::from_slice(frame.payload).ok().map(FromKeeper::Hello),
            frame::NOTE => serde_json::from_slice(frame.payload).ok().map(FromKeeper::Note),
            BYTES => Some(FromKeeper::Output(frame.payload.into())),
            _ => None,
        })
    }
}

impl ToKeeper {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        match self {
            ToKeeper::Order(order) => frame::put_json(&mut out, frame::ORDER, 0, order),
            ToKeeper::Input(keys) => put_bytes(&mut out, keys),
        }
        out
    }

    /// Takes all the whole messages from the start of `received`.
    pub fn take_all(received: &mut Vec<u8>) -> io::Result<Vec<Self>> {
        take_frames(received, |frame| match frame.kind {
            frame::ORDER => serde_json::from_slice(frame.payload).ok().map(ToKeeper::Order),
            BYTES => Some(ToKeeper::Input(frame.payload.into())),
            _ => None,
        })
    }
}

pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    frame::put(out, BYTES, 0, &[bytes]);
}

fn take_frames<Message>(
    received: &mut Vec<u8>,
    decode: impl Fn(&Frame) -> Option<Message>,
) -> io::Result<Vec<Message>> {
    let mut messages = Vec::new();
    let mut taken = 0;
    while let Some(frame) = Frame::parse(&received[taken..])? {
        taken += frame.size();
        messages.extend(decode(&frame));
    }
    received.drain(..taken);
    Ok(messages)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: Size = Size { columns: 80, rows: 24 };

    fn frames(list: &[(u8, &str)]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (kind, payload) in list {
            frame::put(&mut bytes, *kind, 0, &[payload.as_bytes()]);
        }
        bytes
    }

    /// Keepers that are running speak just this, so add to these lines and never change one.
    #[test]
    fn what_a_keeper_of_version_1_sends_is_read_and_what_a_later_one_adds_is_passed_over() {
        let mut received = frames(&[
            (b'H', r#"{"version":1}"#),
            (b'N', r#"{"screen":{"size":{"columns":80,"rows":24},"has_scrollback":true}}"#),
            (b'B', "$ "),
            (b'N', r#"{"later":{}}"#),
            (b'?', "later"),
            (b'N', r#"{"ended":{"exited":3}}"#),
            (b'N', r#"{"ended":"ordered"}"#),
            (b'N', r#"{"ended":{"failed":"why"}}"#),
            (b'N', r#"{"ended":"cut_off"}"#),
        ]);
        let ended = |ending| FromKeeper::Note(Note::Ended(ending));
        let expected = [
            FromKeeper::Hello(Hello { version: 1 }),
            FromKeeper::Note(Note::Screen { size: SIZE, has_scrollback: true }),
            FromKeeper::Output("$ ".into()),
            ended(Ending::Exited(3)),
            ended(Ending::Ordered),
            ended(Ending::Failed("why".into())),
            ended(Ending::CutOff),
        ];
        assert_eq!(FromKeeper::take_all(&mut received).unwrap(), expected);
    }

    #[test]
    fn a_client_sends_what_a_keeper_of_version_1_reads() {
        let messages =
            [ToKeeper::Order(Order::Resize(SIZE)), ToKeeper::Input("ls".into()), ToKeeper::Order(Order::End)];
        let expected =
            frames(&[(b'O', r#"{"resize":{"columns":80,"rows":24}}"#), (b'B', "ls"), (b'O', r#""end""#)]);
        assert_eq!(messages.map(|message| message.to_bytes()).concat(), expected);
    }
}
