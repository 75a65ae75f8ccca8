//! Approvals, questions and plans, which Claude Code all asks for as permission to use a tool.

use std::path::Path;

use abide_core::agent::{Asking, Observation, ToolCall};
use abide_core::model::{Action, Answer, Author, Offer, Question, RequestKind, Scope};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Claude;
use super::modes::{ACCEPT_EDITS, PLAN};
use super::tools::{ABIDE_TOOL_PREFIX, describe_call};
use crate::adapter::{Files, Output};
use crate::consent::{denial_text, fingerprint};
use crate::json::{Lenient, without_field};
use crate::titles::relative;
use crate::{diff, questions};

/// What is needed to answer a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct PendingRequest {
    /// The input of a question, which goes back with the answers.
    #[serde(rename = "questions")]
    question_input: Option<Value>,
    /// The rules that Claude Code suggests for allowing more of the same.
    rules: Vec<Value>,
    /// Whether Claude Code suggests allowing all edits, as it does where it has no rule.
    accept_edits: bool,
}

impl PendingRequest {
    fn new(request: &Value, kind: RequestKind, action: Action) -> Self {
        let suggestions = request["permission_suggestions"].list();
        let mut rules = Vec::new();
        for suggestion in suggestions {
            if suggestion["type"] == "addRules" && suggestion["behavior"] == "allow" {
                rules.extend_from_slice(suggestion["rules"].list());
            }
        }
        let suggests_edits = suggestions.iter().any(|suggestion| suggestion["mode"] == ACCEPT_EDITS);
        Self {
            question_input: if kind == RequestKind::Question { Some(request["input"].clone()) } else { None },
            rules,
            accept_edits: kind == RequestKind::Plan || (action == Action::Edit && suggests_edits),
        }
    }

    /// The questions as Claude Code gave them.
    fn raw_questions(&self) -> &Value {
        self.question_input.as_ref().map_or(&Value::Null, |input| &input["questions"])
    }

    fn questions(&self) -> Vec<Question> {
        let parse = |asked: &Value| questions::parse(asked, asked["multiSelect"].is_true());
        self.raw_questions().list().iter().map(parse).collect()
    }

    fn offers(&self) -> Vec<Offer> {
        if !self.rules.is_empty() {
            let rules: Vec<String> = self.rules.iter().map(rule_text).collect();
            let offer = |scope| Offer { scope, covers: rules.join(", ") };
            vec![offer(Scope::Thread), offer(Scope::Project)]
        } else if self.accept_edits {
            vec![Offer { scope: Scope::Thread, covers: "all file edits".into() }]
        } else {
            Vec::new()
        }
    }

    /// Returns the changes to Claude Code's permissions that an approval with this scope makes.
    fn permission_updates(&self, scope: Scope) -> Vec<Value> {
        let add_rules = |destination: &str| json!({"type": "addRules", "rules": self.rules, "behavior": "allow", "destination": destination});
        match scope {
            Scope::Thread if !self.rules.is_empty() => vec![add_rules("session")],
            Scope::Project if !self.rules.is_empty() => vec![add_rules("localSettings")],
            Scope::Thread if self.accept_edits => {
                vec![json!({"type": "setMode", "mode": ACCEPT_EDITS, "destination": "session"})]
            }
            _ => Vec::new(),
        }
    }
}

/// What the user is shown of a request.
struct Wording {
    kind: RequestKind,
    title: String,
    detail: String,
}

impl Claude {
    pub(super) fn handle_permission_request(
        &mut self,
        key: &str,
        request: &Value,
        files: &dyn Files,
        out: &mut Output,
    ) {
        let tool = request["tool_name"].text();
        let input = &request["input"];
        // In plan mode Claude Code asks about abide's tools although a rule allows them. A child thread
        // has the same mode, and changes nothing either.
        if self.has_tools && tool.starts_with(ABIDE_TOOL_PREFIX) && self.is_in_permission_mode(PLAN) {
            return respond(key, json!({"behavior": "allow"}), out);
        }
        let call = describe_call(&self.dir, tool, input);
        let action = call.action;
        let Wording { kind, title, detail } = self.word_request(call, input, files);
        let pending = PendingRequest::new(request, kind, action);

        let mut by = Author::Agent;
        if let Some(waiting_call) = self.calls.get_mut(request["tool_use_id"].text()) {
            waiting_call.is_shown_elsewhere = true;
            by = waiting_call.by.clone();
        }
        if let Some(subagent) = request["agent_id"].string() {
            by = Author::Subagent(subagent);
        }
        out.observe(Observation::Asked(Asking {
            key: key.into(),
            by,
            call: request["tool_use_id"].string(),
            fingerprint: self.fingerprint(tool, input, action),
            kind,
            title,
            detail,
            questions: pending.questions(),
            offers: pending.offers(),
        }));
        self.requests.insert(key.into(), pending);
    }

    fn word_request(&self, call: ToolCall, input: &Value, files: &dyn Files) -> Wording {
        let approval = |title, detail| Wording { kind: RequestKind::Approval, title, detail };
        match call.name.as_str() {
            "AskUserQuestion" => Wording {
                kind: RequestKind::Question,
                title: input["questions"][0]["question"].text().into(),
                detail: String::new(),
            },
            "ExitPlanMode" => Wording {
                kind: RequestKind::Plan,
                title: "Go ahead with this plan".into(),
                detail: input["plan"].text().into(),
            },
            "Edit" => approval(call.title, edit_diff(input)),
            "Write" => approval(call.title, self.write_diff(input, files)),
            _ if call.action == Action::Run && input["dangerouslyDisableSandbox"].is_true() => {
                approval(format!("Run outside the sandbox: {}", call.title), call.input)
            }
            _ if call.action == Action::Run => approval(format!("Run {}", call.title), call.input),
            _ => approval(call.title, format!("{input:#}")),
        }
    }

    /// The request holds only the new text, so what it would replace is read from the disk.
    fn write_diff(&self, input: &Value, files: &dyn Files) -> String {
        let path = input["file_path"].text();
        let new_text = input["content"].text();
        match files.read_text(&Path::new(&self.dir).join(path)) {
            Some(old_text) => diff::of_file(&old_text, new_text, relative(path, &self.dir)),
            None => diff::of_whole_file(new_text),
        }
    }

    /// A request does not say where its command would run. Once the shell may have moved, the directory
    /// is unknown, and the fingerprint matches nothing that another process asks.
    fn fingerprint(&self, tool: &str, input: &Value, action: Action) -> String {
        let place = if action == Action::Run && self.shell_moved { &self.seed } else { &self.dir };
        fingerprint(json!([tool, without_field(input, "description"), place]))
    }

    pub(super) fn withdraw_request(&mut self, key: &str, out: &mut Output) {
        self.requests.remove(key);
        out.observe(Observation::AskWithdrawn { key: key.into() });
    }

    /// An allowed call's input is not sent back: our copy may have secrets masked in it.
    pub(super) fn answer(&mut self, key: &str, answer: Answer, out: &mut Output) {
        let Some(pending) = self.requests.remove(key) else { return };
        let response = match answer {
            Answer::Allow { scope } => {
                if scope == Scope::Thread {
                    for rule in &pending.rules {
                        out.observe(Observation::RuleAdded(rule_text(rule)));
                    }
                }
                json!({"behavior": "allow", "updatedPermissions": pending.permission_updates(scope)})
            }
            Answer::Deny { .. } => json!({"behavior": "deny", "message": denial_text(&answer)}),
            Answer::Reply { texts } => {
                let questions = pending.raw_questions();
                let question_texts = questions.list().iter().map(|question| question["question"].text());
                let answers = Value::from_iter(question_texts.zip(texts));
                json!({"behavior": "allow", "updatedInput": {"questions": questions, "answers": answers}})
            }
        };
        respond(key, response, out);
    }
}

fn respond(key: &str, response: Value, out: &mut Output) {
    let response = json!({"subtype": "success", "request_id": key, "response": response});
    out.send(json!({"type": "control_response", "response": response}));
}

/// Returns a rule as Claude Code's settings files write it.
fn rule_text(rule: &Value) -> String {
    let tool = rule["toolName"].text();
    let Some(content) = rule["ruleContent"].as_str() else { return tool.into() };
    let escaped = content.replace('\\', "\\\\").replace('(', "\\(").replace(')', "\\)");
    format!("{tool}({escaped})")
}

fn edit_diff(input: &Value) -> String {
    let header = if input["replace_all"].is_true() { "@@ everywhere in the file @@" } else { "@@" };
    diff::between(input["old_string"].text(), input["new_string"].text(), header)
}
