//! Google's Gemini API, with Gemini CLI's tools.

use std::io;

use serde_json::{Value, json};

use super::http::EventStream;
use super::writer::ReplyWriter;

/// Wraps one part of a reply as the API sends it.
pub fn chunk(part: Value, finish_reason: Option<&str>) -> Value {
    json!({
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": finish_reason}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120},
    })
}

pub struct Writer {
    pub out: EventStream,
}

impl ReplyWriter for Writer {
    fn word(&mut self, word: &str) -> io::Result<()> {
        self.out.send_data(chunk(json!({"text": word}), None))
    }

    fn think(&mut self, text: &str) -> io::Result<()> {
        self.out.send_data(chunk(json!({"text": text, "thought": true}), None))
    }

    fn tool(&mut self, _id: &str, name: &str, input: &Value) -> io::Result<()> {
        let name = match name {
            "Bash" => "run_shell_command".into(),
            "Write" => "write_file".into(),
            _ => name.replace("__", "_"),
        };
        self.out.send_data(chunk(json!({"functionCall": {"name": name, "args": input}}), None))
    }

    fn end(&mut self, _has_tools: bool) -> io::Result<()> {
        self.out.send_data(chunk(json!({"text": ""}), Some("STOP")))
    }
}
