//! What OpenCode loads from a folder. It never asks for trust itself.

use serde_json::Value;

use crate::folder::{FolderRules, Keys, SHELL_LINE, Source};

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

pub static FOLDER_RULES: FolderRules = FolderRules {
    sources: &[
        Source::json("opencode.json", Keys::Those(needs_trust)),
        Source::json("opencode.jsonc", Keys::Those(needs_trust)),
        Source::json(".opencode/opencode.json", Keys::Those(needs_trust)),
        Source::json(".opencode/opencode.jsonc", Keys::Those(needs_trust)),
        Source::prompts(".opencode/agent"),
        Source::prompts(".opencode/agents"),
        Source::prompts(".opencode/command"),
        Source::prompts(".opencode/commands"),
        Source::prompts(".opencode/mode"),
        Source::prompts(".opencode/modes"),
        Source::code(".opencode/plugin"),
        Source::code(".opencode/plugins"),
        Source::code(".opencode/tool"),
        Source::code(".opencode/tools"),
    ],
    has_own_answer: |_| false,
    env_when_trusted: &[],
};

/// Even a harmless kind of setting counts once it allows a tool unasked, or holds a line for the shell.
fn needs_trust(key: &str, value: &Value) -> bool {
    let json = value.to_string();
    // The older `tools` table allows a tool with `true`.
    let turns_tool_on = (key == "tools" || json.contains("\"tools\"")) && json.contains("true");
    let widens_rights = json.contains("\"allow\"") || turns_tool_on;
    !SETTINGS_THAT_RUN_NOTHING.contains(&key) || widens_rights || json.contains(SHELL_LINE)
}
