//! What OpenCode loads from a folder. It never asks for trust itself.

use serde_json::Value;

use crate::folder::{FolderRules, Keys, PromptRules, SHELL_LINE, Source};
use crate::json::parse_settings;

/// The file that holds a project's settings and rules. Its name may also end in `.jsonc`.
pub const SETTINGS_FILE: &str = "opencode.json";

/// The end of a placeholder is looked for this far from its start.
const MAX_PLACEHOLDER_CHARS: usize = 4096;
const PROMPTS: PromptRules = PromptRules { plugin_files: &[] };

const SETTINGS_THAT_RUN_NOTHING: &[&str] = &[
    "$schema",
    "agent",
    "autoupdate",
    "command",
    "compaction",
    "default_agent",
    "disabled_providers",
    "enabled_providers",
    "instructions",
    "keybinds",
    "mode",
    "model",
    "permission",
    "small_model",
    "snapshot",
    "theme",
    "tools",
    "tui",
    "username",
    "watcher",
];

pub(super) static RULES: FolderRules = FolderRules {
    sources: &[
        settings_file(SETTINGS_FILE),
        settings_file("opencode.jsonc"),
        settings_file(".opencode/opencode.json"),
        settings_file(".opencode/opencode.jsonc"),
        Source::prompts(".opencode/agent", PROMPTS),
        Source::prompts(".opencode/agents", PROMPTS),
        Source::prompts(".opencode/command", PROMPTS),
        Source::prompts(".opencode/commands", PROMPTS),
        Source::prompts(".opencode/mode", PROMPTS),
        Source::prompts(".opencode/modes", PROMPTS),
        Source::code(".opencode/plugin"),
        Source::code(".opencode/plugins"),
        Source::code(".opencode/tool"),
        Source::code(".opencode/tools"),
    ],
    has_own_answer: |_| false,
    env_when_trusted: &[],
};

const fn settings_file(path: &'static str) -> Source {
    Source::settings(path, parse, Keys::Matching(needs_trust))
}

/// OpenCode replaces `{env:…}` and `{file:…}` before it parses. A placeholder that reaches over a quote or
/// the end of a line would give it other settings than we see.
fn parse(text: &str) -> Option<Value> {
    for (start, _) in text.match_indices("{env:").chain(text.match_indices("{file:")) {
        let mut following = text[start..].chars().take(MAX_PLACEHOLDER_CHARS);
        let end = following.find(|c| matches!(c, '}' | '"' | '\\' | '\n'));
        if end != Some('}') {
            return None;
        }
    }
    parse_settings(text)
}

/// Even a harmless kind of setting counts once it allows a tool unasked, or holds a line for the shell.
fn needs_trust(key: &str, value: &Value) -> bool {
    let json = value.to_string();
    // The older `tools` table allows a tool with `true`.
    let turns_tool_on = (key == "tools" || json.contains("\"tools\"")) && json.contains("true");
    let widens_rights = json.contains("\"allow\"") || turns_tool_on;
    !SETTINGS_THAT_RUN_NOTHING.contains(&key) || widens_rights || json.contains(SHELL_LINE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_opencode_might_read_differently_counts_whole() {
        let source = settings_file(SETTINGS_FILE);
        assert_eq!(source.summaries("", r#"{"model": "{env:\"}"}"#), ["settings that abide cannot read"]);
        assert_eq!(source.summaries("", r#"{"model": "{env:MODEL}"}"#), [""; 0]);
    }
}
