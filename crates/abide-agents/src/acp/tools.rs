//! Tool calls, each of which comes as a series of partial updates.

use abide_core::agent::{Observation, ToolResult};
use abide_core::model::{Action, Author, ToolState};
use agent_client_protocol_schema::v1::{
    Diff, ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use serde_json::{Value, json};

use super::{Acp, content};
use crate::adapter::Output;
use crate::diff;
use crate::json::Lenient;
use crate::titles::{relative, tool_call};

/// All that the updates so far have said of one call.
pub(super) struct KnownCall {
    pub key: String,
    pub fields: ToolCallUpdateFields,
}

impl KnownCall {
    pub fn action(&self) -> Action {
        match self.fields.kind {
            Some(ToolKind::Execute) => Action::Run,
            Some(ToolKind::Read) => Action::Read,
            Some(ToolKind::Edit) => Action::Edit,
            Some(ToolKind::Search) => Action::Search,
            Some(ToolKind::Fetch) => Action::Fetch,
            _ => Action::Other,
        }
    }

    pub fn title(&self) -> &str {
        self.fields.title.as_deref().unwrap_or_default()
    }

    pub fn input(&self) -> &Value {
        self.fields.raw_input.as_ref().unwrap_or(&Value::Null)
    }

    pub fn command(&self) -> &str {
        self.input()["command"].as_str().unwrap_or(self.title())
    }

    /// The texts in the call's content, a line to each.
    pub fn text(&self) -> String {
        let mut texts = Vec::new();
        for part in self.fields.content.iter().flatten() {
            if let ToolCallContent::Content(part) = part {
                texts.push(content::as_text(&part.content));
            }
        }
        texts.join("\n")
    }

    /// An agent may give a result only as the tool returned it.
    fn output(&self) -> String {
        let text = self.text();
        match &self.fields.raw_output {
            Some(raw) if text.is_empty() && !raw.is_null() => {
                raw.string().unwrap_or_else(|| format!("{raw:#}"))
            }
            _ => text,
        }
    }

    fn edits(&self) -> impl Iterator<Item = &Diff> {
        self.fields.content.iter().flatten().filter_map(|part| match part {
            ToolCallContent::Diff(edit) => Some(edit),
            _ => None,
        })
    }

    /// The files that the call says it touches.
    pub fn paths(&self) -> Vec<&str> {
        let located = self.fields.locations.iter().flatten().map(|location| &location.path);
        let edited = self.edits().map(|edit| &edit.path);
        located.chain(edited).filter_map(|path| path.to_str()).filter(|path| !path.is_empty()).collect()
    }

    /// Returns the diff of all the call's edits, with their files named as from `dir`.
    pub fn diff(&self, dir: &str) -> Option<String> {
        let mut diffs = Vec::new();
        for edit in self.edits() {
            let old_text = edit.old_text.as_deref().unwrap_or_default();
            let path = edit.path.to_string_lossy();
            diffs.push(diff::of_file(old_text, &edit.new_text, relative(&path, dir)));
        }
        if diffs.is_empty() { None } else { Some(diffs.join("\n")) }
    }

    /// Gives the call its row. The core passes over a call that it has already.
    pub fn announce(&self, out: &mut Output) {
        let kind = json!(self.fields.kind.unwrap_or_default());
        let name = kind.text();
        let call = match (self.action(), self.input()) {
            (Action::Run, _) => tool_call(name, Action::Run, self.command(), self.command().into()),
            (action, Value::Null) => tool_call(name, action, self.title(), String::new()),
            (action, input) => tool_call(name, action, self.title(), input.to_string()),
        };
        out.observe(Observation::ToolBegan { key: self.key.clone(), by: Author::Agent, call });
    }
}

impl Acp {
    pub(super) fn handle_tool_call(&mut self, update: ToolCallUpdate, out: &mut Output) -> KnownCall {
        let key = update.tool_call_id.to_string();
        let earlier = self.calls.remove(&key).unwrap_or_default();
        let call = KnownCall { key, fields: merge(earlier, update.fields) };
        self.end_text(out);
        // A pending call may not have its input yet. It gets its row when it runs or is asked about.
        if call.fields.status != Some(ToolCallStatus::Pending) {
            call.announce(out);
        }
        match self.result_of(&call) {
            Some(result) => out.observe(Observation::ToolEnded { key: call.key.clone(), result }),
            None => {
                self.calls.insert(call.key.clone(), call.fields.clone());
            }
        }
        call
    }

    /// Returns `None` for a call that has not ended.
    fn result_of(&self, call: &KnownCall) -> Option<ToolResult> {
        let state = match call.fields.status? {
            ToolCallStatus::Completed => {
                if let Some(diff) = call.diff(&self.consent.dir) {
                    return Some(diff::result(diff));
                }
                if self.is_cancelled { ToolState::Interrupted } else { ToolState::Completed }
            }
            ToolCallStatus::Failed => ToolState::Failed,
            _ => return None,
        };
        Some(ToolResult { state, output: call.output(), diff: None })
    }
}

/// A field that an update leaves out keeps its earlier value. Only the fields that abide uses are kept.
fn merge(earlier: ToolCallUpdateFields, update: ToolCallUpdateFields) -> ToolCallUpdateFields {
    let mut merged = ToolCallUpdateFields::new();
    merged.kind = update.kind.or(earlier.kind);
    merged.status = update.status.or(earlier.status);
    merged.title = update.title.or(earlier.title);
    merged.content = update.content.or(earlier.content);
    merged.locations = update.locations.or(earlier.locations);
    merged.raw_input = update.raw_input.or(earlier.raw_input);
    merged.raw_output = update.raw_output.or(earlier.raw_output);
    merged
}
