//! Launching Codex.

use std::path::PathBuf;

use serde_json::json;

use super::config::{Config, account_variables, project_folders};
use super::permissions::{CONFIGURED, UserRules, default_mode};
use super::{Codex, folder};
use crate::adapter::Output;
use crate::capabilities::{Feature, Program, ProtocolFacts};
use crate::consent::Consent;
use crate::launch::{EndBy, Launch, Setup};

pub const PROGRAM: Program = Program {
    name: "codex",
    args: &[],
    package: "@openai/codex",
    tested: "0.177.4",
    folder_rules: &folder::RULES,
    account_variables,
};

pub const FACTS: ProtocolFacts = ProtocolFacts {
    own_modes: &[CONFIGURED],
    features: &[
        Feature::EnforcesModes,
        Feature::Steer,
        Feature::StopTurn,
        Feature::Effort,
        Feature::Questions,
        Feature::Subagents,
    ],
    set_for_children: &["CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
    sign_in_check: None,
};

pub fn launch(setup: &Setup) -> Launch<Box<Codex>> {
    let config = Config::read(&setup.surroundings);
    // abide has asked the user about whatever these hold. Left to itself, Codex would trust them for good.
    let trusted_folders = match config.trust_level {
        None => project_folders(&setup.surroundings).into_iter().map(PathBuf::from).collect(),
        Some(_) => Vec::new(),
    };
    let mut consent = Consent::new(setup.surroundings.dir, setup.settings);
    if consent.mode.is_none() {
        consent.mode = Some(default_mode(&config));
    }
    let mut codex = Codex {
        user_rules: UserRules::new(&config, &setup.surroundings),
        trusted_folders,
        accepted_provider: setup.provider.map(String::from),
        consent,
        input_prefix: format!("abide-{}-", setup.short_seed()),
        main_thread: setup.session.map(String::from),
        tools: setup.tools.map(Vec::from),
        model: setup.settings.model.clone(),
        effort: setup.settings.effort.clone(),
        ..Codex::default()
    };

    let client = json!({"name": "abide", "title": "abide", "version": env!("CARGO_PKG_VERSION")});
    // The experimental part of the API has plan mode, and the ending of commands.
    // Without the second capability, Codex denies a command that an administrator's rule leaves to a person.
    let capabilities = json!({"experimentalApi": true, "requiredHumanApproval": true});
    let params = json!({"clientInfo": client, "capabilities": capabilities});
    let mut handshake = Output::default();
    codex.send_handshake_step("initialize", params, &mut handshake);
    Launch { args: vec!["app-server".into()], ..Launch::new(Box::new(codex), handshake, EndBy::Sigterm) }
}
