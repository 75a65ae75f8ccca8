//! The one-line titles of tool calls and requests.

use abide_core::agent::ToolCall;
use abide_core::model::{Action, headline};

const TITLE_CHARS: usize = 160;

/// Shortens `text` to one line that fits a title.
pub fn as_title(text: &str) -> String {
    headline(text, TITLE_CHARS)
}

/// Returns `path` as it reads from `dir`.
pub fn relative<'a>(path: &'a str, dir: &str) -> &'a str {
    path.strip_prefix(dir).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
}

/// Describes a call, with its title shortened to fit.
pub fn tool_call(name: &str, action: Action, title: &str, input: String) -> ToolCall {
    ToolCall { name: name.into(), action, title: as_title(title), input }
}
