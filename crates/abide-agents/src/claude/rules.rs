//! What the user has allowed for a thread, as the thread stores it and as Claude Code's settings take it.

use serde_json::{Value, json};

use crate::json::Lenient;

/// A directory is stored among the rules, behind this. No rule of Claude Code's has a space in its tool's name.
const DIRECTORY_PREFIX: &str = "the directory ";

/// Returns a rule as Claude Code's settings files write it.
pub(super) fn rule_text(rule: &Value) -> String {
    let tool = rule["toolName"].text();
    let Some(content) = rule["ruleContent"].as_str() else { return tool.into() };
    let escaped = content.replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)");
    format!("{tool}({escaped})")
}

pub(super) fn directory_text(directory: &str) -> String {
    format!("{DIRECTORY_PREFIX}{directory}")
}

/// Returns the `permissions` of a settings file that allows all of `stored`.
pub(super) fn permissions_json(stored: &[String]) -> Value {
    let mut rules = Vec::new();
    let mut directories = Vec::new();
    for text in stored {
        match text.strip_prefix(DIRECTORY_PREFIX) {
            Some(directory) => directories.push(directory),
            None => rules.push(text),
        }
    }
    json!({"allow": rules, "additionalDirectories": directories})
}
