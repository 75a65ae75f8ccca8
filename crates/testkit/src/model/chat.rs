//! OpenAI's Chat Completions API, with OpenCode's tools.

use std::io;

use serde_json::{Value, json};

use super::http::EventStream;
use super::writer::ReplyWriter;

pub struct Writer {
    out: EventStream,
    tool_calls_sent: usize,
}

impl Writer {
    pub fn new(out: EventStream) -> Self {
        Self { out, tool_calls_sent: 0 }
    }

    fn send_delta(&mut self, delta: Value) -> io::Result<()> {
        self.out.send_data(json!({"id": "reply", "choices": [{"index": 0, "delta": delta}]}))
    }
}

impl ReplyWriter for Writer {
    fn word(&mut self, word: &str) -> io::Result<()> {
        self.send_delta(json!({"content": word}))
    }

    fn think(&mut self, text: &str) -> io::Result<()> {
        self.send_delta(json!({"reasoning_content": text}))
    }

    fn tool(&mut self, id: &str, name: &str, input: &Value) -> io::Result<()> {
        let call = json!({
            "index": self.tool_calls_sent,
            "id": format!("call_{id}"),
            "type": "function",
            "function": opencode_function(name, input),
        });
        self.tool_calls_sent += 1;
        self.send_delta(json!({"tool_calls": [call]}))
    }

    fn end(&mut self, has_tools: bool) -> io::Result<()> {
        let finish_reason = if has_tools { "tool_calls" } else { "stop" };
        let choice = json!({"index": 0, "delta": {}, "finish_reason": finish_reason});
        let usage = json!({"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120});
        self.out.send_data(json!({"id": "reply", "choices": [choice], "usage": usage}))?;
        self.out.send_data("[DONE]")
    }
}

/// Turns a call of one of Claude Code's tools into a call of OpenCode's.
fn opencode_function(name: &str, input: &Value) -> Value {
    match name {
        "Bash" => {
            let workdir = input["workdir"].as_str().unwrap_or(".");
            function(
                "bash",
                &json!({"command": input["command"], "description": "A command", "workdir": workdir}),
            )
        }
        "Write" => function("write", &json!({"filePath": input["file_path"], "content": input["content"]})),
        "Agent" => {
            let subagent_type = if input["description"] == "explore" { "explore" } else { "general" };
            let arguments = json!({
                "description": input["description"],
                "prompt": input["prompt"],
                "subagent_type": subagent_type,
                "background": input["run_in_background"],
            });
            function("task", &arguments)
        }
        "AskUserQuestion" => function("question", input),
        _ => function(&name.trim_start_matches("mcp__").replace("__", "_"), input),
    }
}

fn function(name: &str, arguments: &Value) -> Value {
    json!({"name": name, "arguments": arguments.to_string()})
}
