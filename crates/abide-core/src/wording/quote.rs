//! Setting other people's words apart from abide's own.

use crate::text::clip;

/// Marks each line of `text` as a quotation, so that none can pass for abide's words or the user's.
pub(super) fn quote(text: &str, max_chars: usize) -> String {
    let clipped = clip(text, max_chars);
    let lines: Vec<String> = clipped.lines().map(|line| format!("> {line}")).collect();
    if lines.is_empty() { "> (nothing)".into() } else { lines.join("\n") }
}
