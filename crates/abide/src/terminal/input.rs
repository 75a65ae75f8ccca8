//! What the user does at the terminal.

use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use tokio::sync::mpsc;

/// A key that comes sooner than this after a question was typed before the question could be seen.
pub const TIME_TO_SEE: Duration = Duration::from_millis(400);

pub enum Input {
    Key(KeyEvent),
    /// Pasted text stays text, so that no arrow or Enter in it can send or answer anything.
    Paste(String),
    Resized,
    Focus {
        is_gained: bool,
    },
}

/// The channel closes when the terminal is gone.
pub fn read_in_background() -> mpsc::UnboundedReceiver<Input> {
    let (sender, inputs) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        while let Ok(event) = event::read() {
            let input = match event {
                Event::Key(key) => Input::Key(key),
                // Terminals paste each line break as a carriage return.
                Event::Paste(text) => Input::Paste(text.replace("\r\n", "\n").replace('\r', "\n")),
                Event::Resize(..) => Input::Resized,
                Event::FocusGained => Input::Focus { is_gained: true },
                Event::FocusLost => Input::Focus { is_gained: false },
                Event::Mouse(_) => continue,
            };
            if sender.send(input).is_err() {
                return;
            }
        }
    });
    inputs
}

/// Whether `key` is `letter` with the Ctrl key.
pub fn is_control(key: KeyEvent, letter: char) -> bool {
    key.modifiers == KeyModifiers::CONTROL && key.code == KeyCode::Char(letter)
}
