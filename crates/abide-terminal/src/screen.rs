//! A terminal's screen and scrollback, as an emulator has them.

mod cursor_state;
mod drawing;
mod modes;
mod rows;
mod sequences;
#[cfg(test)]
mod tests;

use unicode_width::UnicodeWidthChar;

use self::modes::Modes;
pub use self::modes::RESET_MODES;
use self::sequences::Sequences;
use crate::protocol::Size;

/// This is as many as tmux keeps.
const SCROLLBACK_ROWS: usize = 2000;

pub struct Screen {
    emulator: avt::Terminal,
    sequences: Sequences,
    modes: Modes,
    /// The start of a character whose other bytes are yet to come.
    unfinished_character: Vec<u8>,
}

pub struct Printed {
    /// What was printed, in whole characters.
    pub text: String,
    /// What a terminal would answer to the questions in it, such as where the cursor is.
    pub answers: String,
}

impl Screen {
    pub fn new(size: Size) -> Self {
        let emulator = avt::Terminal::with_scrollback(1, 1, Some(SCROLLBACK_ROWS)).expect("it has a cell");
        let mut screen = Self {
            emulator,
            sequences: Sequences::default(),
            modes: Modes::default(),
            unfinished_character: Vec::new(),
        };
        screen.resize(size);
        screen
    }

    pub fn size(&self) -> Size {
        let (columns, rows) = self.emulator.size();
        Size { columns: columns as u16, rows: rows as u16 }
    }

    pub fn resize(&mut self, size: Size) {
        self.emulator.resize(size.columns.into(), size.rows.into());
    }

    pub fn print(&mut self, bytes: &[u8]) -> Printed {
        let text = self.decode(bytes);
        if text.is_ascii() {
            self.emulator.feed(text.as_str());
        } else {
            // The emulator would give a combining mark a cell, and so misplace all that follows it.
            let spacing: String = text.chars().filter(|character| character.width() != Some(0)).collect();
            self.emulator.feed(spacing.as_str());
        }

        let mut answers = String::new();
        self.sequences.scan(&text, |sequence| {
            self.modes.note(sequence);
            answers.extend(answer_to(sequence, &self.emulator));
        });
        Printed { text, answers }
    }

    fn decode(&mut self, bytes: &[u8]) -> String {
        let mut all = std::mem::take(&mut self.unfinished_character);
        all.extend(bytes);
        let all = match String::from_utf8(all) {
            Ok(text) => return text,
            Err(error) => error.into_bytes(),
        };
        let invalid_end = all.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        if str::from_utf8(invalid_end).is_err_and(|error| error.error_len().is_none()) {
            self.unfinished_character = invalid_end.into();
        }
        String::from_utf8_lossy(&all[..all.len() - self.unfinished_character.len()]).into_owned()
    }

    /// Returns the output that makes any terminal of this size into this one, so that the program's next output fits.
    pub fn draw(&self, with_scrollback: bool) -> String {
        let mut out = drawing::draw(&self.emulator, with_scrollback);
        out += &self.modes.restore();
        out += self.sequences.unfinished();
        out
    }

    /// Returns all that is to be seen as lines, with a full-screen program's screen last.
    pub fn lines(&self) -> String {
        drawing::as_lines(&self.emulator)
    }
}

/// Programs wait for the answers to these. One that asks where the cursor is prints nothing more until it knows.
fn answer_to(sequence: &str, emulator: &avt::Terminal) -> Option<String> {
    match sequence {
        "\x1b[c" | "\x1b[0c" => Some("\x1b[?1;2c".into()),
        "\x1b[5n" => Some("\x1b[0n".into()),
        "\x1b[6n" => {
            let cursor = emulator.cursor();
            let (columns, _) = emulator.size();
            Some(format!("\x1b[{};{}R", cursor.row + 1, columns.min(cursor.col + 1)))
        }
        _ => None,
    }
}
