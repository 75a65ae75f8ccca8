//! Opening a session in OpenCode's own terminal.

use abide_core::model::Mode;
use serde_json::{Map, Value};
use wildmatch::WildMatch;

use super::settings;
use crate::history::Terminal;
use crate::json::{Lenient, parse_settings};
use crate::surroundings::Surroundings;

const PERMISSION_VARIABLE: &str = "OPENCODE_PERMISSION";
/// The permissions to ask about, each with a pattern for it that is no key of the user's.
const ASKED_PERMISSIONS: [(&str, &str); 2] = [("bash", "bas?"), ("edit", "edi?")];

/// Left to itself OpenCode allows everything, so in any mode but `full` it is made to ask.
pub(super) fn terminal(surroundings: &Surroundings, session: &str, mode: Option<&Mode>) -> Terminal {
    let mut terminal = Terminal { args: vec!["--session".into(), session.into()], env: Vec::new() };
    let is_planning = mode == Some(&Mode::Plan);
    if is_planning {
        terminal.args.extend(["--agent".into(), "plan".into()]);
    }
    if mode != Some(&Mode::Full) {
        terminal.env.push((PERMISSION_VARIABLE.into(), asking_rules(surroundings, is_planning).to_string()));
    }
    terminal
}

/// These rules come after the user's, and overrule them. So whatever the user denies is denied again.
fn asking_rules(surroundings: &Surroundings, is_planning: bool) -> Value {
    let from_variable =
        surroundings.variable(PERMISSION_VARIABLE).and_then(parse_settings).unwrap_or_default();
    let mut users_tables = vec![from_variable.clone()];
    users_tables
        .extend(settings::read_all(surroundings).iter().map(|settings| settings["permission"].clone()));

    let mut rules = from_variable.as_object().cloned().unwrap_or_default();
    for (permission, our_key) in ASKED_PERMISSIONS {
        let action = if is_planning && permission == "edit" { "deny" } else { "ask" };
        let mut patterns = Map::from_iter([("*".to_owned(), action.into())]);
        for table in &users_tables {
            patterns.extend(
                denied_patterns(table, permission).into_iter().map(|pattern| (pattern, "deny".into())),
            );
        }
        rules.insert(our_key.into(), patterns.into());
    }
    rules.into()
}

/// A table is one action for everything, or has for each permission one action or an action for each pattern.
fn denied_patterns(table: &Value, permission: &str) -> Vec<String> {
    let mut denied = Vec::new();
    let rules_about_it = table.fields().filter(|(key, _)| WildMatch::new(key).matches(permission));
    for rule in rules_about_it.map(|(_, rule)| rule).chain(table.is_string().then_some(table)) {
        if rule == "deny" {
            denied.push("*".into());
        }
        denied.extend(
            rule.fields().filter(|(_, action)| *action == "deny").map(|(pattern, _)| pattern.clone()),
        );
    }
    denied
}
