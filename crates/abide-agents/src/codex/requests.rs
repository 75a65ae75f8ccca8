//! Approvals and questions. Their ids start again at 0 in each process, which the core allows for.

use std::path::Path;

use abide_core::agent::Observation;
use abide_core::model::{Answer, Author, Question, headline};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Codex, items};
use crate::consent::{Deed, Grant, denial, fingerprint};
use crate::json::Lenient;
use crate::{Files, Output, TITLE_CHARS, rpc};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Pending {
    /// With the results that allow and deny it.
    Approval {
        by: Author,
        grant: Grant,
        allow: Value,
        deny: Value,
    },
    Questions {
        ids: Vec<String>,
    },
}

impl Codex {
    pub(super) fn requested(
        &mut self,
        key: &str,
        method: &str,
        params: &Value,
        files: &dyn Files,
        out: &mut Output,
    ) {
        let (by, item) = (self.author(params), params["itemId"].owned());
        let deed = |title: String, detail: String, what: Value| Deed {
            title,
            detail,
            fingerprint: fingerprint(what),
            is_edit: false,
        };
        let decisions = (json!({"decision": "accept"}), json!({"decision": "decline"}));
        let (deed, (allow, deny)) = match method {
            "item/commandExecution/requestApproval" => {
                let command = items::command(params["command"].text());
                let elsewhere = params["cwd"]
                    .as_str()
                    .filter(|cwd| *cwd != self.consent.dir)
                    .map(|cwd| format!(" (in {cwd})"));
                let why =
                    params["reason"].as_str().map(|reason| format!(" ({})", headline(reason, TITLE_CHARS)));
                let title = format!(
                    "Run {}{}{}",
                    headline(&command, TITLE_CHARS),
                    elsewhere.unwrap_or_default(),
                    why.unwrap_or_default()
                );
                let what = json!([
                    command,
                    params["cwd"],
                    params["additionalPermissions"],
                    params["networkApprovalContext"]
                ]);
                (deed(title, command, what), decisions)
            }
            "item/fileChange/requestApproval" => {
                let Some(edit) = self.calls.get(params["itemId"].text()) else {
                    return rpc::refuse(key, method, params, out);
                };
                let dir = Path::new(&self.consent.dir);
                let is_edit = params["grantRoot"].is_null()
                    && edit.paths.iter().all(|path| self.own_rules.may_write(&dir.join(path), files))
                    && self.consent.covers(edit.paths.iter().map(String::as_str), files);
                let (title, patch) = (edit.call.title.clone(), edit.call.input.clone());
                (Deed { is_edit, ..deed(title, patch.clone(), json!([edit.paths, patch])) }, decisions)
            }
            "item/permissions/requestApproval" => {
                let (wanted, title) = (
                    &params["permissions"],
                    format!("Widen the sandbox for this turn. {}", params["reason"].text()),
                );
                (
                    deed(title, format!("{wanted:#}"), wanted.clone()),
                    (json!({"permissions": wanted}), json!({"permissions": {}})),
                )
            }
            "mcpServer/elicitation/request" if params["_meta"]["codex_approval_kind"] == "mcp_tool_call" => {
                let (title, input) = (params["message"].text(), &params["_meta"]["tool_params"]);
                let results = (json!({"action": "accept", "content": {}}), json!({"action": "decline"}));
                (
                    deed(title.into(), format!("{input:#}"), json!([params["serverName"], title, input])),
                    results,
                )
            }
            "item/tool/requestUserInput" => return self.question(key, by, params["questions"].list(), out),
            _ => return rpc::refuse(key, method, params, out),
        };
        match self.consent.ask(key, by.clone(), item, deed, out) {
            Some(grant) => drop(self.asks.insert(key.into(), Pending::Approval { by, grant, allow, deny })),
            None => rpc::reply(key, allow, out),
        }
    }

    fn question(&mut self, key: &str, by: Author, asked: &[Value], out: &mut Output) {
        let question = |asked: &Value| Question {
            text: asked["question"].text().into(),
            choices: asked["options"].list().iter().map(crate::consent::choice).collect(),
            multiple: false,
        };
        self.asks.insert(
            key.into(),
            Pending::Questions { ids: asked.iter().map(|asked| asked["id"].text().into()).collect() },
        );
        out.see(Observation::Asked(crate::consent::questions(
            key,
            by,
            None,
            asked.iter().map(question).collect(),
        )));
    }

    pub(super) fn answer(&mut self, key: &str, answer: &Answer, out: &mut Output) {
        let result = match (self.asks.remove(key), answer) {
            (Some(Pending::Approval { by, grant, allow, deny }), _) => {
                // A decision has no room for a reason, so that goes into the model's history.
                if let Answer::Deny { reason: Some(_) } = answer {
                    self.inject(
                        &by,
                        &format!("About the call that was just declined: {}", denial(answer)),
                        out,
                    );
                }
                if self.consent.take(grant, answer, out) { allow } else { deny }
            }
            (Some(Pending::Questions { ids }), Answer::Reply { texts }) => {
                let answers = texts.iter().map(|text| json!({"answers": [text]}));
                json!({"answers": Value::from_iter(ids.into_iter().zip(answers))})
            }
            (Some(Pending::Questions { .. }), _) => json!({"answers": {}}),
            (None, _) => return,
        };
        rpc::reply(key, result, out);
    }

    pub(super) fn resolved(&mut self, key: &str, out: &mut Output) {
        out.observations.extend(self.asks.remove(key).map(|_| Observation::AskWithdrawn { key: key.into() }));
    }
}
