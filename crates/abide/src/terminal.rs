//! Drawing threads in a terminal. Whatever an agent wrote goes through [`text::clean`] first.

pub mod dialog;
pub mod live;
pub mod rows;
mod screen;
mod streamed;
pub mod style;
pub mod text;

use std::io::{self, Write};

/// Prints lines, without their colours unless stdout takes them.
pub fn print(lines: &[String]) -> io::Result<()> {
    let text: String = lines.iter().flat_map(|line| [line.as_str(), "\n"]).collect();
    anstream::stdout().write_all(text.as_bytes())
}

pub fn confirm(question: &str) -> io::Result<bool> {
    // What was typed before the question was on the screen does not answer it.
    rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush)?;
    write!(io::stdout(), "{question}? [y/N] ")?;
    io::stdout().flush()?;
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    Ok(matches!(line.trim().to_lowercase().as_str(), "y" | "yes"))
}
