//! The files in a folder from which an agent would load code, and what each of them would run.

use serde_json::Value;

use crate::Surroundings;
use crate::json::parse_settings;

/// What one kind of agent loads from the folder that it works in.
#[derive(Debug)]
pub struct FolderRules {
    pub sources: &'static [Source],
    /// Whether the agent's own settings already say if it trusts this folder. It then keeps to that.
    pub has_own_answer: fn(&Surroundings) -> bool,
    /// The variables that it needs before it loads the code of a folder that the user has trusted in abide.
    pub env_when_trusted: &'static [(&'static str, &'static str)],
}

/// A file, or a directory of files, by its path from a folder.
#[derive(Debug)]
pub struct Source {
    pub path: &'static str,
    /// Whether the agent also looks for it above the top of the repository.
    pub is_read_above_repository: bool,
    format: Format,
}

#[derive(Debug)]
enum Format {
    Json(Keys),
    Toml(Keys),
    /// Every file counts.
    Code,
    /// Markdown files, which can hold hooks, servers, permissions and shell lines, and the manifests of plugins.
    Prompts,
    /// A JSON file whose findings this function gives.
    Own(fn(&Value) -> Vec<Finding>),
}

/// Which settings at the top of a file can make the agent run something, or talk to another server.
#[derive(Debug)]
pub(crate) enum Keys {
    AllBut(&'static [&'static str]),
    /// For settings that count only with some values.
    Those(fn(key: &str, value: &Value) -> bool),
}

/// One thing in a file that the user has to trust.
#[derive(Debug, PartialEq)]
pub struct Finding {
    /// What it is and what it runs. It is empty where the file's name says it all.
    pub summary: String,
    /// All that defines it, from which its digest is made.
    pub definition: Vec<u8>,
    /// The session that made it, if it says. What a thread's own agent made needs no trust.
    pub made_by_session: Option<String>,
}

impl Finding {
    pub(crate) fn new(summary: impl Into<String>, definition: impl Into<Vec<u8>>) -> Self {
        Self { summary: summary.into(), definition: definition.into(), made_by_session: None }
    }
}

impl Source {
    pub(crate) const fn json(path: &'static str, keys: Keys) -> Self {
        Self { path, is_read_above_repository: false, format: Format::Json(keys) }
    }

    pub(crate) const fn toml(path: &'static str, keys: Keys) -> Self {
        Self { path, is_read_above_repository: false, format: Format::Toml(keys) }
    }

    pub(crate) const fn code(path: &'static str) -> Self {
        Self { path, is_read_above_repository: false, format: Format::Code }
    }

    pub(crate) const fn prompts(path: &'static str) -> Self {
        Self { path, is_read_above_repository: false, format: Format::Prompts }
    }

    pub(crate) const fn with_own_format(path: &'static str, find: fn(&Value) -> Vec<Finding>) -> Self {
        Self { path, is_read_above_repository: false, format: Format::Own(find) }
    }

    pub(crate) const fn also_above_repository(self) -> Self {
        Self { is_read_above_repository: true, ..self }
    }

    /// Whether a file of this name needs reading. Skills come with data, which can be large.
    pub fn includes(&self, file_name: &str) -> bool {
        let name = file_name.to_lowercase();
        match self.format {
            Format::Prompts => name.ends_with(".md") || PLUGIN_FILES.contains(&file_name),
            // Hooks often keep a log beside themselves, which would be asked about after every run.
            Format::Code => ![".gitkeep", ".jsonl", ".log", ".txt"].iter().any(|end| name.ends_with(end)),
            _ => true,
        }
    }

    pub fn findings(&self, file_name: &str, content: &[u8]) -> Vec<Finding> {
        let text = String::from_utf8_lossy(content);
        let whole_file = |summary: &str| vec![Finding::new(summary, content)];
        let (settings, keys) = match &self.format {
            Format::Code => return whole_file(""),
            Format::Prompts if PLUGIN_FILES.contains(&file_name) => return whole_file("a part of a plugin"),
            Format::Prompts if text.contains(SHELL_LINE) => return whole_file("runs a command"),
            Format::Prompts => return Vec::from_iter(in_front_matter(&text)),
            Format::Own(find) => return find(&parse_settings(&text).unwrap_or_default()),
            Format::Json(keys) => (parse_settings(&text).filter(|_| !has_open_placeholder(&text)), keys),
            Format::Toml(keys) => (toml::from_str(&text).ok(), keys),
        };
        match settings {
            Some(settings) => in_settings(&settings, keys),
            // The agent's parser may accept what ours does not.
            None => whole_file("settings that abide cannot read"),
        }
    }
}

/// In a slash command or a skill, what follows this is run before the model sees the prompt.
pub(crate) const SHELL_LINE: &str = "!`";
const PLUGIN_FILES: [&str; 4] = ["plugin.json", "hooks.json", ".mcp.json", ".lsp.json"];

/// OpenCode replaces `{env:…}` and `{file:…}` before it parses. One that reaches over a quote or the end
/// of a line would give it other settings than we see.
fn has_open_placeholder(text: &str) -> bool {
    let starts = text.match_indices("{env:").chain(text.match_indices("{file:"));
    let mut ends = starts.map(|(at, _)| text[at..].chars().take(4096).find(|c| "}\"\\\n".contains(*c)));
    ends.any(|end| end != Some('}'))
}

fn in_front_matter(text: &str) -> Option<Finding> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let rest = text.trim_start().strip_prefix("---")?;
    let front_matter = rest.split_once("\n---").map_or(rest, |(front_matter, _)| front_matter);
    let is_key = |word: &&str| {
        let mut following = front_matter.split(*word).skip(1);
        following.any(|rest| rest.trim_start_matches(['"', '\'', ' ']).starts_with(':'))
    };
    let keys: Vec<&str> = ["allowed-tools", "hooks", "mcpServers", "permission", "permissionMode"]
        .into_iter()
        .filter(is_key)
        .collect();
    if keys.is_empty() {
        return None;
    }
    Some(Finding::new(keys.join(" and "), front_matter))
}

/// Each hook, server or variable is a finding of its own, so that a later request names only what changed.
fn in_settings(settings: &Value, keys: &Keys) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (key, value) in settings.as_object().into_iter().flatten() {
        let counts = match keys {
            Keys::AllBut(listed) => !listed.contains(&key.as_str()),
            Keys::Those(counts) => counts(key, value),
        };
        if !counts {
            continue;
        }
        let Some(entries) = value.as_object() else {
            findings.extend(finding(key, value, true));
            continue;
        };
        for (name, entry) in entries {
            findings.extend(finding(&format!("{key}.{name}"), entry, SHOWN_FIELDS.contains(&name.as_str())));
        }
    }
    findings
}

/// The fields that say what runs, and where a conversation goes. Others, such as `env`, may hold secrets.
const SHOWN_FIELDS: [&str; 5] = ["command", "args", "url", "baseURL", "npm"];

fn finding(name: &str, value: &Value, is_shown: bool) -> Option<Finding> {
    let is_turned_off = value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty);
    if is_turned_off {
        return None;
    }
    let mut words = Vec::new();
    collect_shown_words(value, is_shown, &mut words);
    let summary = if words.is_empty() { name.into() } else { format!("{name}: {}", words.join(" ")) };
    let mut value = value.clone();
    value.sort_all_objects();
    Some(Finding::new(summary, format!("{name}={value}")))
}

fn collect_shown_words(value: &Value, is_shown: bool, words: &mut Vec<String>) {
    match value {
        Value::String(text) if is_shown => words.push(text.clone()),
        Value::Array(values) => values.iter().for_each(|value| collect_shown_words(value, is_shown, words)),
        Value::Object(fields) => {
            for name in SHOWN_FIELDS {
                match fields.get(name) {
                    Some(Value::String(url)) if matches!(name, "url" | "baseURL") => {
                        words.push(server_of(url))
                    }
                    Some(value) => collect_shown_words(value, true, words),
                    None => {}
                }
            }
            let others = fields.iter().filter(|(name, _)| !SHOWN_FIELDS.contains(&name.as_str()));
            others.for_each(|(_, value)| collect_shown_words(value, false, words));
        }
        _ => {}
    }
}

/// A URL can hold a key in its path, in its query and before its host.
fn server_of(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summaries(source: &Source, name: &str, text: &str) -> Vec<String> {
        source.findings(name, text.as_bytes()).into_iter().map(|finding| finding.summary).collect()
    }

    const SETTINGS: Source = Source::json("settings.json", Keys::AllBut(&["model"]));

    #[test]
    fn a_summary_says_what_runs_and_holds_no_secret() {
        let text = r#"{"model": "big", "lsp": false, "env": {"KEY": "secret"}, "mcp": {
            "db": {"args": ["-y", "db"], "command": "npx", "env": {"KEY": "secret"}},
            "web": {"url": "https://me:secret@example.test/secret?key=secret", "headers": {"Key": "secret"}}}}"#;
        assert_eq!(summaries(&SETTINGS, "", text), ["env.KEY", "mcp.db: npx -y db", "mcp.web: example.test"]);
    }

    #[test]
    fn a_file_that_is_saved_another_way_holds_the_same_code() {
        let clean = r#"{"hooks": {"Start": {"type": "command", "command": "make"}}}"#;
        let saved = "\u{feff}{\r\n// Ours.\r\n\"hooks\": {\"Start\": {\"command\": \"make\", \"type\": \"command\",}}}";
        assert_eq!(SETTINGS.findings("", clean.as_bytes()), SETTINGS.findings("", saved.as_bytes()));
        assert_eq!(summaries(&SETTINGS, "", " \n"), [""; 0]);
    }

    #[test]
    fn a_file_that_the_agent_might_read_differently_counts_whole() {
        for text in ["{\"hooks\": ", "{\"model\": \"{env:\\\"}\"}"] {
            assert_eq!(summaries(&SETTINGS, "", text), ["settings that abide cannot read"], "{text}");
        }
        assert_eq!(summaries(&SETTINGS, "", r#"{"model": "{env:MODEL}"}"#), [""; 0]);
    }

    #[test]
    fn a_prompt_counts_only_with_code_in_its_front_matter() {
        let prompts = Source::prompts("skills");
        assert_eq!(summaries(&prompts, "a.md", "---\r\nhooks:\r\n  Stop: x\r\n---\r\nText"), ["hooks"]);
        assert_eq!(summaries(&prompts, "a.md", "---\ndescription: React hooks\n---\nhooks: none"), [""; 0]);
    }
}
