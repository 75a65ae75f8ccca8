//! What an agent sent to the model.

use serde_json::Value;

use super::api::Api;
use super::step::CHILD_NAME_PREFIX;
use crate::http_request::HttpRequest;

/// Claude Code, Codex and OpenCode each mark a native subagent's request with one of these.
const SUBAGENT_HEADERS: [&str; 3] =
    ["x-claude-code-agent-id", "x-codex-parent-thread-id", "x-parent-session-id"];

#[derive(Clone, Debug)]
pub struct Request {
    /// Whether a subagent sent it, be that a native or a delegated one.
    pub from_subagent: bool,
    /// The name of the delegated subagent that sent it.
    pub child: Option<String>,
    pub api_key: String,
    pub body: Value,
    pub model: String,
    pub(super) api: Api,
}

impl Request {
    pub(super) fn parse(api: Api, http: &HttpRequest) -> serde_json::Result<Self> {
        let body: Value = serde_json::from_slice(&http.body)?;
        let child = child_name(messages(api, &body));
        let is_native_subagent = SUBAGENT_HEADERS.into_iter().any(|name| http.header(name).is_some());
        Ok(Self {
            from_subagent: is_native_subagent || child.is_some(),
            child,
            api_key: http.header("x-api-key").unwrap_or_default().into(),
            // Gemini's API has the model in the path.
            model: body["model"].as_str().unwrap_or(&http.path).into(),
            body,
            api,
        })
    }

    /// Returns all the text of the conversation that the model was sent.
    pub fn conversation(&self) -> String {
        text_in(&self.body[self.api.conversation_field()])
    }

    /// Returns the text that the model was sent since it last spoke.
    pub fn news(&self) -> String {
        let messages = messages(self.api, &self.body);
        let first_new = messages.iter().rposition(is_from_model).map_or(0, |last| last + 1);
        messages[first_new..].iter().map(text_in).collect()
    }
}

fn messages(api: Api, body: &Value) -> &[Value] {
    body[api.conversation_field()].as_array().unwrap()
}

/// A child's name comes before the model's first word. Its parent says it only later.
fn child_name(messages: &[Value]) -> Option<String> {
    let opening: String =
        messages.iter().take_while(|message| !is_from_model(message)).map(text_in).collect();
    let mut unquoted_lines = opening.lines().map(|line| line.trim_start_matches("> "));
    let after_prefix = unquoted_lines.find_map(|line| line.strip_prefix(CHILD_NAME_PREFIX))?;
    let (name, _) = after_prefix.split_once('.')?;
    Some(name.into())
}

fn is_from_model(message: &Value) -> bool {
    message["role"] == "assistant"
        || message["role"] == "model"
        || message["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
}

/// Returns every string in `value`, each on a line of its own.
fn text_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(values) => values.iter().map(text_in).collect(),
        Value::Object(fields) => fields.values().map(text_in).collect(),
        _ => String::new(),
    }
}
