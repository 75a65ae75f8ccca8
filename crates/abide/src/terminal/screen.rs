//! Output that only grows, with a footer of a few lines that is redrawn.

use std::io::{self, IsTerminal, Write};

use abide_sys::Signal;
use crossterm::cursor::{Hide, MoveToPreviousLine, Show};
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyEvent};
use crossterm::queue;
use crossterm::terminal::{self, Clear, ClearType};
use tokio::sync::mpsc;

use super::window;

pub struct Screen {
    /// Whether there is a footer at all. A pipe gets only the lines that stay.
    pub is_terminal: bool,
    /// It is `None` unless this process has the terminal to itself, in raw mode.
    keys: Option<mpsc::UnboundedReceiver<KeyEvent>>,
    /// The footer that is on the screen now.
    footer: Vec<String>,
    has_colour: bool,
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let stdout = io::stdout();
        let is_terminal = stdout.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let is_foreground = rustix::termios::tcgetpgrp(&stdout) == Ok(rustix::process::getpgrp());
        let mut keys = None;
        if is_terminal && is_foreground {
            enter_raw_mode()?;
            keys = Some(read_keys());
        }
        let has_colour = anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never;
        Ok(Self { is_terminal, keys, footer: Vec::new(), has_colour })
    }

    pub fn reads_keys(&self) -> bool {
        self.keys.is_some()
    }

    /// Returns `None` at once if no keys are read.
    pub async fn next_key(&mut self) -> Option<KeyEvent> {
        self.keys.as_mut()?.recv().await
    }

    /// How many lines of a footer are shown. A longer footer loses its first lines.
    pub fn footer_height(&self) -> usize {
        if self.is_terminal { window::size().rows.max(4) - 2 } else { 0 }
    }

    /// Adds `lines` for good, and puts `footer` under them. No line of the footer may be wider than the
    /// terminal.
    pub fn draw(&mut self, lines: &[String], mut footer: Vec<String>) -> io::Result<()> {
        let excess = footer.len().saturating_sub(self.footer_height());
        footer.drain(..excess);
        if lines.is_empty() && footer == self.footer {
            return Ok(());
        }

        let mut output = Vec::new();
        if !self.footer.is_empty() {
            queue!(output, MoveToPreviousLine(self.footer.len() as u16), Clear(ClearType::FromCursorDown))?;
        }
        // In raw mode, a newline alone does not return to the first column.
        let line_end = if self.reads_keys() { "\r\n" } else { "\n" };
        for line in lines.iter().chain(&footer) {
            if self.has_colour {
                write!(output, "{line}{line_end}")?;
            } else {
                write!(output, "{}{line_end}", anstream::adapter::strip_str(line))?;
            }
        }
        self.footer = footer;
        io::stdout().write_all(&output)
    }

    /// Does what Ctrl-Z would do, since a terminal in raw mode leaves job control to the program. On the
    /// main thread, the signal lands before this function goes on.
    pub fn suspend(&mut self) -> io::Result<()> {
        self.clear_footer()?;
        leave_raw_mode()?;
        abide_sys::signal(std::process::id(), Signal::TSTP);
        enter_raw_mode()
    }

    fn clear_footer(&mut self) -> io::Result<()> {
        self.draw(&[], Vec::new())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // A terminal that cannot be written to any more needs no tidying.
        let _ = self.clear_footer();
        if self.reads_keys() {
            let _ = leave_raw_mode();
        }
    }
}

fn enter_raw_mode() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    crossterm::execute!(io::stdout(), Hide, EnableBracketedPaste)
}

fn leave_raw_mode() -> io::Result<()> {
    crossterm::execute!(io::stdout(), Show, DisableBracketedPaste)?;
    terminal::disable_raw_mode()
}

fn read_keys() -> mpsc::UnboundedReceiver<KeyEvent> {
    let (sender, keys) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        while let Ok(event) = event::read() {
            for key in keys_in(event) {
                if sender.send(key).is_err() {
                    return;
                }
            }
        }
    });
    keys
}

fn keys_in(event: Event) -> Vec<KeyEvent> {
    match event {
        Event::Key(key) => vec![key],
        Event::Paste(text) => text.chars().map(pasted_key).collect(),
        _ => Vec::new(),
    }
}

/// Pasted text stays text, so that no arrow or Enter in it can answer a request.
fn pasted_key(c: char) -> KeyEvent {
    let printable = if c.is_control() { ' ' } else { c };
    KeyCode::Char(printable).into()
}
