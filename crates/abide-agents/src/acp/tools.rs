//! Tool calls, each of which comes as a series of partial updates, and the requests to allow them.

use abide_core::agent::{Observation, ToolCall, ToolResult};
use abide_core::model::{Action, Answer, Author, ToolState, headline};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Acp;
use crate::consent::{Deed, Grant, denial, fingerprint};
use crate::json::Lenient;
use crate::{Files, Output, TITLE_CHARS, diff, relative, rpc};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pending {
    title: String,
    grant: Grant,
    allow: Value,
    deny: Value,
    /// Whether it may ask to leave plan mode. Not every agent gives that the kind `switch_mode`.
    #[serde(default)]
    may_leave_plan: bool,
}

fn action(call: &Value) -> Action {
    match call["kind"].text() {
        "execute" => Action::Run,
        "read" => Action::Read,
        "edit" => Action::Edit,
        "search" => Action::Search,
        "fetch" => Action::Fetch,
        _ => Action::Other,
    }
}

fn command(call: &Value) -> &str {
    call["rawInput"]["command"].as_str().unwrap_or(call["title"].text())
}

fn text(call: &Value) -> String {
    call["content"]
        .list()
        .iter()
        .filter_map(|part| part["content"]["text"].as_str())
        .collect::<Vec<_>>()
        .join("\n")
}

impl Acp {
    fn diff(&self, call: &Value) -> Option<String> {
        let diffs = call["content"].list().iter().filter(|part| part["type"] == "diff");
        let diffs = diffs.map(|part| {
            diff::of_file(
                part["oldText"].text(),
                part["newText"].text(),
                relative(part["path"].text(), &self.consent.dir),
            )
        });
        diffs.reduce(|all, next| format!("{all}\n{next}"))
    }

    /// Returns all that is now known of the call. One that is pending may not have its input yet, and gets
    /// its row when it runs or is asked about.
    pub(super) fn tool_call(&mut self, update: &Value, out: &mut Output) -> Value {
        let key = update["toolCallId"].text().to_owned();
        let mut call = self.calls.remove(&key).unwrap_or_else(|| json!({}));
        let fields = update.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        fields.for_each(|(name, value)| call[name] = value.clone());
        self.end_text(out);
        if !matches!(call["status"].text(), "pending") {
            begin(&key, &call, out);
        }
        let result = match (call["status"].text(), self.diff(&call)) {
            ("completed", Some(diff)) => diff::result(diff),
            ("completed", None) if self.is_cancelled => {
                ToolResult { state: ToolState::Interrupted, output: text(&call), diff: None }
            }
            ("completed", None) => {
                ToolResult { state: ToolState::Completed, output: text(&call), diff: None }
            }
            ("failed", _) => ToolResult { state: ToolState::Failed, output: text(&call), diff: None },
            _ => return self.calls.entry(key).or_insert(call).clone(),
        };
        out.see(Observation::ToolEnded { key, result });
        call
    }

    pub(super) fn ask(&mut self, key: &str, params: &Value, files: &dyn Files, out: &mut Output) {
        let (call, call_key) =
            (self.tool_call(&params["toolCall"], out), params["toolCall"]["toolCallId"].text());
        begin(call_key, &call, out);
        let (mut input, title) = (call["rawInput"].clone(), call["title"].text());
        input.as_object_mut().map(|fields| fields.remove("description"));
        let (title, detail) = match (action(&call), self.diff(&call)) {
            (Action::Run, _) => {
                (format!("Run {}", headline(command(&call), TITLE_CHARS)), command(&call).into())
            }
            (_, Some(diff)) => (headline(title, TITLE_CHARS), diff),
            (_, None) => (
                headline(title, TITLE_CHARS),
                if input.is_null() { text(&call) } else { format!("{input:#}") },
            ),
        };
        let paths = [&call["locations"], &call["content"]]
            .into_iter()
            .flat_map(Value::list)
            .filter_map(|part| part["path"].as_str());
        // Some agents name a command's directory only in this text, in brackets ahead of the model's description.
        let place = text(&call).split_inclusive(']').next().map(String::from);
        let deed = Deed {
            fingerprint: fingerprint(json!([title, detail, input, place])),
            is_edit: action(&call) == Action::Edit && self.consent.covers(paths, files),
            title: title.clone(),
            detail,
        };
        // "Always" is abide's to remember, so an option that is good for once comes first.
        let outcome = |kinds: &[&str]| {
            let option = kinds
                .iter()
                .find_map(|kind| params["options"].list().iter().find(|option| option["kind"] == *kind));
            option.map_or_else(
                cancelled,
                |option| json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}),
            )
        };
        let (allow, deny) = (outcome(&["allow_once", "allow_always"]), outcome(&["reject_once"]));
        let may_leave_plan = matches!(call["kind"].text(), "switch_mode" | "other");
        match self.consent.ask(key, Author::Agent, Some(call_key.into()), deed, out) {
            Some(grant) => {
                drop(self.asks.insert(key.into(), Pending { title, grant, allow, deny, may_leave_plan }))
            }
            None => rpc::reply(key, allow, out),
        }
    }

    pub(super) fn answer(&mut self, key: &str, answer: &Answer, out: &mut Output) {
        let Some(Pending { title, grant, allow, deny, may_leave_plan }) = self.asks.remove(key) else {
            return;
        };
        if let Answer::Deny { reason: Some(_) } = answer {
            self.reasons.push(format!("About your earlier request, \"{title}\": {}", denial(answer)));
        }
        let is_allowed = self.consent.take(grant, answer, out);
        self.may_leave_plan |= is_allowed && may_leave_plan;
        rpc::reply(key, if is_allowed { allow } else { deny }, out);
    }

    pub(super) fn cancel_asks(&mut self, out: &mut Output) {
        std::mem::take(&mut self.asks).keys().for_each(|key| rpc::reply(key, cancelled(), out));
    }
}

fn cancelled() -> Value {
    json!({"outcome": {"outcome": "cancelled"}})
}

/// The core passes over a call that it has already.
fn begin(key: &str, call: &Value, out: &mut Output) {
    let action = action(call);
    let (title, input) = match (action, &call["rawInput"]) {
        (Action::Run, _) => (command(call), command(call).into()),
        (_, Value::Null) => (call["title"].text(), String::new()),
        (_, input) => (call["title"].text(), input.to_string()),
    };
    let call = ToolCall {
        name: call["kind"].as_str().unwrap_or("other").into(),
        action,
        title: headline(title, TITLE_CHARS),
        input,
    };
    out.see(Observation::ToolBegan { key: key.into(), by: Author::Agent, call });
}
