//! Launching OpenCode.

use abide_core::model::Mode;
use serde_json::json;

use super::bridge::post;
use super::overrides::{CONFIG_VARIABLE, PERMISSION_VARIABLE};
use super::session::begin_handshake;
use super::{OpenCode, accounts, folder, rules};
use crate::adapter::Output;
use crate::capabilities::{Feature, Program, ProtocolFacts};
use crate::consent::Consent;
use crate::delegation::{SERVER, TIMEOUT_MS};
use crate::deputy::DeputyLink;
use crate::launch::{EndBy, Launch, Setup};

pub const PROGRAM: Program = Program {
    name: "opencode",
    args: &[],
    package: "opencode-ai",
    tested: "1.19.5",
    folder_rules: &folder::RULES,
    account_variables: accounts::variables,
};

pub const FACTS: ProtocolFacts = ProtocolFacts {
    own_modes: &[],
    features: &[
        Feature::EnforcesModes,
        Feature::Steer,
        Feature::Effort,
        Feature::Questions,
        Feature::Subagents,
        Feature::Cost,
    ],
    set_for_children: &["OPENCODE_PID", "OPENCODE_SERVER_PASSWORD", "OPENCODE_SERVER_USERNAME"],
    sign_in_check: None,
};

pub fn launch(setup: &Setup) -> Launch<Box<OpenCode>> {
    let surroundings = &setup.surroundings;
    let mut consent = Consent::new(surroundings.dir, setup.settings);
    if consent.mode.is_none() {
        consent.mode = Some(Mode::Ask);
    }
    let opencode = OpenCode {
        consent,
        input_prefix: format!("msg_abide{}_", setup.short_seed()),
        main_session: setup.session.map(String::from),
        model: setup.settings.model.clone(),
        effort: setup.settings.effort.clone(),
        deputy: DeputyLink::present(),
        ..OpenCode::default()
    };
    let env = vec![
        ("OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS".into(), "1".into()),
        ("OPENCODE_ENABLE_QUESTION_TOOL".into(), "1".into()),
        (CONFIG_VARIABLE.into(), config_variable(surroundings.variable(CONFIG_VARIABLE))),
        (PERMISSION_VARIABLE.into(), rules::permission_variable(surroundings.variable(PERMISSION_VARIABLE))),
    ];
    let mut handshake = Output::default();
    if let Some(command) = setup.tools {
        let config = json!({"type": "local", "command": command, "timeout": TIMEOUT_MS});
        post("tools", "/mcp", json!({"name": SERVER, "config": config}), &mut handshake);
    }
    begin_handshake(&mut handshake);
    Launch {
        bridge: Some("opencode-bridge".into()),
        // Unlike `serve`, this aborts cleanly when its stdin closes. It serves the same API.
        args: vec!["acp".into()],
        env,
        files: Vec::new(),
        end_by: EndBy::ClosingStdin,
        record: Box::new(opencode),
        handshake,
    }
}

/// Adds a setting without which denying two calls that were made together would end the turn. What the user
/// has set comes later, and wins.
fn config_variable(users_value: Option<&str>) -> String {
    let users_config = match users_value.map(str::trim) {
        None | Some("") => "{}",
        Some(config) => config,
    };
    let ours = r#"{"experimental":{"continue_loop_on_deny":true},"#;
    match users_config.strip_prefix('{') {
        Some(rest) => format!("{ours}{rest}"),
        None => users_config.into(),
    }
}
