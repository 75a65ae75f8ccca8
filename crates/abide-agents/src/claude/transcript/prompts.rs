//! The rows in the user's role. Much of what they hold is Claude Code's own, or an editor's.

use serde_json::Value;

use crate::history::{ParsedLine, inside_tag};
use crate::json::Lenient;

/// These tags hold what was added to a prompt for the model alone.
const CONTEXT_TAGS: [&str; 4] = ["ide_opened_file", "ide_selection", "ide_diagnostics", "system-reminder"];
const OUTPUT_TAGS: [&str; 4] = ["bash-stdout", "bash-stderr", "local-command-stdout", "local-command-stderr"];
/// These commands show in another way, or only end the session.
const HIDDEN_COMMANDS: [&str; 4] = ["/clear", "/compact", "/exit", "/quit"];

pub(super) enum UserRow {
    /// Its text is as the user typed it. A command is a slash command, or a line for the shell.
    Prompt {
        text: String,
        is_command: bool,
    },
    HiddenCommand,
    CommandOutput(String),
    Interruption,
    TaskNotification,
    /// Claude Code says this to its model, and does not show it.
    Note,
}

impl UserRow {
    pub fn parse(row: &Value, content: &Value) -> Self {
        let text = users_words(content);
        let inside = |tag: &str| if text.starts_with('<') { inside_tag(&text, tag) } else { None };
        let has_image = content.list().iter().any(|block| block["type"] == "image");

        if text.starts_with("[Request interrupted by user") {
            UserRow::Interruption
        } else if text.starts_with("<task-notification>") {
            UserRow::TaskNotification
        } else if row["isMeta"].is_true() || row["isCompactSummary"].is_true() {
            UserRow::Note
        } else if text.starts_with("<local-command-") || text.starts_with("<bash-std") {
            let streams = OUTPUT_TAGS.into_iter().filter_map(inside).map(str::trim_end);
            let streams: Vec<&str> =
                streams.filter(|stream| !matches!(*stream, "" | "(no content)")).collect();
            UserRow::CommandOutput(streams.join("\n"))
        } else if let Some(name) = inside("command-name") {
            if HIDDEN_COMMANDS.contains(&name) {
                return UserRow::HiddenCommand;
            }
            let typed = format!("{name} {}", inside("command-args").unwrap_or_default());
            UserRow::Prompt { text: typed.trim_end().into(), is_command: true }
        } else if let Some(line) = inside("bash-input") {
            UserRow::Prompt { text: format!("!{line}"), is_command: true }
        } else if let Some(memory) = inside("user-memory-input") {
            UserRow::Prompt { text: format!("#{memory}"), is_command: true }
        } else if text.is_empty() && !has_image {
            UserRow::Note
        } else {
            UserRow::Prompt { text, is_command: false }
        }
    }
}

/// Content is a string or a list of blocks.
pub(super) fn users_words(content: &Value) -> String {
    let blocks = content.list().iter().filter_map(|block| block["text"].as_str());
    let texts = content.as_str().into_iter().chain(blocks).map(without_context);
    let texts: Vec<&str> = texts.filter(|text| !text.is_empty()).collect();
    texts.join("\n")
}

/// Context comes before the user's words, in a block of its own or in the same one.
fn without_context(mut text: &str) -> &str {
    while let Some(rest) = CONTEXT_TAGS.into_iter().find_map(|tag| after_element(text, tag)) {
        text = rest.trim_start();
    }
    text
}

/// If the text starts with an element that has this tag, returns what follows it.
fn after_element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let rest = text.trim_start().strip_prefix('<')?.strip_prefix(tag)?;
    let (_, after) = rest.split_once(&format!("</{tag}>"))?;
    Some(after)
}

pub(super) fn add_images(content: &Value, parsed: &mut ParsedLine) {
    for block in content.list().iter().filter(|block| block["type"] == "image") {
        parsed.add_image(block["source"]["data"].text());
    }
}
