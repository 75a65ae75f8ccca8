//! What the rows of every format have in common: texts, images and commands.

use abide_core::agent::ToolCall;
use abide_core::model::Action;
use serde_json::Value;

use crate::codex::tools::without_shell;
use crate::history::ParsedLine;
use crate::json::Lenient;
use crate::titles::tool_call;

/// An editor puts the open files first, and then the user's words under one of these headings.
const REQUEST_HEADINGS: [&str; 2] = ["## My request for Codex:", "## My request:"];

/// Content is a string or a list of parts. A part that has no text shows as its type.
pub(super) fn text_of(content: &Value) -> String {
    if let Some(text) = content.string() {
        return text;
    }
    let mut texts = Vec::new();
    for part in content.list() {
        let text = part.string().or(part["text"].string());
        texts.push(text.unwrap_or_else(|| format!("[{}]", part["type"].text())));
    }
    texts.join("\n")
}

pub(super) fn users_words(content: &Value) -> String {
    let parts = content.list().iter().filter_map(|part| part["text"].as_str());
    let texts: Vec<&str> = content.as_str().into_iter().chain(parts).collect();
    let text = texts.join("\n");
    if text.trim_start().starts_with("# ")
        && let Some((_, request)) = REQUEST_HEADINGS.into_iter().find_map(|heading| text.split_once(heading))
    {
        return request.trim().into();
    }
    text
}

/// The user's own row names an image's file, which may be gone. What the model saw has the bytes.
pub(super) fn add_images(content: &Value, parsed: &mut ParsedLine) {
    for part in content.list().iter().filter(|part| part["type"] == "input_image") {
        parsed.add_image(part["image_url"].text());
    }
}

/// A command is saved as one line or as a list of words.
pub(super) fn command_call(command: &Value) -> ToolCall {
    let line = match command.string() {
        Some(line) => line,
        None => {
            let words = command.list().iter().map(Value::text);
            without_shell(&shlex::try_join(words).unwrap_or_default())
        }
    };
    tool_call("commandExecution", Action::Run, &line, line.clone())
}
