//! OpenCode allows everything by default, and its last matching rule wins. abide's rules can only come
//! after the user's, and would overrule them. So it is made to ask about every edit and command, and
//! what the rules before abide's say of those is worked out here.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wildmatch::WildMatch;

use crate::json::Lenient;

/// Patterns for `bash` and `edit` that are no key of the user's, so that nothing of theirs is merged away.
const OURS: [&str; 2] = ["bas?", "edi?"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Rule {
    permission: String,
    pattern: String,
    action: String,
}

/// For each of its agents, the rules between the factory's "allow everything" and ours.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Rules(BTreeMap<String, Vec<Rule>>);

/// The agent that has no rules of its own, so that all of its are the user's.
const MAIN: &str = "build";

/// `OPENCODE_PERMISSION`, with our rules after any of the user's. Their order matters, so it is not parsed.
pub(super) fn asking(users: Option<&String>) -> String {
    let users = users
        .and_then(|json| json.trim().strip_prefix('{')?.strip_suffix('}'))
        .map(str::trim)
        .filter(|rules| !rules.is_empty());
    let rules: Vec<_> =
        users.map(String::from).into_iter().chain(OURS.map(|key| format!(r#""{key}":"ask""#))).collect();
    format!("{{{}}}", rules.join(","))
}

/// `git *` also matches `git` alone.
fn matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
        || pattern.strip_suffix(" *").is_some_and(|bare| WildMatch::new(bare).matches(text))
}

impl Rules {
    /// `None` if ours did not take.
    pub fn of(agents: &[Value]) -> Option<Self> {
        let matters =
            |rule: &Rule| ["bash", "edit"].iter().any(|permission| matches(&rule.permission, permission));
        let of_agent = |agent: &Value| {
            let rules: Vec<Rule> = serde_json::from_value(agent["permission"].clone()).ok()?;
            let ours = rules.iter().position(|rule| OURS.contains(&rule.permission.as_str()))?;
            Some((
                agent["name"].text().into(),
                rules.into_iter().take(ours).skip(1).filter(matters).collect(),
            ))
        };
        Some(Self(agents.iter().filter_map(of_agent).collect())).filter(|rules| !rules.0.is_empty())
    }

    fn last_first(&self, agent: &str, permission: &str) -> impl Iterator<Item = &Rule> {
        let rules = self.0.get(agent).filter(|_| matches!(permission, "bash" | "edit")).into_iter().flatten();
        rules.rev().filter(move |rule| matches(&rule.permission, permission))
    }

    fn say(&self, agent: &str, action: &str, permission: &str, text: &Value) -> bool {
        self.last_first(agent, permission)
            .find(|rule| matches(&rule.pattern, text.text()))
            .is_some_and(|rule| rule.action == action)
    }

    /// A subagent's own rules can deny, as a read-only one's do.
    pub fn deny(&self, agent: Option<&str>, asked: &Value) -> bool {
        asked["patterns"]
            .list()
            .iter()
            .any(|text| self.say(agent.unwrap_or(MAIN), "deny", asked["permission"].text(), text))
    }

    /// Only the user's can allow.
    pub fn allow(&self, asked: &Value) -> bool {
        let patterns = asked["patterns"].list();
        !patterns.is_empty()
            && patterns.iter().all(|text| self.say(MAIN, "allow", asked["permission"].text(), text))
    }

    /// Whether the user has taken the shell away, which our rule would give back.
    pub fn deny_all_commands(&self) -> bool {
        self.last_first(MAIN, "bash").next().is_some_and(|rule| rule.pattern == "*" && rule.action == "deny")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_rules_follow_the_users_in_their_own_order() {
        assert_eq!(asking(None), r#"{"bas?":"ask","edi?":"ask"}"#);
        assert_eq!(
            asking(Some(&r#" {"z": "deny", "a": "allow"} "#.into())),
            r#"{"z": "deny", "a": "allow","bas?":"ask","edi?":"ask"}"#
        );
    }
}
