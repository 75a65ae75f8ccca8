//! The rules that can only be given to OpenCode once it has said which agents and rules it has.
//!
//! An agent's own rules come after abide's, so one that allows would have a call run unasked in any mode. And when
//! abide denies a request for a rule, OpenCode rejects the session's other requests with it. So the rules are
//! repeated after all the others, with `ask` in place of `allow`. OpenCode then denies by itself what they deny,
//! and asks about the rest.
//!
//! Only its variables come late enough in its configuration, so the bridge has to start it again.

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::rules::{ASKED_PERMISSIONS, Rule, Rules, self_allowing_agents};
use crate::json::Lenient;

pub(super) const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
pub(super) const PERMISSION_VARIABLE: &str = "OPENCODE_PERMISSION";

/// Takes OpenCode's replies to `/agent` and `/config`, and a way to read the variables that it was started with.
/// Returns those to start it with in their place, which for most users are none.
pub fn opencode_overrides(
    agents: &Value,
    config: &Value,
    variable: impl Fn(&str) -> Option<String>,
) -> Vec<(&'static str, String)> {
    let Some(rules) = Rules::from_agents(agents.list()) else { return Vec::new() };
    let parse = |name: &str| CstRootNode::parse(&variable(name)?, &Default::default()).ok();
    let mut overrides = Vec::new();

    let general = rules.general();
    if general.iter().any(Rule::denies)
        && let Some(document) = parse(PERMISSION_VARIABLE)
        && let Some(permissions) = document.object_value()
    {
        repeat_rules(&general, &permissions);
        overrides.push((PERMISSION_VARIABLE, document.to_string()));
    }

    let self_allowing = self_allowing_agents(agents.list());
    if !self_allowing.is_empty()
        && let Some(document) = parse(CONFIG_VARIABLE)
    {
        for agent in &self_allowing {
            // The adapter finds out about an agent that this misses.
            if let Some(permissions) = permissions_of_agent(&document, config, agent) {
                repeat_rules(rules.of_agent(agent), &permissions);
            }
        }
        overrides.push((CONFIG_VARIABLE, document.to_string()));
    }
    overrides
}

/// Finds or makes the place for an agent's rules in `document`, which may have some of the user's already.
fn permissions_of_agent(document: &CstRootNode, config: &Value, name: &str) -> Option<CstObject> {
    // An agent may have another name than its key.
    let renamed = config["agent"].fields().find(|(_, agent)| agent["name"] == name);
    let key = renamed.map_or(name, |(key, _)| key);
    // OpenCode merges the older table, `mode`, over the newer.
    let table = if config["mode"][key].is_object() { "mode" } else { "agent" };
    let agents = document.object_value()?.object_value_or_create(table)?;
    agents.object_value_or_create(key)?.object_value_or_create("permission")
}

/// The order of an object's keys is that of its rules, which is why the text is edited and not written anew.
fn repeat_rules(rules: &[Rule], permissions: &CstObject) {
    for asked in &ASKED_PERMISSIONS {
        let mut actions = vec![("*".to_owned(), CstInputValue::from("ask"))];
        for rule in rules.iter().filter(|rule| rule.is_about(asked)) {
            // A key that came twice would keep the place of the first.
            actions.retain(|(pattern, _)| *pattern != rule.pattern);
            actions.push((rule.pattern.clone(), rule.action_without_allowing().into()));
        }
        permissions.append(asked.our_key, CstInputValue::Object(actions));
    }
}
