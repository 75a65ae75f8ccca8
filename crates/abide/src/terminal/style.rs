//! Colours.

use abide_core::view::ThreadState;
use anstyle::{AnsiColor, Style};

use super::text::clean;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// A symbol or a word that has a style of its own.
#[derive(Clone, Copy)]
pub struct Mark<'a> {
    pub style: Style,
    pub text: &'a str,
}

impl<'a> Mark<'a> {
    pub const fn new(style: Style, text: &'a str) -> Self {
        Self { style, text }
    }

    pub fn painted(self) -> String {
        paint(self.style, self.text)
    }
}

/// Whether stdout takes colours and other styles.
pub fn has_colour() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
}

/// Cleans `text`, and puts it in `style`.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", clean(text))
}

pub fn state_label(state: ThreadState) -> Mark<'static> {
    match state {
        ThreadState::Working => Mark::new(CYAN, "working"),
        ThreadState::Waiting => Mark::new(YELLOW, "waiting"),
        ThreadState::Paused => Mark::new(YELLOW, "paused"),
        ThreadState::Failed => Mark::new(RED, "failed"),
        ThreadState::Unreachable => Mark::new(YELLOW, "unreachable"),
        ThreadState::Idle => Mark::new(DIM, "idle"),
    }
}

/// The style of one line of a diff.
pub fn diff_style(line: &str) -> Style {
    match line.chars().next() {
        Some('+') => GREEN,
        Some('-') => RED,
        _ => DIM,
    }
}
