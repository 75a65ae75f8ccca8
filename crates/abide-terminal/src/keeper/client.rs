//! One connection to the keeper. A client that cannot keep up misses output, and is then sent the screen.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use abide_keeper::nonblocking::is_transient;
use rustix::event::{PollFd, PollFlags};

use crate::protocol::{Ending, FromKeeper, Hello, Note, Size, ToKeeper, VERSION, put_bytes};
use crate::screen::Screen;

/// This is more than the scrollback holds of plain text. A client has to get through it before it sees a Ctrl-C work.
const MAX_UNSENT_BYTES: usize = 512 << 10;
/// A client that has missed output gets the scrollback again anyway, so it is kept closer to the present.
const MAX_UNSENT_BYTES_IN_FLOOD: usize = 32 << 10;

pub struct Client {
    socket: UnixStream,
    received: Vec<u8>,
    unsent: Vec<u8>,
    /// It is `None` until the client has attached.
    pub size: Option<Size>,
    /// While this is set, the client is sent no output, since that would not fit what it shows.
    pub needs_screen: bool,
    scrollback: Scrollback,
    pub is_gone: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Scrollback {
    NeverSent,
    Whole,
    /// It is sent again once the flood is over. Until then it would be out of date at once.
    HasGap,
}

impl Client {
    pub fn greet(socket: UnixStream) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        let mut unsent = Vec::new();
        FromKeeper::Hello(Hello { version: VERSION }).put(&mut unsent);
        Ok(Self {
            socket,
            received: Vec::new(),
            unsent,
            size: None,
            needs_screen: true,
            scrollback: Scrollback::NeverSent,
            is_gone: false,
        })
    }

    pub fn poll_fd(&self, is_input_taken: bool) -> PollFd<'_> {
        let mut flags = PollFlags::empty();
        // A client that has not attached types nothing, and may have come to end a program that is stuck.
        flags.set(PollFlags::IN, is_input_taken || self.size.is_none());
        flags.set(PollFlags::OUT, !self.unsent.is_empty());
        PollFd::new(&self.socket, flags)
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Vec<ToKeeper> {
        match self.socket.read(buffer) {
            Ok(length @ 1..) => self.received.extend(&buffer[..length]),
            Err(error) if is_transient(&error) => {}
            Ok(0) | Err(_) => self.is_gone = true,
        }
        ToKeeper::take_all(&mut self.received).unwrap_or_else(|_| {
            self.is_gone = true;
            Vec::new()
        })
    }

    pub fn is_in_step(&self) -> bool {
        !self.needs_screen
    }

    pub fn waits_for_quiet(&self) -> bool {
        self.scrollback == Scrollback::HasGap && self.unsent.is_empty()
    }

    pub fn offer_output(&mut self, text: &str) {
        let is_in_flood = self.scrollback == Scrollback::HasGap;
        let limit = if is_in_flood { MAX_UNSENT_BYTES_IN_FLOOD } else { MAX_UNSENT_BYTES };
        if self.unsent.len() > limit {
            self.needs_screen = true;
        }
        if self.is_in_step() {
            put_bytes(&mut self.unsent, text.as_bytes());
        } else if self.scrollback == Scrollback::Whole {
            self.scrollback = Scrollback::HasGap;
        }
    }

    /// Sends the screen to a client that needs it, and has taken all that came before.
    pub fn catch_up(&mut self, screen: &Screen, is_quiet: bool) {
        if self.unsent.is_empty() {
            self.queue_screen_if_needed(screen, is_quiet);
            self.write();
        }
    }

    fn queue_screen_if_needed(&mut self, screen: &Screen, is_quiet: bool) {
        let has_scrollback = match self.scrollback {
            Scrollback::NeverSent => true,
            Scrollback::Whole => false,
            Scrollback::HasGap => is_quiet,
        };
        if self.size.is_none() || !(self.needs_screen || has_scrollback) {
            return;
        }
        FromKeeper::Note(Note::Screen { size: screen.size(), has_scrollback }).put(&mut self.unsent);
        put_bytes(&mut self.unsent, screen.draw(has_scrollback).as_bytes());
        self.needs_screen = false;
        if has_scrollback {
            self.scrollback = Scrollback::Whole;
        }
    }

    pub fn write(&mut self) {
        if self.unsent.is_empty() {
            return;
        }
        match self.socket.write(&self.unsent) {
            Ok(length) => drop(self.unsent.drain(..length)),
            Err(error) if is_transient(&error) => {}
            // It has gone, which the next read finds out, after any last input.
            Err(_) => self.unsent.clear(),
        }
    }

    pub fn say_goodbye(mut self, screen: &Screen, ending: Ending, deadline: Instant) {
        self.queue_screen_if_needed(screen, true);
        FromKeeper::Note(Note::Ended(ending)).put(&mut self.unsent);
        let patience = deadline.saturating_duration_since(Instant::now()).max(Duration::from_millis(1));
        // A client that misses this finds the terminal ended when it connects again.
        let _ = self.socket.set_nonblocking(false);
        let _ = self.socket.set_write_timeout(Some(patience));
        let _ = self.socket.write_all(&self.unsent);
    }
}

/// Whether this input is a terminal's answer to a question, or its news of the focus, and so is nothing typed.
pub fn is_answer(input: &[u8]) -> bool {
    match input {
        [0x1b, b']' | b'P' | b'_', _, ..] => true,
        [0x1b, b'[', b'?', .., b'u'] | [0x1b, b'[', b'I' | b'O'] => true,
        // A paste begins with a sequence that has a tilde, and may go on with any letter.
        [0x1b, b'[', b'0'..=b'9' | b'?' | b'>', rest @ ..] if !rest.contains(&b'~') => {
            matches!(rest.last(), Some(b'R' | b'c' | b'n' | b't' | b'y' | b'\\' | 0x07))
        }
        _ => false,
    }
}

#[test]
fn answers_are_told_from_keys() {
    for answer in
        ["\x1b[12;1R", "\x1b[?1;2c", "\x1b[?2026;2$y", "\x1b]11;rgb:0/0/0\x07", "\x1b[?0u", "\x1b[I"]
    {
        assert!(is_answer(answer.as_bytes()), "{answer:?}");
    }
    for keys in ["c", "\x1b", "\x1b]", "\x1b[A", "\x1b[1;5C", "\x1b[97;5u", "\x1b[<0;1;1M", "\x1b[200~cat"] {
        assert!(!is_answer(keys.as_bytes()), "{keys:?}");
    }
}
