//! What Claude Code loads from a folder. Its terminal asks for trust first, and stream-json does not.

use std::path::Path;

use serde_json::Value;

use super::wake_ups::DURABLE_FILE;
use crate::Surroundings;
use crate::folder::{Finding, FolderRules, Keys, Source};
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
        Source::json(".claude/settings.json", Keys::Those(needs_trust)),
        Source::json(".claude/settings.local.json", Keys::Those(needs_trust)),
        Source::json(".mcp.json", Keys::AllBut(&["$schema"])).also_above_repository(),
        Source::with_own_format(DURABLE_FILE, scheduled_jobs),
        Source::code(".claude/hooks"),
        Source::prompts(".claude/agents"),
        Source::prompts(".claude/commands"),
        Source::prompts(".claude/skills"),
    ],
    has_own_answer,
    env_when_trusted: &[],
};

/// It ignores the `allow` rules of a folder that it does not trust, but it does start in that folder's mode.
fn needs_trust(key: &str, value: &Value) -> bool {
    let widens_mode = key == "permissions" && !matches!(value["defaultMode"].text(), "" | "default" | "plan");
    widens_mode || SETTINGS_THAT_RUN_CODE.contains(&key)
}

/// Any Claude Code in the folder gives these prompts to its model when they are due.
fn scheduled_jobs(saved: &Value) -> Vec<Finding> {
    let finding = |job: &Value| {
        let definition = format!("{} {}", job["cron"].text(), job["prompt"].text());
        let summary = format!("a scheduled prompt: {}", abide_core::model::headline(&definition, 200));
        Finding { made_by_session: job["createdBySessionId"].owned(), ..Finding::new(summary, definition) }
    };
    saved["tasks"].list().iter().map(finding).collect()
}

/// Only a yes counts, since Claude Code loads the code whatever its settings say.
fn has_own_answer(surroundings: &Surroundings) -> bool {
    let state_dir = surroundings.variable("CLAUDE_CONFIG_DIR").map_or(surroundings.home(), Path::new);
    let state = surroundings.read_json(&Path::new(surroundings.dir).join(state_dir).join(".claude.json"));
    let is_trusted =
        |folder: &Path| state["projects"][&*folder.to_string_lossy()]["hasTrustDialogAccepted"].is_true();
    surroundings.folders().into_iter().chain(surroundings.main_checkout).any(is_trusted)
}
