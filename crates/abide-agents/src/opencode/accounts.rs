//! The variables that choose OpenCode's account.

use serde_json::Value;

use super::settings;
use crate::accounts::{AccountVariables, is_of_known_provider, variables_of_provider};
use crate::json::Lenient;
use crate::surroundings::Surroundings;

pub(super) fn variables(surroundings: &Surroundings) -> AccountVariables {
    let mut configured = Vec::new();
    for settings in settings::read_all(surroundings) {
        for (name, provider) in settings["provider"].fields() {
            configured.extend(variables_of_provider(name));
            configured.extend(provider["env"].list().iter().filter_map(Value::string));
            configured.extend(placeholders_in(&provider.to_string()));
        }
        if let Some((provider, _)) = settings["model"].text().split_once('/') {
            configured.extend(variables_of_provider(provider));
        }
    }
    let is_built_in = |variable: &str| {
        is_of_known_provider(variable)
            || variable == "OPENCODE_API_KEY"
            || variable.starts_with("OPENCODE_CONFIG")
    };
    AccountVariables { is_built_in, configured }
}

/// Returns each `NAME` that the text has as `{env:NAME}`.
fn placeholders_in(text: &str) -> Vec<String> {
    let after_openings = text.split("{env:").skip(1);
    after_openings.filter_map(|rest| rest.split_once('}')).map(|(name, _)| name.into()).collect()
}
