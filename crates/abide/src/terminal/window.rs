//! The size of the terminal's window.

use std::io::{self, IsTerminal};

#[derive(PartialEq)]
pub struct WindowSize {
    pub columns: usize,
    pub rows: usize,
}

pub fn size() -> WindowSize {
    match rustix::termios::tcgetwinsize(io::stdout()) {
        // A terminal that was never told its size reports zeros.
        Ok(size) if size.ws_col > 0 && size.ws_row > 0 => {
            WindowSize { columns: size.ws_col.into(), rows: size.ws_row.into() }
        }
        _ => WindowSize { columns: 80, rows: 24 },
    }
}

/// How wide a line may be. On a pipe there is no limit.
pub fn line_width() -> usize {
    if io::stdout().is_terminal() { size().columns.max(21) - 1 } else { usize::MAX }
}
