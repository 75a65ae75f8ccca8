//! What Codex loads from a folder. Asked for a sandbox that can write, it trusts the folder by itself and
//! loads all of this.

use super::config::{Config, PROJECT_FILE};
use crate::folder::{FolderRules, Keys, Source};

const SETTINGS_THAT_RUN_NOTHING: &[&str] = &[
    "developer_instructions",
    "model",
    "model_reasoning_effort",
    "model_reasoning_summary",
    "model_verbosity",
    "personality",
    "project_doc_fallback_filenames",
    "project_doc_max_bytes",
];

pub(super) static RULES: FolderRules = FolderRules {
    sources: &[
        Source::toml(PROJECT_FILE, Keys::AllBut(SETTINGS_THAT_RUN_NOTHING)),
        Source::json(".codex/hooks.json", Keys::AllBut(&["$schema"])),
        Source::code(".codex/agents"),
        Source::code(".codex/hooks"),
        Source::code(".codex/rules"),
    ],
    has_own_answer: |surroundings| Config::read(surroundings).trust_level.is_some(),
    env_when_trusted: &[],
};
