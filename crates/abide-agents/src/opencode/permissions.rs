//! Approvals and questions.
//!
//! OpenCode allows everything by default, and its last matching rule wins. abide's rules can only come
//! after the user's, and would overrule them. So it is made to ask about every edit and command, and
//! what the user's own rules say of those is answered here.

use abide_core::agent::Observation;
use abide_core::model::{Answer, Author, Question, headline};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::parts::call_key;
use super::{OpenCode, post};
use crate::consent::{Deed, Grant, choice, denial, fingerprint, questions};
use crate::json::Lenient;
use crate::{Output, TITLE_CHARS, diff, relative};

/// Patterns for `bash` and `edit` that are no key of the user's, so that nothing of theirs is merged away.
const OURS: [&str; 2] = ["bas?", "edi?"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Rule {
    permission: String,
    pattern: String,
    action: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pending {
    by: Author,
    /// `None` for a question.
    grant: Option<Grant>,
}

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

/// The main agent's rules between the factory's "allow everything" and ours. `None` if ours did not take.
pub(super) fn users_rules(agents: &[Value]) -> Option<Vec<Rule>> {
    let main = agents.iter().find(|agent| agent["name"] == "build").or(agents.first())?;
    let rules: Vec<Rule> = serde_json::from_value(main["permission"].clone()).ok()?;
    let ours = rules.iter().position(|rule| OURS.contains(&rule.permission.as_str()))?;
    let matters =
        |rule: &Rule| ["bash", "edit"].iter().any(|permission| matches(&rule.permission, permission));
    Some(rules.into_iter().take(ours).skip(1).filter(matters).collect())
}

/// `git *` also matches `git` alone.
fn matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
        || pattern.strip_suffix(" *").is_some_and(|bare| WildMatch::new(bare).matches(text))
}

impl OpenCode {
    /// What the user's own rules say of each pattern of a request that only abide's rule has caused.
    fn users_verdicts(&self, asked: &Value) -> Vec<&str> {
        let permission = asked["permission"].text();
        let rules = || {
            self.rules
                .iter()
                .rev()
                .filter(|rule| matches!(permission, "bash" | "edit") && matches(&rule.permission, permission))
        };
        let verdict = |text: &Value| {
            rules()
                .find(|rule| matches(&rule.pattern, text.text()))
                .map_or("ask", |rule| rule.action.as_str())
        };
        asked["patterns"].list().iter().map(verdict).collect()
    }

    pub(super) fn permission(&mut self, asked: &Value, by: Author, out: &mut Output) {
        let (key, permission, metadata) =
            (asked["id"].text(), asked["permission"].text(), &asked["metadata"]);
        let (verdicts, is_planning) = (self.users_verdicts(asked), self.consent.is("plan"));
        if verdicts.contains(&"deny") {
            return reply(key, Err("The user's own rules deny this.".into()), out);
        }
        if is_planning && permission == "edit" {
            return reply(key, Err("Nothing may be changed in plan mode.".into()), out);
        }
        if !verdicts.is_empty() && verdicts.iter().all(|verdict| *verdict == "allow") {
            return reply(key, Ok(()), out);
        }
        let (command, file) = (metadata["command"].text(), metadata["filepath"].text());
        let patterns = asked["patterns"].list().iter().map(Value::text).collect::<Vec<_>>().join("\n");
        let (title, detail) = match permission {
            "bash" if !command.is_empty() => {
                (format!("Run {}", headline(command, TITLE_CHARS)), command.into())
            }
            "edit" => (
                format!("Edit {}", relative(file, &self.consent.dir)),
                diff::hunks(metadata["diff"].text()).into(),
            ),
            _ => (
                format!("Allow {permission}: {}", headline(&patterns, TITLE_CHARS)),
                format!("{patterns}\n{metadata:#}"),
            ),
        };
        let call = asked["tool"].is_object().then(|| call_key(&asked["tool"]));
        // It may ask before it has announced the call.
        if let (Some(key), "bash") = (call.clone(), permission) {
            out.see(Observation::ToolBegan { key, by: by.clone(), call: self.describe("bash", metadata) });
        }
        let files = metadata["files"]
            .list()
            .iter()
            .flat_map(|file| [&file["filePath"], &file["movePath"]])
            .filter_map(Value::as_str);
        let is_edit = permission == "edit" && self.consent.covers(files.chain([file]));
        let deed = Deed {
            fingerprint: fingerprint(json!([permission, title, detail, metadata["workdir"]])),
            title,
            detail,
            is_edit,
        };
        match self.consent.ask(key, by.clone(), call, deed, out) {
            Some(grant) => drop(self.asks.insert(key.into(), Pending { by, grant: Some(grant) })),
            None => reply(key, Ok(()), out),
        }
    }

    pub(super) fn question(&mut self, asked: &Value, by: Author, out: &mut Output) {
        let question = |asked: &Value| Question {
            text: asked["question"].text().into(),
            choices: asked["options"].list().iter().map(choice).collect(),
            multiple: asked["multiple"].is_true(),
        };
        let (key, call) = (asked["id"].text(), asked["tool"].is_object().then(|| call_key(&asked["tool"])));
        self.asks.insert(key.into(), Pending { by: by.clone(), grant: None });
        out.see(Observation::Asked(questions(
            key,
            by,
            call,
            asked["questions"].list().iter().map(question).collect(),
        )));
    }

    pub(super) fn answer(&mut self, key: &str, answer: &Answer, out: &mut Output) {
        match (self.asks.remove(key).map(|pending| pending.grant), answer) {
            (Some(Some(grant)), _) => reply(
                key,
                self.consent.take(grant, answer, out).then_some(()).ok_or_else(|| denial(answer)),
                out,
            ),
            (Some(None), Answer::Reply { texts }) => {
                post(
                    "answer",
                    &format!("/question/{key}/reply"),
                    json!({"answers": texts.iter().map(|text| [text]).collect::<Vec<_>>()}),
                    out,
                );
            }
            (Some(None), _) => post("answer", &format!("/question/{key}/reject"), json!({}), out),
            (None, _) => {}
        }
    }

    pub(super) fn resolved(&mut self, key: &str, out: &mut Output) {
        out.observations.extend(self.asks.remove(key).map(|_| Observation::AskWithdrawn { key: key.into() }));
    }

    /// An aborted session's requests stay pending in OpenCode for ever.
    pub(super) fn drop_asks(&mut self, by: &Author, out: &mut Output) {
        let dropped = self.asks.extract_if(.., |_, pending| pending.by == *by);
        out.observations.extend(dropped.map(|(key, _)| Observation::AskWithdrawn { key }));
    }
}

/// A rejection with no message would end the turn.
fn reply(key: &str, verdict: Result<(), String>, out: &mut Output) {
    let body = verdict
        .map_or_else(|message| json!({"reply": "reject", "message": message}), |()| json!({"reply": "once"}));
    post("answer", &format!("/permission/{key}/reply"), body, out);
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
