//! OpenCode allows everything by default, and its last matching rule wins. abide's rules can only come
//! after the user's, and would overrule them. So OpenCode is made to ask about every edit and command, and
//! what the rules before abide's say of those is worked out here.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wildmatch::WildMatch;

use crate::json::Lenient;

/// The permissions that OpenCode is made to ask about.
const ASKED_PERMISSIONS: [&str; 2] = ["bash", "edit"];
/// Patterns for those permissions that are no key of the user's, so that nothing of theirs is merged away.
const OUR_KEYS: [&str; 2] = ["bas?", "edi?"];
/// The agent that has no rules of its own, so that all of its rules are the user's.
const MAIN_AGENT: &str = "build";
pub(super) const PLAN_AGENT: &str = "plan";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Rule {
    permission: String,
    pattern: String,
    action: String,
}

impl Rule {
    fn is_ours(&self) -> bool {
        OUR_KEYS.contains(&self.permission.as_str())
    }

    fn is_about_asked_permission(&self) -> bool {
        ASKED_PERMISSIONS.iter().any(|permission| pattern_matches(&self.permission, permission))
    }
}

/// For each of OpenCode's agents, the rules between the built-in "allow everything" and ours.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Rules(BTreeMap<String, Vec<Rule>>);

/// Returns the value for `OPENCODE_PERMISSION`, with our rules after any that the user has set there. Their
/// order matters, so the value is not parsed.
pub(super) fn permission_variable(users_value: Option<&str>) -> String {
    let mut rules = Vec::new();
    if let Some(users_rules) = users_value.and_then(inside_braces)
        && !users_rules.is_empty()
    {
        rules.push(users_rules.to_owned());
    }
    for key in OUR_KEYS {
        rules.push(format!(r#""{key}":"ask""#));
    }
    format!("{{{}}}", rules.join(","))
}

fn inside_braces(json: &str) -> Option<&str> {
    let inside = json.trim().strip_prefix('{')?.strip_suffix('}')?;
    Some(inside.trim())
}

/// `git *` also matches `git` alone.
fn pattern_matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
        || pattern.strip_suffix(" *").is_some_and(|bare| WildMatch::new(bare).matches(text))
}

/// Returns an agent's rules that ours would overrule, or `None` if it does not have ours.
fn rules_before_ours(agent: &Value) -> Option<Vec<Rule>> {
    let all_rules = Vec::<Rule>::deserialize(&agent["permission"]).ok()?;
    let first_of_ours = all_rules.iter().position(Rule::is_ours)?;
    // The first rule is the built-in one that allows everything.
    Some(all_rules.into_iter().take(first_of_ours).skip(1).filter(Rule::is_about_asked_permission).collect())
}

/// Returns the names of the agents whose own rules allow an edit or a command. Those come after ours, and win.
pub(super) fn self_allowing_agents(agents: &[Value]) -> Vec<String> {
    let mut names = Vec::new();
    for agent in agents {
        let all_rules = Vec::<Rule>::deserialize(&agent["permission"]).unwrap_or_default();
        let mut own_rules = all_rules.iter().rev().take_while(|rule| !rule.is_ours());
        if own_rules.any(|rule| rule.is_about_asked_permission() && rule.action == "allow") {
            names.push(agent["name"].text().into());
        }
    }
    names
}

/// Returns the agents that a user can talk to. OpenCode lists its default first.
fn primary_agents(agents: &[Value]) -> Vec<&str> {
    let is_primary = |agent: &&Value| agent["mode"] != "subagent" && !agent["hidden"].is_true();
    agents.iter().filter(is_primary).map(|agent| agent["name"].text()).collect()
}

/// Returns the agent that is to work in place of the default one, if that only plans.
pub(super) fn working_agent(agents: &[Value]) -> Option<&str> {
    match primary_agents(agents).as_slice() {
        [PLAN_AGENT, others @ ..] if others.contains(&MAIN_AGENT) => Some(MAIN_AGENT),
        [PLAN_AGENT, next, ..] => Some(next),
        _ => None,
    }
}

impl Rules {
    /// Returns `None` if no agent has taken our rules.
    pub fn from_agents(agents: &[Value]) -> Option<Self> {
        let mut by_agent: BTreeMap<String, Vec<Rule>> = BTreeMap::new();
        for agent in agents {
            if let Some(rules) = rules_before_ours(agent) {
                by_agent.insert(agent["name"].text().into(), rules);
            }
        }
        // The user may have disabled the main agent. One that they have defined has the same rules before ours.
        let default_agent = working_agent(agents).or(primary_agents(agents).first().copied());
        if let Some(rules) = default_agent.and_then(|name| by_agent.get(name)).cloned() {
            by_agent.entry(MAIN_AGENT.into()).or_insert(rules);
        }
        if by_agent.is_empty() { None } else { Some(Self(by_agent)) }
    }

    /// Returns an agent's rules about one permission, the last one first.
    fn last_first(&self, agent: &str, permission: &str) -> impl Iterator<Item = &Rule> {
        let rules = match self.0.get(agent) {
            Some(rules) if ASKED_PERMISSIONS.contains(&permission) => rules.as_slice(),
            _ => &[],
        };
        rules.iter().rev().filter(move |rule| pattern_matches(&rule.permission, permission))
    }

    /// Returns what the deciding rule says about a command or a path, if any rule matches it.
    fn action_for(&self, agent: &str, permission: &str, text: &str) -> Option<&str> {
        let rule = self.last_first(agent, permission).find(|rule| pattern_matches(&rule.pattern, text))?;
        Some(&rule.action)
    }

    /// A subagent's own rules can deny, as a read-only one's do.
    pub fn deny(&self, agent: Option<&str>, request: &Value) -> bool {
        let agent = agent.unwrap_or(MAIN_AGENT);
        let permission = request["permission"].text();
        let is_denied = |text: &Value| self.action_for(agent, permission, text.text()) == Some("deny");
        request["patterns"].list().iter().any(is_denied)
    }

    /// Only the user's own rules can allow.
    pub fn allow(&self, request: &Value) -> bool {
        let permission = request["permission"].text();
        let is_allowed = |text: &Value| self.action_for(MAIN_AGENT, permission, text.text()) == Some("allow");
        let patterns = request["patterns"].list();
        !patterns.is_empty() && patterns.iter().all(is_allowed)
    }

    /// Whether the user has taken the shell away, which our rule would give back.
    pub fn deny_all_commands(&self) -> bool {
        let last_rule = self.last_first(MAIN_AGENT, "bash").next();
        last_rule.is_some_and(|rule| rule.pattern == "*" && rule.action == "deny")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_rules_follow_the_users_in_their_own_order() {
        assert_eq!(permission_variable(None), r#"{"bas?":"ask","edi?":"ask"}"#);
        assert_eq!(
            permission_variable(Some(r#" {"z": "deny", "a": "allow"} "#)),
            r#"{"z": "deny", "a": "allow","bas?":"ask","edi?":"ask"}"#
        );
    }
}
