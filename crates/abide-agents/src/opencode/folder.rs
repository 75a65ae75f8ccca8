//! What OpenCode loads from a folder. It never asks for trust itself.

use crate::folder::{FolderRules, Keys, Source};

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
        Source::json("opencode.json", Keys::AllBut(SETTINGS_THAT_RUN_NOTHING)),
        Source::json("opencode.jsonc", Keys::AllBut(SETTINGS_THAT_RUN_NOTHING)),
        Source::json(".opencode/opencode.json", Keys::AllBut(SETTINGS_THAT_RUN_NOTHING)),
        Source::json(".opencode/opencode.jsonc", Keys::AllBut(SETTINGS_THAT_RUN_NOTHING)),
        Source::code(".opencode/plugin"),
        Source::code(".opencode/plugins"),
        Source::code(".opencode/tool"),
        Source::code(".opencode/tools"),
    ],
    has_own_answer: |_| false,
    env_when_trusted: &[],
};
