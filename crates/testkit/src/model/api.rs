//! The model APIs that the stand-in speaks, and what differs between them.

use std::io;

use serde_json::{Value, json};

use super::http::EventStream;
use super::writer::ReplyWriter;
use super::{chat, gemini, messages, responses};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    /// Anthropic's API, which Claude Code uses.
    Messages,
    /// OpenAI's newer API, which Codex uses.
    Responses,
    /// OpenAI's older API, which OpenCode uses.
    Chat,
    Gemini,
}

impl Api {
    pub fn from_path(path: &str) -> Option<Self> {
        match path {
            "/v1/messages" => Some(Api::Messages),
            "/v1/responses" => Some(Api::Responses),
            "/v1/chat/completions" => Some(Api::Chat),
            _ if path.starts_with("/v1beta/models/") => Some(Api::Gemini),
            // This is the same API on Vertex AI.
            _ if path.contains("/publishers/google/models/") => Some(Api::Gemini),
            _ => None,
        }
    }

    /// Returns the field of a request that holds the conversation.
    pub fn conversation_field(self) -> &'static str {
        match self {
            Api::Messages | Api::Chat => "messages",
            Api::Responses => "input",
            Api::Gemini => "contents",
        }
    }

    pub fn begin_reply(
        self,
        out: EventStream,
        number: usize,
        request: &Value,
    ) -> io::Result<Box<dyn ReplyWriter>> {
        Ok(match self {
            Api::Messages => Box::new(messages::Writer::begin(out, number, request)?),
            Api::Responses => Box::new(responses::Writer::begin(out, number, request)?),
            Api::Chat => Box::new(chat::Writer::new(out)),
            Api::Gemini => Box::new(gemini::Writer::new(out)),
        })
    }
}

pub fn error_body(status: u16) -> Value {
    let kind = match status {
        400 => "invalid_request_error",
        401 => "authentication_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        _ => "api_error",
    };
    json!({"type": "error", "error": {"type": kind, "message": format!("scripted {status}")}})
}
