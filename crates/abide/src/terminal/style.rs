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

/// `text`, cleaned, in `style`.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", clean(text))
}

pub fn state(state: ThreadState) -> (Style, &'static str) {
    match state {
        ThreadState::Working => (CYAN, "working"),
        ThreadState::Waiting => (YELLOW, "waiting"),
        ThreadState::Paused => (YELLOW, "paused"),
        ThreadState::Failed => (RED, "failed"),
        ThreadState::Idle => (DIM, "idle"),
    }
}
