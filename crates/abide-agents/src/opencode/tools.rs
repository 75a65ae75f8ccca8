//! Tool calls and their results.

use abide_core::agent::{Observation, ToolCall, ToolResult};
use abide_core::model::{Action, Author, ToolState};
use serde_json::Value;

use super::OpenCode;
use crate::adapter::Output;
use crate::json::Lenient;
use crate::titles::{relative, tool_call};
use crate::{delegation, diff};

pub(super) const ABIDE_TOOL_PREFIX: &str = "abide_";
/// How the error of a call starts that an answer or a rule has denied.
const DENIALS: [&str; 2] = ["The user rejected", "The user has specified a rule"];

/// A model's ids for its calls need not be unique, so the key has the message's id too.
pub(super) fn call_key(call: &Value) -> String {
    format!("{}/{}", call["messageID"].text(), call["callID"].text())
}

impl OpenCode {
    pub(super) fn handle_tool_call(&mut self, part: &Value, by: Author, out: &mut Output) {
        let key = call_key(part);
        let name = part["tool"].text();
        let state = &part["state"];
        let status = state["status"].text();
        let subagent = state["metadata"]["sessionId"].as_str();
        if name == "task"
            && let Some(subagent) = subagent
        {
            self.handle_task(subagent, &key, state, &by, out);
        }
        if status == "pending" {
            return;
        }
        let has_row = match name {
            // These show as a request and as the task list.
            "question" | "todowrite" => false,
            // This shows as a roster's entry, unless it failed to start a subagent.
            "task" => subagent.is_none() && status == "error",
            _ => true,
        };
        if has_row {
            let call = describe_call(&self.consent.dir, name, &state["input"]);
            out.observe(Observation::ToolBegan { key: key.clone(), by: by.clone(), call });
        }
        if status == "running" {
            // An edit may be waiting for the lock on a file, which a rejected edit holds until it is answered.
            let is_edit = matches!(name, "edit" | "write" | "apply_patch");
            // A subagent's requests are of another session.
            self.note_running_call(&key, &by, !is_edit && subagent.is_none());
        } else {
            self.running_calls.remove(&key);
        }
        if name == "bash" && status == "running" {
            return self.note_open_command(&key, &state["input"], &by, out);
        }
        self.open_commands.remove(&key);
        if let Some(result) = result_of(&self.consent.dir, name, state) {
            out.observe(Observation::ToolEnded { key, result });
        }
    }
}

pub(super) fn describe_call(dir: &str, name: &str, input: &Value) -> ToolCall {
    if name == "bash" {
        let command = input["command"].text();
        return tool_call(name, Action::Run, command, command.into());
    }
    let path = relative(input["filePath"].text(), dir);
    let (action, title) = match name {
        "read" => (Action::Read, format!("Read {path}")),
        "write" => (Action::Edit, format!("Write {path}")),
        "edit" => (Action::Edit, format!("Edit {path}")),
        "apply_patch" => (Action::Edit, "Apply a patch".into()),
        "glob" | "grep" => (Action::Search, format!("Search for {}", input["pattern"].text())),
        "webfetch" => (Action::Fetch, format!("Fetch {}", input["url"].text())),
        "websearch" => (Action::Fetch, format!("Search the web for {}", input["query"].text())),
        "skill" => (Action::Other, format!("Use the skill {}", input["name"].text())),
        _ => {
            let title = delegation::title_with_prefix(ABIDE_TOOL_PREFIX, name, input);
            (Action::Other, title.unwrap_or_else(|| name.into()))
        }
    };
    tool_call(name, action, &title, input.to_string())
}

/// Returns `None` for a call that has not ended.
pub(super) fn result_of(dir: &str, tool: &str, call: &Value) -> Option<ToolResult> {
    match call["status"].text() {
        "completed" => Some(completed_result(dir, tool, call)),
        "error" => {
            let error = call["error"].text();
            let is_denied = DENIALS.iter().any(|start| error.starts_with(start));
            let state = if is_denied { ToolState::Denied } else { ToolState::Failed };
            Some(ToolResult { state, output: error.into(), diff: None })
        }
        _ => None,
    }
}

/// Takes the metadata of an edit, or of the request for it. A file that is moved counts under both its paths.
pub(super) fn edited_paths(metadata: &Value) -> Vec<&str> {
    match metadata["files"].as_array() {
        Some(files) => files.iter().flat_map(paths_of).collect(),
        None => vec![metadata["filepath"].text()],
    }
}

fn paths_of(file: &Value) -> impl Iterator<Item = &str> {
    [&file["filePath"], &file["movePath"]].into_iter().filter_map(Value::as_str)
}

/// Takes the same metadata. A patch may change several files, each of which then gets a heading.
pub(super) fn diff_of_edit(dir: &str, metadata: &Value) -> String {
    let Some(files) = metadata["files"].as_array() else {
        return diff::hunks(metadata["diff"].text()).into();
    };
    let mut sections = Vec::new();
    for file in files {
        let names: Vec<&str> = paths_of(file).map(|path| relative(path, dir)).collect();
        sections.push(format!("@@ {} @@", names.join(", moved to ")));
        // The patch of a file that is only moved has no hunk.
        let hunks = diff::hunks(file["patch"].text());
        if hunks.starts_with("@@") {
            sections.push(hunks.into());
        }
    }
    sections.join("\n")
}

fn completed_result(dir: &str, tool: &str, call: &Value) -> ToolResult {
    let metadata = &call["metadata"];
    if tool == "write" {
        return diff::result(diff::of_whole_file(call["input"]["content"].text()));
    }
    if metadata["diff"].is_string() {
        return diff::result(diff_of_edit(dir, metadata));
    }
    let state = match tool {
        // OpenCode calls a command completed that it has killed.
        "bash" if metadata["exit"].is_null() => ToolState::Interrupted,
        "bash" if metadata["exit"] != 0 => ToolState::Failed,
        _ => ToolState::Completed,
    };
    ToolResult { state, output: call["output"].text().into(), diff: None }
}
