//! What Claude Code loads from a folder. Its terminal asks for trust first, and stream-json does not.

use std::path::Path;

use abide_core::model::headline;
use serde_json::Value;

use super::modes::{DEFAULT, PLAN};
use super::wake_ups::DURABLE_FILE;
use crate::folder::{Finding, FolderRules, Keys, PromptRules, Source};
use crate::json::Lenient;
use crate::surroundings::Surroundings;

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

const PROMPTS: PromptRules =
    PromptRules { plugin_files: &["plugin.json", "hooks.json", ".mcp.json", ".lsp.json"] };

pub(super) static RULES: FolderRules = FolderRules {
    sources: &[
        Source::json(".claude/settings.json", Keys::Matching(needs_trust)),
        Source::json(".claude/settings.local.json", Keys::Matching(needs_trust)),
        Source::json(".mcp.json", Keys::AllBut(&["$schema"])).also_above_repository(),
        Source::custom(DURABLE_FILE, scheduled_jobs),
        Source::code(".claude/hooks"),
        Source::prompts(".claude/agents", PROMPTS),
        Source::prompts(".claude/commands", PROMPTS),
        Source::prompts(".claude/skills", PROMPTS),
    ],
    has_own_answer,
    env_when_trusted: &[],
};

/// Claude Code ignores the `allow` rules of a folder that it does not trust, but it does start in that
/// folder's mode.
fn needs_trust(key: &str, value: &Value) -> bool {
    let widens_mode = key == "permissions" && !matches!(value["defaultMode"].text(), "" | DEFAULT | PLAN);
    widens_mode || SETTINGS_THAT_RUN_CODE.contains(&key)
}

/// Any Claude Code in the folder gives these prompts to its model when they are due.
fn scheduled_jobs(saved: &Value) -> Vec<Finding> {
    let mut findings = Vec::new();
    for job in saved["tasks"].list() {
        let definition = format!("{} {}", job["cron"].text(), job["prompt"].text());
        let summary = format!("a scheduled prompt: {}", headline(&definition, 200));
        let made_by_session = job["createdBySessionId"].string();
        findings.push(Finding { made_by_session, ..Finding::new(summary, definition) });
    }
    findings
}

/// Only a yes counts, since Claude Code loads the code whatever its settings say.
fn has_own_answer(surroundings: &Surroundings) -> bool {
    let state_dir = surroundings.variable("CLAUDE_CONFIG_DIR").map_or(surroundings.home(), Path::new);
    let state_file = Path::new(surroundings.dir).join(state_dir).join(".claude.json");
    let state = surroundings.read_json(&state_file);
    let is_trusted =
        |folder: &Path| state["projects"][&*folder.to_string_lossy()]["hasTrustDialogAccepted"].is_true();
    surroundings.folders().into_iter().chain(surroundings.main_checkout).any(is_trusted)
}
