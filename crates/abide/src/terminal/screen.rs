//! Output that only grows, with a few lines at its foot that are redrawn.

use std::io::{self, IsTerminal, Write};

use abide_sys as sys;
use crossterm::cursor::{Hide, MoveToPreviousLine, Show};
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyEvent};
use crossterm::queue;
use crossterm::terminal::{self, Clear, ClearType};
use tokio::sync::mpsc;

pub struct Screen {
    /// Whether there is a foot at all. A pipe gets only what stays.
    pub is_terminal: bool,
    /// `None` unless this process has the terminal to itself.
    pub keys: Option<mpsc::UnboundedReceiver<KeyEvent>>,
    foot: Vec<String>,
    has_colour: bool,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let stdout = io::stdout();
        let is_terminal = stdout.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let is_foreground = rustix::termios::tcgetpgrp(&stdout) == Ok(rustix::process::getpgrp());
        let keys = (is_terminal && is_foreground).then(read_keys).transpose()?;
        let has_colour = anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never;
        Ok(Self { is_terminal, keys, foot: Vec::new(), has_colour })
    }

    /// How many lines of a foot are shown. A longer one loses its first.
    pub fn foot_room(&self) -> usize {
        if self.is_terminal { super::text::size().1.max(4) - 2 } else { 0 }
    }

    /// Adds `lines` for good, and puts `foot` under them. No line of the foot may be wider than the terminal.
    pub fn draw(&mut self, lines: &[String], mut foot: Vec<String>) -> io::Result<()> {
        foot.drain(..foot.len().saturating_sub(self.foot_room()));
        if lines.is_empty() && foot == self.foot {
            return Ok(());
        }
        let mut out = Vec::new();
        if !self.foot.is_empty() {
            queue!(out, MoveToPreviousLine(self.foot.len() as u16), Clear(ClearType::FromCursorDown))?;
        }
        for line in lines.iter().chain(&foot) {
            let line =
                if self.has_colour { line.clone() } else { anstream::adapter::strip_str(line).to_string() };
            write!(out, "{line}{}", if self.keys.is_some() { "\r\n" } else { "\n" })?;
        }
        self.foot = foot;
        io::stdout().write_all(&out)
    }

    /// A raw terminal leaves job control to the program. On the main thread, the signal lands before this goes on.
    pub fn suspend(&mut self) -> io::Result<()> {
        self.draw(&[], Vec::new())?;
        give_back()?;
        sys::signal(std::process::id(), sys::Signal::TSTP);
        take()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.draw(&[], Vec::new());
        if self.keys.is_some() {
            let _ = give_back();
        }
    }
}

fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    crossterm::execute!(io::stdout(), Hide, EnableBracketedPaste)
}

fn give_back() -> io::Result<()> {
    crossterm::execute!(io::stdout(), Show, DisableBracketedPaste)?;
    terminal::disable_raw_mode()
}

fn read_keys() -> io::Result<mpsc::UnboundedReceiver<KeyEvent>> {
    take()?;
    let (sender, keys) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        while let Ok(event) = event::read() {
            if keys_in(event).into_iter().any(|key| sender.send(key).is_err()) {
                break;
            }
        }
    });
    Ok(keys)
}

/// Pasted text stays text, so that no arrow or Enter in it can answer a request.
fn keys_in(event: Event) -> Vec<KeyEvent> {
    let as_key = |c: char| KeyEvent::from(KeyCode::Char(if c.is_control() { ' ' } else { c }));
    match event {
        Event::Key(key) => vec![key],
        Event::Paste(text) => text.chars().map(as_key).collect(),
        _ => Vec::new(),
    }
}
