//! What differs between the model APIs. Scripts name tools as Claude Code does, and each API's stream
//! gives the same call in the words of the agent that uses it.

use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{Request, chat, gemini, messages, responses};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    /// Anthropic's, for Claude Code.
    Messages,
    /// OpenAI's newer one, for Codex.
    Responses,
    /// OpenAI's older one, for OpenCode.
    Chat,
    Gemini,
}

/// A reply as it is streamed.
pub(super) trait Stream {
    fn word(&mut self, word: &str) -> io::Result<()>;
    fn think(&mut self, text: &str) -> io::Result<()>;
    fn tool(&mut self, id: &str, name: &str, input: &Value) -> io::Result<()>;
    fn end(&mut self, has_tools: bool) -> io::Result<()>;
}

impl Api {
    pub(super) fn at(path: &str) -> Option<Self> {
        match path {
            "/v1/messages" => Some(Api::Messages),
            "/v1/responses" => Some(Api::Responses),
            "/v1/chat/completions" => Some(Api::Chat),
            _ => path.starts_with("/v1beta/models/").then_some(Api::Gemini),
        }
    }

    /// The field of a request that holds the conversation.
    pub(super) fn conversation(self) -> &'static str {
        match self {
            Api::Messages | Api::Chat => "messages",
            Api::Responses => "input",
            Api::Gemini => "contents",
        }
    }

    pub(super) fn open(self, out: Events, number: usize, request: &Request) -> io::Result<Box<dyn Stream>> {
        Ok(match self {
            Api::Messages => Box::new(messages::Reply::begin(out, number, &request.body)?),
            Api::Responses => Box::new(responses::Reply::begin(out, number, &request.body)?),
            Api::Chat => Box::new(chat::Reply::new(out)),
            Api::Gemini => Box::new(gemini::Reply(out)),
        })
    }
}

pub(super) fn error(status: u16) -> Value {
    let kinds = [
        (400, "invalid_request_error"),
        (401, "authentication_error"),
        (429, "rate_limit_error"),
        (529, "overloaded_error"),
    ];
    let kind = kinds.iter().find(|(known, _)| *known == status).map_or("api_error", |(_, kind)| kind);
    json!({"type": "error", "error": {"type": kind, "message": format!("scripted {status}")}})
}

/// Server-sent events.
pub(super) struct Events(TcpStream);

impl Events {
    pub fn begin(mut stream: TcpStream) -> io::Result<Self> {
        stream
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")?;
        Ok(Self(stream))
    }

    pub fn data(&mut self, data: impl std::fmt::Display) -> io::Result<()> {
        self.0.write_all(format!("data: {data}\n\n").as_bytes())
    }

    /// `type` comes first, as it does from the real APIs.
    pub fn named(&mut self, kind: &str, fields: Value) -> io::Result<()> {
        let fields: String =
            fields.as_object().unwrap().iter().map(|(name, value)| format!(",\"{name}\":{value}")).collect();
        self.0.write_all(format!("event: {kind}\ndata: {{\"type\":\"{kind}\"{fields}}}\n\n").as_bytes())
    }
}
