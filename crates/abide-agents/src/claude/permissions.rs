//! Approvals, questions and plans, which Claude Code all asks for as permission to use a tool.

use abide_core::agent::{Asking, Observation};
use abide_core::model::{Action, Answer, Author, Offer, Question, RequestKind, Scope};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Claude;
use crate::Output;
use crate::consent::{choice, denial, fingerprint};
use crate::diff::between as diff;
use crate::json::Lenient;

/// What is needed to answer a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pending {
    /// The input of a question, which goes back with the answers.
    questions: Option<Value>,
    /// The rules that Claude Code suggests for allowing more of the same.
    rules: Vec<Value>,
    /// Whether it suggests allowing all edits, as it does where it has no rule.
    accept_edits: bool,
}

impl Pending {
    fn offers(&self) -> Vec<Offer> {
        let covers = self.rules.iter().map(rule_text).collect::<Vec<_>>().join(", ");
        match (self.rules.is_empty(), self.accept_edits) {
            (false, _) => {
                [Scope::Thread, Scope::Project].map(|scope| Offer { scope, covers: covers.clone() }).into()
            }
            (true, true) => vec![Offer { scope: Scope::Thread, covers: "all file edits".into() }],
            (true, false) => Vec::new(),
        }
    }

    fn updates(&self, scope: Scope) -> Vec<Value> {
        let add_rules = |to: &str| json!({"type": "addRules", "rules": self.rules, "behavior": "allow", "destination": to});
        match scope {
            Scope::Thread if !self.rules.is_empty() => vec![add_rules("session")],
            Scope::Project if !self.rules.is_empty() => vec![add_rules("localSettings")],
            Scope::Thread if self.accept_edits => {
                vec![json!({"type": "setMode", "mode": "acceptEdits", "destination": "session"})]
            }
            _ => Vec::new(),
        }
    }
}

impl Claude {
    pub(super) fn ask(&mut self, key: &str, request: &Value, out: &mut Output) {
        let (tool, input) = (request["tool_name"].text(), &request["input"]);
        // In plan mode it asks even so. A child has the same mode, and changes nothing either.
        if self.has_tools && tool.starts_with(super::tools::OURS) && self.mode.as_deref() == Some("plan") {
            return respond(key, json!({"behavior": "allow"}), out);
        }
        let call = super::tools::describe(&self.dir, tool, input);
        let (kind, title, detail) = match tool {
            "AskUserQuestion" => {
                (RequestKind::Question, input["questions"][0]["question"].text().into(), String::new())
            }
            "ExitPlanMode" => {
                (RequestKind::Plan, "Go ahead with this plan".into(), input["plan"].text().into())
            }
            "Edit" => (RequestKind::Approval, call.title, edit_diff(input)),
            "Write" => {
                (RequestKind::Approval, call.title, diff("", input["content"].text(), "@@ the whole file @@"))
            }
            _ if call.action == Action::Run => {
                let unconfined =
                    if input["dangerouslyDisableSandbox"].is_true() { "outside the sandbox: " } else { "" };
                (RequestKind::Approval, format!("Run {unconfined}{}", call.title), call.input)
            }
            _ => (RequestKind::Approval, call.title, format!("{input:#}")),
        };
        let suggestions = request["permission_suggestions"].list();
        let allowing = suggestions.iter().filter(|s| s["type"] == "addRules" && s["behavior"] == "allow");
        let pending = Pending {
            questions: (kind == RequestKind::Question).then(|| input.clone()),
            rules: allowing.flat_map(|suggestion| suggestion["rules"].list()).cloned().collect(),
            accept_edits: kind == RequestKind::Plan
                || call.action == Action::Edit && suggestions.iter().any(|s| s["mode"] == "acceptEdits"),
        };
        let waiting = self.calls.get_mut(request["tool_use_id"].text());
        let by = request["agent_id"]
            .owned()
            .map(Author::Subagent)
            .or(waiting.as_ref().map(|call| call.by.clone()));
        waiting.into_iter().for_each(|call| call.shown = true);
        out.see(Observation::Asked(Asking {
            key: key.into(),
            by: by.unwrap_or_default(),
            call: request["tool_use_id"].owned(),
            fingerprint: self.fingerprint(tool, input, call.action),
            kind,
            title,
            detail,
            questions: pending
                .questions
                .iter()
                .flat_map(|input| input["questions"].list())
                .map(question)
                .collect(),
            offers: pending.offers(),
        }));
        self.asks.insert(key.into(), pending);
    }

    /// A request does not say where its command would run. Once the shell may have moved, the directory
    /// is unknown, and the fingerprint matches nothing that another process asks.
    fn fingerprint(&self, tool: &str, input: &Value, action: Action) -> String {
        let mut input = input.clone();
        input.as_object_mut().map(|fields| fields.remove("description"));
        let place = if action == Action::Run && self.shell_moved { &self.seed } else { &self.dir };
        fingerprint(json!([tool, input, place]))
    }

    pub(super) fn cancel_ask(&mut self, key: &str, out: &mut Output) {
        self.asks.remove(key);
        out.see(Observation::AskWithdrawn { key: key.into() });
    }

    /// An allowed call's input is not sent back: our copy may have secrets masked in it.
    pub(super) fn answer(&mut self, key: &str, answer: Answer, out: &mut Output) {
        let Some(pending) = self.asks.remove(key) else { return };
        let response = match answer {
            Answer::Allow { scope } => {
                if scope == Scope::Thread {
                    out.observations
                        .extend(pending.rules.iter().map(|rule| Observation::RuleAdded(rule_text(rule))));
                }
                json!({"behavior": "allow", "updatedPermissions": pending.updates(scope)})
            }
            Answer::Deny { .. } => json!({"behavior": "deny", "message": denial(&answer)}),
            Answer::Reply { texts } => {
                let asked = pending.questions.as_ref().map_or(&Value::Null, |input| &input["questions"]);
                let answers = asked.list().iter().map(|question| question["question"].text()).zip(texts);
                json!({"behavior": "allow", "updatedInput": {"questions": asked, "answers": Value::from_iter(answers)}})
            }
        };
        respond(key, response, out);
    }
}

fn respond(key: &str, response: Value, out: &mut Output) {
    let response = json!({"subtype": "success", "request_id": key, "response": response});
    out.print(json!({"type": "control_response", "response": response}));
}

/// A rule as its settings files write it.
fn rule_text(rule: &Value) -> String {
    let escape = |content: &str| content.replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)");
    let content = rule["ruleContent"].as_str().map(|content| format!("({})", escape(content)));
    format!("{}{}", rule["toolName"].text(), content.unwrap_or_default())
}

fn question(asked: &Value) -> Question {
    Question {
        text: asked["question"].text().into(),
        choices: asked["options"].list().iter().map(choice).collect(),
        multiple: asked["multiSelect"].is_true(),
    }
}

fn edit_diff(input: &Value) -> String {
    let header = if input["replace_all"].is_true() { "@@ everywhere in the file @@" } else { "@@" };
    diff(input["old_string"].text(), input["new_string"].text(), header)
}
