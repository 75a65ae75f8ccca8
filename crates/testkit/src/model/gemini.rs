//! Google's Gemini API, with Gemini CLI's tools.

use std::io;

use serde_json::{Value, json};

use super::api::{Events, Stream};

pub fn chunk(part: Value, finish: Option<&str>) -> Value {
    json!({
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": finish}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120},
    })
}

pub struct Reply(pub Events);

impl Stream for Reply {
    fn word(&mut self, word: &str) -> io::Result<()> {
        self.0.data(chunk(json!({"text": word}), None))
    }

    fn think(&mut self, text: &str) -> io::Result<()> {
        self.0.data(chunk(json!({"text": text, "thought": true}), None))
    }

    fn tool(&mut self, _: &str, name: &str, input: &Value) -> io::Result<()> {
        let name = match name {
            "Bash" => "run_shell_command".into(),
            "Write" => "write_file".into(),
            _ => name.replace("__", "_"),
        };
        self.0.data(chunk(json!({"functionCall": {"name": name, "args": input}}), None))
    }

    fn end(&mut self, _: bool) -> io::Result<()> {
        self.0.data(chunk(json!({"text": ""}), Some("STOP")))
    }
}
