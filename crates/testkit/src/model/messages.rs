//! Anthropic's Messages API.

use std::io;

use serde_json::{Value, json};

use super::http::EventStream;
use super::writer::ReplyWriter;

pub fn empty_message(number: usize, request: &Value) -> Value {
    json!({
        "id": format!("msg_{number}"),
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "usage": {"input_tokens": 100, "output_tokens": 1},
    })
}

pub struct Writer {
    out: EventStream,
    block_index: usize,
    is_in_text_block: bool,
}

impl Writer {
    pub fn begin(mut out: EventStream, number: usize, request: &Value) -> io::Result<Self> {
        out.send_named("message_start", json!({"message": empty_message(number, request)}))?;
        Ok(Self { out, block_index: 0, is_in_text_block: false })
    }

    fn begin_block(&mut self, block: Value) -> io::Result<()> {
        self.out.send_named("content_block_start", json!({"index": self.block_index, "content_block": block}))
    }

    fn send_delta(&mut self, delta: Value) -> io::Result<()> {
        self.out.send_named("content_block_delta", json!({"index": self.block_index, "delta": delta}))
    }

    fn end_block(&mut self) -> io::Result<()> {
        self.out.send_named("content_block_stop", json!({"index": self.block_index}))?;
        self.block_index += 1;
        Ok(())
    }

    fn end_text(&mut self) -> io::Result<()> {
        if self.is_in_text_block {
            self.is_in_text_block = false;
            self.end_block()?;
        }
        Ok(())
    }

    fn send_block(&mut self, start: Value, deltas: impl IntoIterator<Item = Value>) -> io::Result<()> {
        self.end_text()?;
        self.begin_block(start)?;
        for delta in deltas {
            self.send_delta(delta)?;
        }
        self.end_block()
    }
}

impl ReplyWriter for Writer {
    fn word(&mut self, word: &str) -> io::Result<()> {
        if !self.is_in_text_block {
            self.is_in_text_block = true;
            self.begin_block(json!({"type": "text", "text": ""}))?;
        }
        self.send_delta(json!({"type": "text_delta", "text": word}))
    }

    fn think(&mut self, text: &str) -> io::Result<()> {
        let deltas = [
            json!({"type": "thinking_delta", "thinking": text}),
            json!({"type": "signature_delta", "signature": "c2ln"}),
        ];
        self.send_block(json!({"type": "thinking", "thinking": "", "signature": ""}), deltas)
    }

    fn tool(&mut self, id: &str, name: &str, input: &Value) -> io::Result<()> {
        let start = json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}});
        self.send_block(start, [json!({"type": "input_json_delta", "partial_json": input.to_string()})])
    }

    fn end(&mut self, has_tools: bool) -> io::Result<()> {
        self.end_text()?;
        let stop_reason = if has_tools { "tool_use" } else { "end_turn" };
        let delta = json!({"stop_reason": stop_reason, "stop_sequence": null});
        self.out.send_named("message_delta", json!({"delta": delta, "usage": {"output_tokens": 20}}))?;
        self.out.send_named("message_stop", json!({}))
    }
}
