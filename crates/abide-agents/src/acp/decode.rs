//! Turning the agent's JSON into the protocol's types.
//!
//! Those types reject a frame, or silently drop an element of a list, if it lacks a field that the protocol
//! requires. Agents do leave such fields out, and a mode or a request must not be lost for want of a label.
//! So each function here first fills in the fields that abide can do without.

use std::mem::discriminant;

use agent_client_protocol_schema::v1::{
    AvailableCommandsUpdate, ConfigOptionUpdate, ContentChunk, CurrentModeUpdate, Error, NewSessionResponse,
    PermissionOption, Plan, PlanEntryStatus, RequestPermissionRequest, ToolCallUpdate, Usage, UsageUpdate,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::json::Lenient;

/// The result of one of our requests, or its error.
pub(super) type Outcome = Result<Value, Error>;

/// The updates that abide knows. Any other is kept as unknown.
#[derive(Deserialize)]
#[serde(tag = "sessionUpdate", rename_all = "snake_case")]
pub(super) enum Update {
    AgentMessageChunk(ContentChunk),
    AgentThoughtChunk(ContentChunk),
    /// A call's first frame is read as an update too, so that a field which it leaves out gets no default.
    #[serde(alias = "tool_call_update")]
    ToolCall(ToolCallUpdate),
    Plan(Plan),
    #[serde(rename = "available_commands_update")]
    Commands(AvailableCommandsUpdate),
    #[serde(rename = "current_mode_update")]
    CurrentMode(CurrentModeUpdate),
    #[serde(rename = "config_option_update")]
    ConfigOptions(ConfigOptionUpdate),
    #[serde(rename = "usage_update")]
    Usage(UsageUpdate),
    Notice,
    #[serde(rename = "compaction_update")]
    Compaction,
    /// `coverage.toml` has the reason why each of these is passed over.
    #[serde(
        rename = "user_message_chunk",
        alias = "session_info_update",
        alias = "compaction_summary_chunk",
        alias = "plan_update",
        alias = "plan_removed",
        alias = "subagent_update",
        alias = "session_message",
        alias = "session_message_chunk"
    )]
    Ignored,
}

pub(super) fn update(update: &Value) -> Option<Update> {
    let kind = update["sessionUpdate"].text();
    let mut update = update.clone();
    match kind {
        "agent_message_chunk" | "agent_thought_chunk" => {
            fill(&mut update, &["content", "type"], &json!("text"));
            fill(&mut update, &["content", "text"], &json!(""));
        }
        "tool_call" | "tool_call_update" => fill_tool_call(&mut update),
        "plan" => fill_plan(&mut update),
        "available_commands_update" => fill(&mut update, &["availableCommands", "description"], &json!("")),
        "config_option_update" => fill_config_options(&mut update),
        "usage_update" => {
            fill(&mut update, &["used"], &json!(0));
            fill(&mut update, &["size"], &json!(0));
        }
        _ => {}
    }
    serde_json::from_value(update).ok()
}

pub(super) fn permission_request(params: &Value) -> Option<RequestPermissionRequest> {
    let mut params = params.clone();
    fill(&mut params, &["sessionId"], &json!(""));
    fill(&mut params, &["options"], &json!([]));
    fill(&mut params, &["options", "name"], &json!(""));
    fill_tool_call(params.get_mut("toolCall")?);
    // One option of an unknown kind would make the whole request unreadable.
    let options = params.get_mut("options")?.as_array_mut()?;
    options.retain(|option| PermissionOption::deserialize(option).is_ok());
    serde_json::from_value(params).ok()
}

/// The replies to `session/load` and `session/resume` differ from that to `session/new` only in having no
/// id. The id is then empty here.
pub(super) fn opened_session(result: &Value) -> NewSessionResponse {
    let mut result = result.clone();
    fill(&mut result, &["sessionId"], &json!(""));
    fill(&mut result, &["modes", "currentModeId"], &json!(""));
    fill(&mut result, &["modes", "availableModes"], &json!([]));
    fill(&mut result, &["modes", "availableModes", "name"], &json!(""));
    fill_config_options(&mut result);
    serde_json::from_value(result).unwrap_or_else(|_| NewSessionResponse::new(""))
}

/// Returns the tokens that the reply to a prompt says the turn has used.
pub(super) fn token_usage(result: &Value) -> Option<Usage> {
    let mut usage = result["usage"].clone();
    for count in ["totalTokens", "inputTokens", "outputTokens"] {
        fill(&mut usage, &[count], &json!(0));
    }
    serde_json::from_value(usage).ok()
}

pub(super) fn error(mut error: Value) -> Error {
    fill(&mut error, &["code"], &json!(0));
    fill(&mut error, &["message"], &json!(""));
    Error::deserialize(&error).unwrap_or_else(|_| Error::new(0, error["message"].text()))
}

/// Returns the most telling text that an error has.
pub(super) fn reason(error: &Error) -> &str {
    let details = error.data.as_ref().and_then(|data| data["details"].as_str());
    details.unwrap_or(&error.message)
}

fn fill_tool_call(call: &mut Value) {
    fill(call, &["toolCallId"], &json!(""));
    fill(call, &["content", "type"], &json!("content"));
    fill(call, &["content", "content", "type"], &json!("text"));
    fill(call, &["content", "path"], &json!(""));
    fill(call, &["content", "newText"], &json!(""));
}

fn fill_plan(plan: &mut Value) {
    fill(plan, &["entries", "content"], &json!(""));
    fill(plan, &["entries", "priority"], &json!("medium"));
    let Some(Value::Array(entries)) = plan.get_mut("entries") else { return };
    for entry in entries {
        let has_known_status = PlanEntryStatus::deserialize(&entry["status"]).is_ok();
        if !has_known_status && let Some(fields) = entry.as_object_mut() {
            fields.insert("status".into(), json!("pending"));
        }
    }
}

fn fill_config_options(parent: &mut Value) {
    for text in ["id", "name", "currentValue"] {
        fill(parent, &["configOptions", text], &json!(""));
    }
    fill(parent, &["configOptions", "type"], &json!("select"));
    fill(parent, &["configOptions", "options"], &json!([]));
    fill(parent, &["configOptions", "options", "name"], &json!(""));
    // The options may be in groups.
    fill(parent, &["configOptions", "options", "options", "name"], &json!(""));
}

/// Sets the field at `path` to `default` if it is missing or of another type. Where the path leads through
/// a list, that is done in each element.
fn fill(value: &mut Value, path: &[&str], default: &Value) {
    match (value, path) {
        (Value::Array(elements), _) => {
            for element in elements {
                fill(element, path, default);
            }
        }
        (Value::Object(fields), [name]) => {
            let field = fields.entry(*name).or_insert(Value::Null);
            if discriminant(field) != discriminant(default) {
                *field = default.clone();
            }
        }
        (Value::Object(fields), [name, rest @ ..]) => {
            if let Some(field) = fields.get_mut(*name) {
                fill(field, rest, default);
            }
        }
        _ => {}
    }
}
