//! Tool calls and their results.

use abide_core::agent::{Observation, ToolCall, ToolResult};
use abide_core::model::{Action, Author, Todo, TodoState, ToolState, clip, headline};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Claude;
use crate::json::Lenient;
use crate::{Output, TITLE_CHARS, delegation, relative};

pub(super) const OURS: &str = "mcp__abide__";
const KEPT_CHARS: usize = 2000;

/// Tools that show as something else: a roster's entry, a request, the task list. They get a row only if they fail.
const ROWLESS: [&str; 7] =
    ["Agent", "Task", "AskUserQuestion", "ExitPlanMode", "TaskCreate", "TaskUpdate", "TodoWrite"];

/// A call that has no result yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Call {
    pub by: Author,
    /// With only the start of its input.
    pub call: ToolCall,
    /// What it does to the task list, if it succeeds.
    todo: Option<Observation>,
    /// Whether a rule refused it.
    denied: bool,
    /// Whether a roster's entry or a request tells how it went.
    pub shown: bool,
}

pub(super) fn describe(dir: &str, name: &str, input: &Value) -> ToolCall {
    let path = input["file_path"].as_str().unwrap_or(input["notebook_path"].text());
    let path = relative(path, dir);
    let (action, title) = match name {
        "Bash" | "Monitor" if input["command"].is_string() => {
            (Action::Run, input["command"].text().to_owned())
        }
        "Read" => (Action::Read, format!("Read {path}")),
        "Write" => (Action::Edit, format!("Write {path}")),
        "Edit" | "NotebookEdit" => (Action::Edit, format!("Edit {path}")),
        "Grep" | "Glob" => (Action::Search, format!("Search for {}", input["pattern"].text())),
        "WebSearch" => (Action::Fetch, format!("Search the web for {}", input["query"].text())),
        "WebFetch" => (Action::Fetch, format!("Fetch {}", input["url"].text())),
        "Skill" => (Action::Other, format!("Use the skill {}", input["skill"].text())),
        "SendMessage" => (Action::Other, format!("Message a subagent: {}", input["summary"].text())),
        "Agent" | "Task" => (Action::Other, format!("Start the subagent {}", input["description"].text())),
        _ => {
            let plain = || name.strip_prefix("mcp__").unwrap_or(name).replacen("__", ": ", 1);
            (Action::Other, delegation::title_after(OURS, name, input).unwrap_or_else(plain))
        }
    };
    let input = if action == Action::Run { title.clone() } else { input.to_string() };
    ToolCall { name: name.into(), action, title: headline(&title, TITLE_CHARS), input }
}

impl Claude {
    pub(super) fn tool_use(&mut self, block: &Value, by: Author, out: &mut Output) {
        let (key, name) = (block["id"].text().to_owned(), block["name"].text());
        let call = describe(&self.dir, name, &block["input"]);
        let kept = ToolCall { input: clip(&call.input, KEPT_CHARS), ..call.clone() };
        let todo = todo_change(name, &block["input"]).filter(|_| by == Author::Agent);
        self.calls
            .insert(key.clone(), Call { by: by.clone(), call: kept, todo, denied: false, shown: false });
        if !ROWLESS.contains(&name) {
            out.see(Observation::ToolBegan { key, by, call });
        }
    }

    pub(super) fn denied(&mut self, key: &str) {
        self.calls.get_mut(key).into_iter().for_each(|call| call.denied = true);
    }

    pub(super) fn forget_own_calls(&mut self) {
        self.calls.retain(|_, call| call.by != Author::Agent);
    }

    pub(super) fn tool_result(&mut self, block: &Value, frame: &Value, out: &mut Output) {
        let key = block["tool_use_id"].text().to_owned();
        let Some(Call { by, call, todo, denied, shown }) = self.calls.remove(&key) else { return };
        let (details, meta) = (&frame["tool_use_result"], &frame["tool_result_meta"][0]);
        let state = match block["is_error"].is_true() {
            false => ToolState::Completed,
            true if meta["call_ended"].text().starts_with("stopped") => ToolState::Interrupted,
            true if denied || meta["permission_decision"]["decision"] == "reject" => ToolState::Denied,
            true => ToolState::Failed,
        };
        let moves_shell = |word: &str| matches!(word, "cd" | "pushd" | "popd" | "source" | ".");
        self.shell_moved |= call.action == Action::Run
            && (call.input.ends_with('…')
                || call.input.split(|c: char| c.is_whitespace() || ";&|(){}".contains(c)).any(moves_shell));

        if state == ToolState::Completed {
            self.follow_wake_up_call(&call, details, out);
            out.observations.extend(todo.map(|change| with_task_id(change, &details["task"]["id"])));
        } else if ROWLESS.contains(&call.name.as_str()) && !shown {
            out.see(Observation::ToolBegan { key: key.clone(), by, call });
        }
        let result = match diff_of(details).filter(|_| state == ToolState::Completed) {
            Some(output) => crate::diff::result(output),
            // What it tells the model here is about the interrupt, and not the tool's output.
            None if state == ToolState::Interrupted => {
                ToolResult { state, output: String::new(), diff: None }
            }
            None => ToolResult { state, output: text_of(&block["content"]), diff: None },
        };
        out.see(Observation::ToolEnded { key, result });
    }
}

pub(super) fn text_of(content: &Value) -> String {
    let part = |block: &Value| block["text"].owned().unwrap_or_else(|| format!("[{}]", block["type"].text()));
    content.owned().unwrap_or_else(|| content.list().iter().map(part).collect::<Vec<_>>().join("\n"))
}

pub(super) fn diff_of(details: &Value) -> Option<String> {
    let mut lines = Vec::new();
    for hunk in details["structuredPatch"].as_array()? {
        lines.push(format!(
            "@@ -{},{} +{},{} @@",
            hunk["oldStart"], hunk["oldLines"], hunk["newStart"], hunk["newLines"]
        ));
        lines.extend(hunk["lines"].list().iter().filter_map(Value::owned));
    }
    if details["type"] == "create" {
        let added = details["content"].text().lines();
        lines = vec![format!("@@ -0,0 +1,{} @@", added.clone().count())];
        lines.extend(added.map(|line| format!("+{line}")));
    }
    Some(lines.join("\n"))
}

fn todo_change(tool: &str, input: &Value) -> Option<Observation> {
    let state_of = |status: &Value| serde_json::from_value::<TodoState>(status.clone()).ok();
    let id = input["taskId"].text().to_owned();
    match tool {
        "TaskUpdate" if input["status"] == "deleted" => Some(Observation::TodoRemoved { id }),
        "TaskCreate" | "TaskUpdate" => Some(Observation::TodoChanged {
            id,
            title: input["subject"].owned(),
            state: state_of(&input["status"]),
        }),
        "TodoWrite" => {
            let todos = input["todos"].list().iter().zip(1..).map(|(todo, number)| Todo {
                id: format!("{number}"),
                title: todo["content"].text().into(),
                state: state_of(&todo["status"]).unwrap_or(TodoState::Pending),
            });
            Some(Observation::Todos(todos.collect()))
        }
        _ => None,
    }
}

/// A new task gets its id with the result.
fn with_task_id(change: Observation, id: &Value) -> Observation {
    match (change, id.owned()) {
        (Observation::TodoChanged { title, state, .. }, Some(id)) => {
            Observation::TodoChanged { id, title, state }
        }
        (change, _) => change,
    }
}
