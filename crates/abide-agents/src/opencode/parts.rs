//! The parts of messages: text, reasoning and tool calls.

use abide_core::agent::{Observation, ToolCall, ToolResult};
use abide_core::model::{Action, Author, Context, TextKind, ToolState, Usage, headline};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::OpenCode;
use crate::json::Lenient;
use crate::{Output, TITLE_CHARS, delegation, diff, relative};

/// A text that is streaming.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Part {
    by: Author,
    kind: TextKind,
}

/// A model's ids for its calls need not be unique.
pub(super) fn call_key(call: &Value) -> String {
    format!("{}/{}", call["messageID"].text(), call["callID"].text())
}

impl OpenCode {
    pub(super) fn delta(&mut self, delta: &Value, by: Author, out: &mut Output) {
        let key = delta["partID"].text();
        if let Some(Part { kind, .. }) = self.parts.get(key).filter(|_| delta["field"] == "text") {
            out.see(Observation::Text {
                key: key.into(),
                by,
                kind: *kind,
                text: delta["delta"].text().into(),
            });
        }
    }

    pub(super) fn part(&mut self, part: &Value, by: Author, out: &mut Output) {
        let is_models =
            self.speaking.get(part["sessionID"].text()).is_some_and(|message| part["messageID"] == **message);
        if by == Author::Agent {
            self.part_stored(part["messageID"].text(), out);
            self.end_retrying(out);
        }
        match part["type"].text() {
            "text" if part["synthetic"].is_true() && by == Author::Agent => {
                self.report_stored(part["text"].text())
            }
            "text" if is_models => self.text(part, by, TextKind::Message, out),
            "reasoning" if is_models => self.text(part, by, TextKind::Reasoning, out),
            "tool" if is_models => self.tool(part, by, out),
            "step-finish" => self.used(part, &by, out),
            _ => {}
        }
    }

    fn text(&mut self, part: &Value, by: Author, kind: TextKind, out: &mut Output) {
        let key = part["id"].text().to_owned();
        if part["time"]["end"].is_null() {
            self.parts.insert(key, Part { by, kind });
        } else if self.parts.remove(&key).is_some() {
            if kind == TextKind::Message {
                self.child_said(&by, part["text"].text());
            }
            out.see(Observation::TextEnded { key, by, kind, whole: part["text"].owned() });
        }
    }

    /// A session has gone idle. Whatever it says of that work afterwards is the tidying up of an abort.
    pub(super) fn leave_session(&mut self, by: &Author, out: &mut Output) {
        self.speaking.remove(by.subagent().or(self.root.as_deref()).unwrap_or_default());
        self.parts.retain(|_, part| part.by != *by);
        self.drop_asks(by, out);
    }

    pub(super) fn describe(&self, name: &str, input: &Value) -> ToolCall {
        let path = relative(input["filePath"].text(), &self.consent.dir);
        let (action, title) = match name {
            "bash" => (Action::Run, input["command"].text().to_owned()),
            "read" => (Action::Read, format!("Read {path}")),
            "write" => (Action::Edit, format!("Write {path}")),
            "edit" => (Action::Edit, format!("Edit {path}")),
            "apply_patch" => (Action::Edit, "Apply a patch".into()),
            "glob" | "grep" => (Action::Search, format!("Search for {}", input["pattern"].text())),
            "webfetch" => (Action::Fetch, format!("Fetch {}", input["url"].text())),
            "skill" => (Action::Other, format!("Use the skill {}", input["name"].text())),
            _ => (Action::Other, delegation::title_after("abide_", name, input).unwrap_or(name.into())),
        };
        let input = if action == Action::Run { title.clone() } else { input.to_string() };
        ToolCall { name: name.into(), action, title: headline(&title, TITLE_CHARS), input }
    }

    fn tool(&mut self, part: &Value, by: Author, out: &mut Output) {
        let (key, name, state) = (call_key(part), part["tool"].text(), &part["state"]);
        let (status, metadata) = (state["status"].text(), &state["metadata"]);
        // These show as a roster's entry, a request and the task list.
        let is_shown =
            name == "task" && self.task(&key, state, &by, out) || name == "question" || name == "todowrite";
        if status == "pending" {
            return;
        }
        if !is_shown && (name != "task" || status == "error") {
            out.see(Observation::ToolBegan {
                key: key.clone(),
                by: by.clone(),
                call: self.describe(name, &state["input"]),
            });
        }
        if (name, status) == ("bash", "running") {
            return self.place(&key, &state["input"], &by, out);
        }
        self.shells.remove(&key);
        let ended = |state, output: &Value| ToolResult { state, output: output.text().into(), diff: None };
        let result = match (status, name) {
            ("completed", "write") => {
                diff::result(diff::between("", state["input"]["content"].text(), "@@ the whole file @@"))
            }
            ("completed", _) if metadata["diff"].is_string() => {
                diff::result(diff::hunks(metadata["diff"].text()).into())
            }
            // It calls a command completed that it has killed.
            ("completed", "bash") if metadata["exit"].is_null() => {
                ended(ToolState::Interrupted, &state["output"])
            }
            ("completed", "bash") if metadata["exit"] != 0 => ended(ToolState::Failed, &state["output"]),
            ("completed", _) => ended(ToolState::Completed, &state["output"]),
            ("error", _) if state["error"].text().starts_with("The user rejected") => {
                ended(ToolState::Denied, &state["error"])
            }
            ("error", _) => ended(ToolState::Failed, &state["error"]),
            _ => return,
        };
        out.see(Observation::ToolEnded { key, result });
    }

    fn used(&mut self, step: &Value, by: &Author, out: &mut Output) {
        let tokens = &step["tokens"];
        let sum = |parts: &[&Value]| parts.iter().fold(0, |sum: u64, part| sum.saturating_add(part.count()));
        let input_tokens = sum(&[&tokens["input"], &tokens["cache"]["read"], &tokens["cache"]["write"]]);
        let output_tokens = sum(&[&tokens["output"], &tokens["reasoning"]]);
        let window = self.context_window.filter(|_| *by == Author::Agent);
        out.see(Observation::Used {
            usage: Usage { input_tokens, output_tokens, cost_usd: step["cost"].as_f64().unwrap_or_default() },
            context: window.map(|window_tokens| Context {
                used_tokens: input_tokens.saturating_add(output_tokens),
                window_tokens,
            }),
        });
    }
}
