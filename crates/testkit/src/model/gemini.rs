//! Google's Gemini API, with Gemini CLI's tools.

use std::io;

use serde_json::{Value, json};

use super::http::EventStream;
use super::writer::ReplyWriter;

const USUAL_PROMPT_TOKENS: u64 = 100;

/// A call for the summary of a compaction gets "The gist.", and any other an empty object.
pub fn answer_side_call(body: &[u8]) -> Value {
    let request: Value = serde_json::from_slice(body).unwrap_or_default();
    let asks_for_summary = request["systemInstruction"].to_string().contains("<state_snapshot>");
    let text = if asks_for_summary { "The gist." } else { "{}" };
    chunk(json!({"text": text}), Some("STOP"), USUAL_PROMPT_TOKENS)
}

/// Wraps one part of a reply as the API sends it.
fn chunk(part: Value, finish_reason: Option<&str>, prompt_tokens: u64) -> Value {
    json!({
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": finish_reason}],
        "usageMetadata": {
            "promptTokenCount": prompt_tokens,
            "candidatesTokenCount": 20,
            "totalTokenCount": prompt_tokens + 20,
        },
    })
}

pub struct Writer {
    out: EventStream,
    prompt_tokens: u64,
}

impl Writer {
    pub fn new(out: EventStream) -> Self {
        Self { out, prompt_tokens: USUAL_PROMPT_TOKENS }
    }

    fn send(&mut self, part: Value, finish_reason: Option<&str>) -> io::Result<()> {
        self.out.send_data(chunk(part, finish_reason, self.prompt_tokens))
    }
}

impl ReplyWriter for Writer {
    fn word(&mut self, word: &str) -> io::Result<()> {
        self.send(json!({"text": word}), None)
    }

    fn think(&mut self, text: &str) -> io::Result<()> {
        self.send(json!({"text": text, "thought": true}), None)
    }

    fn tool(&mut self, _id: &str, name: &str, input: &Value) -> io::Result<()> {
        let name = match name {
            "Bash" => "run_shell_command".into(),
            "Write" => "write_file".into(),
            _ => name.replace("__", "_"),
        };
        self.send(json!({"functionCall": {"name": name, "args": input}}), None)
    }

    fn set_context_used(&mut self, tokens: u64) {
        self.prompt_tokens = tokens;
    }

    fn end(&mut self, _has_tools: bool) -> io::Result<()> {
        self.send(json!({"text": ""}), Some("STOP"))
    }
}
