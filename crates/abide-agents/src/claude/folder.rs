//! What Claude Code loads from a folder. Its terminal asks for trust first, and stream-json does not.

use std::path::Path;

use crate::Surroundings;
use crate::folder::{FolderRules, Keys, Source};
use crate::json::Lenient;

/// `env` is among them, since a variable can load a library or name another endpoint.
const SETTINGS_THAT_RUN_CODE: &[&str] = &[
    "additionalMarketplaces",
    "apiKeyHelper",
    "appendPlugins",
    "awsAuthRefresh",
    "awsCredentialExport",
    "customHeadersHelper",
    "enabledPlugins",
    "env",
    "extraKnownMarketplaces",
    "gcpAuthRefresh",
    "hooks",
    "otelHeadersHelper",
    "policyHelper",
    "prependPlugins",
    "processWrapper",
    "proxyAuthHelper",
];

pub static FOLDER_RULES: FolderRules = FolderRules {
    sources: &[
        Source::json(".claude/settings.json", Keys::Only(SETTINGS_THAT_RUN_CODE)),
        Source::json(".claude/settings.local.json", Keys::Only(SETTINGS_THAT_RUN_CODE)),
        Source::json(".mcp.json", Keys::AllBut(&["$schema"])).also_above_repository(),
        Source::code(".claude/hooks"),
        Source::prompts(".claude/agents"),
        Source::prompts(".claude/commands"),
        Source::prompts(".claude/skills"),
    ],
    has_own_answer,
    env_when_trusted: &[],
};

/// Only a yes counts, since Claude Code loads the code whatever its settings say.
fn has_own_answer(surroundings: &Surroundings) -> bool {
    let state_dir = surroundings.variable("CLAUDE_CONFIG_DIR").map_or(surroundings.home(), Path::new);
    let state = surroundings.read_json(&Path::new(surroundings.dir).join(state_dir).join(".claude.json"));
    let is_trusted =
        |folder: &Path| state["projects"][&*folder.to_string_lossy()]["hasTrustDialogAccepted"].is_true();
    surroundings.folders().into_iter().chain(surroundings.main_checkout).any(is_trusted)
}
