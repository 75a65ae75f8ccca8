//! What in a file of settings needs the user's trust.

use serde_json::Value;

use super::Finding;
use crate::json::Lenient;

/// The fields that say what runs, and where a conversation goes. Others, such as `env`, may hold secrets.
const SHOWN_FIELDS: [&str; 5] = ["command", "args", "url", "baseURL", "npm"];

/// Which settings at the top of a file can make the agent run something, or talk to another server.
#[derive(Debug)]
pub enum Keys {
    AllBut(&'static [&'static str]),
    /// This is for settings that count only with some values.
    Matching(fn(key: &str, value: &Value) -> bool),
}

/// Each hook, server or variable is a finding of its own, so that a later request names only what changed.
pub(super) fn findings(settings: &Value, keys: &Keys) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (key, value) in settings.fields() {
        let needs_trust = match keys {
            Keys::AllBut(harmless) => !harmless.contains(&key.as_str()),
            Keys::Matching(needs_trust) => needs_trust(key, value),
        };
        if !needs_trust {
            continue;
        }
        let Some(entries) = value.as_object() else {
            findings.extend(finding(key, value, true));
            continue;
        };
        for (name, entry) in entries {
            let is_shown = SHOWN_FIELDS.contains(&name.as_str());
            findings.extend(finding(&format!("{key}.{name}"), entry, is_shown));
        }
    }
    findings
}

/// `is_shown` says whether the summary may quote `value` itself, if that is a string or a list of them.
fn finding(name: &str, value: &Value, is_shown: bool) -> Option<Finding> {
    let is_turned_off = value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty);
    if is_turned_off {
        return None;
    }
    let mut words = Vec::new();
    collect_shown_words(value, is_shown, &mut words);
    let summary = if words.is_empty() { name.into() } else { format!("{name}: {}", words.join(" ")) };
    Some(Finding::new(summary, format!("{name}={value}")))
}

fn collect_shown_words(value: &Value, is_shown: bool, words: &mut Vec<String>) {
    match value {
        Value::String(text) if is_shown => words.push(text.clone()),
        Value::Array(elements) => {
            for element in elements {
                collect_shown_words(element, is_shown, words);
            }
        }
        Value::Object(fields) => {
            for name in SHOWN_FIELDS {
                match fields.get(name) {
                    Some(Value::String(url)) if matches!(name, "url" | "baseURL") => {
                        words.push(server_of(url));
                    }
                    Some(field) => collect_shown_words(field, true, words),
                    None => {}
                }
            }
            for (name, field) in fields {
                if !SHOWN_FIELDS.contains(&name.as_str()) {
                    collect_shown_words(field, false, words);
                }
            }
        }
        _ => {}
    }
}

/// A URL can hold a key in its path, in its query and before its host.
fn server_of(url: &str) -> String {
    let after_scheme = url.split_once("://").map_or(url, |(_scheme, rest)| rest);
    let authority = after_scheme.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default().into()
}
