//! Messages, reasoning and tool calls.

use abide_core::agent::{Observation, ToolCall, ToolResult};
use abide_core::model::{Action, Author, TextKind, Todo, TodoState, ToolState, headline};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Codex;
use crate::json::Lenient;
use crate::{Adapter, Output, TITLE_CHARS, delegation, diff, relative};

/// A call that has no result yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Call {
    pub by: Author,
    /// A request to approve an edit names only its item, so the edit is kept here.
    pub call: ToolCall,
    pub paths: Vec<String>,
    /// Whether it is a command that has outlasted its turn.
    background: bool,
}

/// Codex reports `/bin/bash -lc COMMAND`, quoted for a shell.
pub(super) fn command(reported: &str) -> String {
    match shlex::split(reported).as_deref() {
        Some([shell, flag, command]) if shell.ends_with("sh") && matches!(flag.as_str(), "-c" | "-lc") => {
            command.clone()
        }
        _ => reported.into(),
    }
}

/// For a file that is added or deleted, `text` is the whole content.
pub(super) fn change(name: &str, kind: &str, text: &str) -> String {
    match kind {
        "add" => diff::of_file("", text, name),
        "delete" => diff::of_file(text, "", name),
        _ => format!("@@ {name} @@\n{}", diff::hunks(text)),
    }
}

impl Codex {
    fn describe(&self, item: &Value) -> Option<ToolCall> {
        let name = item["type"].text();
        let (action, title, input) = match name {
            "commandExecution" => {
                (Action::Run, command(item["command"].text()), command(item["command"].text()))
            }
            "fileChange" => {
                let files: Vec<_> = paths(item).map(|path| relative(path, &self.consent.dir)).collect();
                (Action::Edit, format!("Edit {}", files.join(", ")), self.patch(item))
            }
            "mcpToolCall" => {
                let (server, tool) = (item["server"].text(), item["tool"].text());
                let ours =
                    delegation::title(tool, &item["arguments"]).filter(|_| server == delegation::SERVER);
                (
                    Action::Other,
                    ours.unwrap_or_else(|| format!("{server}: {tool}")),
                    item["arguments"].to_string(),
                )
            }
            "dynamicToolCall" => (Action::Other, item["tool"].text().into(), item["arguments"].to_string()),
            "webSearch" => {
                (Action::Fetch, format!("Search the web for {}", item["query"].text()), String::new())
            }
            "imageView" => (
                Action::Read,
                format!("Look at {}", relative(item["path"].text(), &self.consent.dir)),
                String::new(),
            ),
            _ => return None,
        };
        Some(ToolCall { name: name.into(), action, title: headline(&title, TITLE_CHARS), input })
    }

    fn patch(&self, item: &Value) -> String {
        let patch = |file: &Value| {
            change(
                relative(file["path"].text(), &self.consent.dir),
                file["kind"]["type"].text(),
                file["diff"].text(),
            )
        };
        item["changes"].list().iter().map(patch).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn item_started(&mut self, item: &Value, by: Author, out: &mut Output) {
        if by == Author::Agent {
            self.end_retrying(out);
            if matches!(item["type"].text(), "userMessage" | "agentMessage" | "reasoning") {
                let abandoned = std::mem::replace(&mut self.streaming, item["id"].owned());
                out.observations.extend(abandoned.map(|key| Observation::TextAbandoned { key }));
            }
        }
        match (item["type"].text(), self.describe(item)) {
            ("userMessage", _) => self
                .input_in(item["clientId"].text().as_bytes())
                .into_iter()
                .for_each(|id| self.take(id, out)),
            ("contextCompaction", _) if by == Author::Agent => {
                out.see(Observation::Activity(Some("Compacting the conversation".into())))
            }
            ("subAgentActivity", _) => self.name_child(item, &by, out),
            (_, Some(call)) => {
                let (key, paths) = (item["id"].text().to_owned(), paths(item).map(Into::into).collect());
                self.calls.insert(
                    key.clone(),
                    Call { by: by.clone(), call: call.clone(), paths, background: false },
                );
                out.see(Observation::ToolBegan { key, by, call });
            }
            _ => {}
        }
    }

    pub(super) fn item_completed(&mut self, item: &Value, by: Author, out: &mut Output) {
        let key = item["id"].text().to_owned();
        self.streaming.take_if(|streaming| *streaming == key);
        match item["type"].text() {
            "agentMessage" | "plan" => {
                self.child_said(&by, item["text"].text());
                out.see(Observation::TextEnded {
                    key,
                    by,
                    kind: TextKind::Message,
                    whole: item["text"].owned(),
                });
            }
            "reasoning" => {
                let whole =
                    Some(item["summary"].list().iter().map(Value::text).collect::<Vec<_>>().join("\n\n"));
                out.see(Observation::TextEnded { key, by, kind: TextKind::Reasoning, whole });
            }
            "contextCompaction" if by == Author::Agent => {
                out.observations.extend([
                    Observation::Activity(None),
                    Observation::Compacted("Conversation compacted".into()),
                ]);
            }
            "collabAgentToolCall" => self.collaborated(item, &by, out),
            _ => self.call_ended(key, item, out),
        }
    }

    fn call_ended(&mut self, key: String, item: &Value, out: &mut Output) {
        let Some(Call { by, call, background, .. }) = self.calls.remove(&key) else { return };
        let state = match item["status"].text() {
            "declined" => ToolState::Denied,
            "failed" => ToolState::Failed,
            _ => ToolState::Completed,
        };
        if background {
            return out
                .see(Observation::BackgroundEnded { id: key, completed: state == ToolState::Completed });
        }
        if by == Author::Agent {
            self.model_reads_mail();
        }
        let parts = item["result"]["content"].list().iter().map(|part| &part["text"]);
        let texts =
            parts.chain([&item["aggregatedOutput"], &item["error"]["message"]]).filter_map(Value::as_str);
        let result = match (call.action, state) {
            (Action::Edit, ToolState::Completed) => diff::result(self.patch(item)),
            _ => ToolResult { state, output: texts.collect::<Vec<_>>().join("\n"), diff: None },
        };
        out.see(Observation::ToolEnded { key, result });
    }

    /// A command outlives its turn, even one that was interrupted. It is then ended, or else is background work.
    pub(super) fn leave_calls(&mut self, by: &Author, was_interrupted: bool, out: &mut Output) {
        self.calls.retain(|_, open| open.by != *by || open.call.action == Action::Run);
        let left = self.calls.iter_mut().filter(|(_, open)| open.by == *by && !open.background);
        let left: Vec<_> =
            left.map(|(key, open)| (key.clone(), open.call.clone(), open.background = true)).collect();
        for (key, ToolCall { title, input, .. }, ()) in left {
            if was_interrupted {
                self.end_command(&key, out);
            } else {
                let result = ToolResult {
                    state: ToolState::Completed,
                    output: "It goes on in the background.".into(),
                    diff: None,
                };
                out.see(Observation::ToolEnded { key: key.clone(), result });
                out.see(Observation::BackgroundStarted { id: key, title, command: input });
            }
        }
    }

    /// It is ended by its process's id, which only the list has.
    pub(super) fn end_command(&mut self, key: &str, out: &mut Output) {
        if let Some(by) = self.calls.get(key).map(|open| open.by.clone()) {
            self.on_thread(&format!("end:{key}"), "thread/backgroundTerminals/list", &by, json!({}), out);
        }
    }

    pub(super) fn terminate(&mut self, key: &str, running: &[Value], out: &mut Output) {
        match (
            self.calls.get(key).map(|open| open.by.clone()),
            running.iter().find(|command| command["itemId"] == key),
        ) {
            (Some(by), Some(command)) => {
                self.on_thread(
                    "terminate",
                    "thread/backgroundTerminals/terminate",
                    &by,
                    json!({"processId": command["processId"]}),
                    out,
                );
            }
            _ => self.call_ended(key.into(), &json!({"status": "failed"}), out),
        }
    }
}

fn paths(item: &Value) -> impl Iterator<Item = &str> {
    item["changes"]
        .list()
        .iter()
        .flat_map(|change| [&change["path"], &change["kind"]["move_path"]])
        .filter_map(Value::as_str)
}

pub(super) fn plan(steps: &[Value], out: &mut Output) {
    let todo = |(step, number): (&Value, usize)| Todo {
        id: number.to_string(),
        title: step["step"].text().into(),
        state: match step["status"].text() {
            "completed" => TodoState::Completed,
            "inProgress" => TodoState::InProgress,
            _ => TodoState::Pending,
        },
    };
    out.see(Observation::Todos(steps.iter().zip(1..).map(todo).collect()));
}
