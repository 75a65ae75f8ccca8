//! Output that only grows, with a footer of a few lines that is redrawn. The terminal's own scrollback keeps the
//! rest. A page that covers the whole window can be shown over it for a while.

use std::io::{self, IsTerminal, Write};

use abide_sys::Signal;
use anstream::adapter::strip_str;
use crossterm::cursor::{Hide, MoveTo, MoveToColumn, MoveUp, Show};
use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, EnableBracketedPaste, EnableFocusChange,
    KeyboardEnhancementFlags, PopKeyboardEnhancementFlags, PushKeyboardEnhancementFlags,
};
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, DisableLineWrap, EnableLineWrap, EndSynchronizedUpdate,
    EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{execute, queue};
use tokio::sync::mpsc;

use super::input::{self, Input};
use super::style::has_colour;
use super::text::columns;
use super::window::{self, WindowSize};

pub struct Screen {
    /// Whether there is a footer at all. A pipe gets only the lines that stay.
    pub is_terminal: bool,
    /// It is `None` unless this process has the terminal to itself, in raw mode.
    inputs: Option<mpsc::UnboundedReceiver<Input>>,
    /// The footer that is on the screen now.
    footer: Footer,
    /// The page that covers the window now, if one does.
    page: Option<FullPage>,
    has_colour: bool,
}

#[derive(Default, PartialEq)]
pub struct Footer {
    /// None may be wider than the terminal.
    pub lines: Vec<String>,
    /// Where the user is typing. Without it, the cursor is hidden under the last line.
    pub cursor: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(PartialEq)]
struct FullPage {
    lines: Vec<String>,
    size: WindowSize,
}

impl From<Vec<String>> for Footer {
    fn from(lines: Vec<String>) -> Self {
        Self { lines, cursor: None }
    }
}

impl Footer {
    fn keep_last(&mut self, height: usize) {
        let excess = self.lines.len().saturating_sub(height);
        self.lines.drain(..excess);
        if let Some(cursor) = &mut self.cursor {
            cursor.line = cursor.line.saturating_sub(excess);
        }
    }

    /// A window that has become narrower has broken the longer lines into several rows.
    fn rows_above_cursor(&self, window_columns: usize) -> usize {
        let cursor = self.cursor.unwrap_or(Position { line: self.lines.len(), column: 0 });
        let rows_of = |line: &String| columns(&strip_str(line).to_string()).div_ceil(window_columns).max(1);
        let rows_of_earlier_lines: usize = self.lines[..cursor.line].iter().map(rows_of).sum();
        rows_of_earlier_lines + cursor.column / window_columns
    }
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        let stdout = io::stdout();
        let is_terminal = stdout.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let is_foreground = rustix::termios::tcgetpgrp(&stdout) == Ok(rustix::process::getpgrp());
        let mut inputs = None;
        if is_terminal && is_foreground {
            enter_raw_mode()?;
            inputs = Some(input::read_in_background());
        }
        Ok(Self { is_terminal, inputs, footer: Footer::default(), page: None, has_colour: has_colour() })
    }

    pub fn reads_keys(&self) -> bool {
        self.inputs.is_some()
    }

    /// Returns `None` at once if no keys are read.
    pub async fn next_input(&mut self) -> Option<Input> {
        self.inputs.as_mut()?.recv().await
    }

    pub fn has_input_waiting(&self) -> bool {
        self.inputs.as_ref().is_some_and(|inputs| !inputs.is_empty())
    }

    /// How many lines of a footer are shown. A longer footer loses its first lines.
    pub fn footer_height(&self) -> usize {
        if self.is_terminal { window::size().rows.max(4) - 2 } else { 0 }
    }

    /// Adds `lines` for good, and puts `footer` under them.
    pub fn draw(&mut self, lines: &[String], mut footer: Footer) -> io::Result<()> {
        self.uncover()?;
        footer.keep_last(self.footer_height());
        if lines.is_empty() && footer == self.footer {
            return Ok(());
        }

        let mut output = Vec::new();
        if !self.footer.lines.is_empty() {
            move_up(&mut output, self.footer.rows_above_cursor(window::size().columns))?;
            queue!(output, MoveToColumn(0), Clear(ClearType::FromCursorDown))?;
        }
        // In raw mode, a newline alone does not return to the first column.
        let line_end = if self.reads_keys() { "\r\n" } else { "\n" };
        for line in lines.iter().chain(&footer.lines) {
            self.write_line(&mut output, line)?;
            output.extend(line_end.as_bytes());
        }
        if let Some(cursor) = footer.cursor {
            output.truncate(output.len() - line_end.len());
            move_up(&mut output, footer.lines.len() - 1 - cursor.line)?;
            queue!(output, MoveToColumn(cursor.column as u16), Show)?;
        } else if self.footer.cursor.is_some() {
            queue!(output, Hide)?;
        }
        self.footer = footer;
        self.show_at_once(&output)
    }

    /// Shows `lines` over the whole window, until the next [`Self::draw`].
    pub fn cover(&mut self, lines: Vec<String>) -> io::Result<()> {
        let page = FullPage { lines, size: window::size() };
        if self.page.as_ref() == Some(&page) {
            return Ok(());
        }
        let mut output = Vec::new();
        if self.page.is_none() {
            self.clear_footer()?;
            queue!(output, EnterAlternateScreen)?;
        }
        // A line that is too long for a very narrow window must not push the others down.
        queue!(output, DisableLineWrap)?;
        for row in 0..page.size.rows {
            queue!(output, MoveTo(0, row as u16), Clear(ClearType::CurrentLine))?;
            self.write_line(&mut output, page.lines.get(row).map_or("", String::as_str))?;
        }
        queue!(output, EnableLineWrap)?;
        self.page = Some(page);
        self.show_at_once(&output)
    }

    pub fn ring_bell(&self) -> io::Result<()> {
        self.show_at_once(b"\x07")
    }

    /// Does what Ctrl-Z would do, since a terminal in raw mode leaves job control to the program. On the
    /// main thread, the signal lands before this function goes on.
    pub fn suspend(&mut self) -> io::Result<()> {
        self.clear_footer()?;
        leave_raw_mode()?;
        abide_sys::signal(std::process::id(), Signal::TSTP);
        enter_raw_mode()
    }

    fn uncover(&mut self) -> io::Result<()> {
        if self.page.take().is_some() {
            execute!(io::stdout(), LeaveAlternateScreen)?;
        }
        Ok(())
    }

    fn clear_footer(&mut self) -> io::Result<()> {
        self.draw(&[], Footer::default())
    }

    fn write_line(&self, output: &mut Vec<u8>, line: &str) -> io::Result<()> {
        if self.has_colour { write!(output, "{line}") } else { write!(output, "{}", strip_str(line)) }
    }

    /// The terminal is asked not to show a state between the erasing and the writing, which would flicker.
    fn show_at_once(&self, output: &[u8]) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        if !self.is_terminal {
            return stdout.write_all(output);
        }
        queue!(stdout, BeginSynchronizedUpdate)?;
        stdout.write_all(output)?;
        execute!(stdout, EndSynchronizedUpdate)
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

/// A terminal takes a move of no rows for a move of one.
fn move_up(output: &mut Vec<u8>, rows: usize) -> io::Result<()> {
    if rows > 0 {
        queue!(output, MoveUp(rows as u16))?;
    }
    Ok(())
}

fn enter_raw_mode() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    // A terminal that knows this flag tells Shift-Enter from Enter. Any other ignores it.
    let exact_keys = PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES);
    execute!(io::stdout(), Hide, EnableBracketedPaste, EnableFocusChange, exact_keys)
}

fn leave_raw_mode() -> io::Result<()> {
    execute!(io::stdout(), Show, DisableBracketedPaste, DisableFocusChange, PopKeyboardEnhancementFlags)?;
    terminal::disable_raw_mode()
}
