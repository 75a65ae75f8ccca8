//! Anthropic's Messages API.

use std::io;

use serde_json::{Value, json};

use super::api::{Events, Stream};

pub fn message(number: usize, request: &Value) -> Value {
    json!({
        "id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": request["model"], "content": [],
        "stop_reason": null, "stop_sequence": null, "usage": {"input_tokens": 100, "output_tokens": 1},
    })
}

pub struct Reply {
    out: Events,
    index: usize,
    in_text: bool,
}

impl Reply {
    pub fn begin(mut out: Events, number: usize, request: &Value) -> io::Result<Self> {
        out.named("message_start", json!({"message": message(number, request)}))?;
        Ok(Self { out, index: 0, in_text: false })
    }

    fn begin_block(&mut self, block: Value) -> io::Result<()> {
        self.out.named("content_block_start", json!({"index": self.index, "content_block": block}))
    }

    fn delta(&mut self, delta: Value) -> io::Result<()> {
        self.out.named("content_block_delta", json!({"index": self.index, "delta": delta}))
    }

    fn end_block(&mut self) -> io::Result<()> {
        self.index += 1;
        self.out.named("content_block_stop", json!({"index": self.index - 1}))
    }

    fn end_text(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.in_text) { self.end_block() } else { Ok(()) }
    }

    fn block(&mut self, start: Value, deltas: impl IntoIterator<Item = Value>) -> io::Result<()> {
        self.end_text()?;
        self.begin_block(start)?;
        deltas.into_iter().try_for_each(|delta| self.delta(delta))?;
        self.end_block()
    }
}

impl Stream for Reply {
    fn word(&mut self, word: &str) -> io::Result<()> {
        if !std::mem::replace(&mut self.in_text, true) {
            self.begin_block(json!({"type": "text", "text": ""}))?;
        }
        self.delta(json!({"type": "text_delta", "text": word}))
    }

    fn think(&mut self, text: &str) -> io::Result<()> {
        let deltas = [
            json!({"type": "thinking_delta", "thinking": text}),
            json!({"type": "signature_delta", "signature": "c2ln"}),
        ];
        self.block(json!({"type": "thinking", "thinking": "", "signature": ""}), deltas)
    }

    fn tool(&mut self, id: &str, name: &str, input: &Value) -> io::Result<()> {
        let start = json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}});
        self.block(start, [json!({"type": "input_json_delta", "partial_json": input.to_string()})])
    }

    fn end(&mut self, has_tools: bool) -> io::Result<()> {
        self.end_text()?;
        let delta =
            json!({"stop_reason": if has_tools { "tool_use" } else { "end_turn" }, "stop_sequence": null});
        self.out.named("message_delta", json!({"delta": delta, "usage": {"output_tokens": 20}}))?;
        self.out.named("message_stop", json!({}))
    }
}
