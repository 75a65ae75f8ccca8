//! OpenAI's Chat Completions API, with OpenCode's tools.

use std::io;

use serde_json::{Value, json};

use super::api::{Events, Stream};

pub struct Reply {
    out: Events,
    calls: usize,
}

impl Reply {
    pub fn new(out: Events) -> Self {
        Self { out, calls: 0 }
    }

    fn delta(&mut self, delta: Value) -> io::Result<()> {
        self.out.data(json!({"id": "reply", "choices": [{"index": 0, "delta": delta}]}))
    }
}

impl Stream for Reply {
    fn word(&mut self, word: &str) -> io::Result<()> {
        self.delta(json!({"content": word}))
    }

    fn think(&mut self, text: &str) -> io::Result<()> {
        self.delta(json!({"reasoning_content": text}))
    }

    fn tool(&mut self, id: &str, name: &str, input: &Value) -> io::Result<()> {
        let (name, input) = match name {
            "Bash" => (
                "bash".into(),
                json!({"command": input["command"], "description": "A command", "workdir": input["workdir"].as_str().unwrap_or(".")}),
            ),
            "Write" => ("write".into(), json!({"filePath": input["file_path"], "content": input["content"]})),
            "Agent" => {
                let (description, prompt, background) =
                    (&input["description"], &input["prompt"], &input["run_in_background"]);
                (
                    "task".into(),
                    json!({"description": description, "prompt": prompt, "subagent_type": if description == "explore" { "explore" } else { "general" }, "background": background}),
                )
            }
            "AskUserQuestion" => ("question".into(), input.clone()),
            _ => (name.trim_start_matches("mcp__").replace("__", "_"), input.clone()),
        };
        self.calls += 1;
        let function = json!({"name": name, "arguments": input.to_string()});
        self.delta(json!({"tool_calls": [{"index": self.calls - 1, "id": format!("call_{id}"), "type": "function", "function": function}]}))
    }

    fn end(&mut self, has_tools: bool) -> io::Result<()> {
        let choice =
            json!({"index": 0, "delta": {}, "finish_reason": if has_tools { "tool_calls" } else { "stop" }});
        let usage = json!({"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120});
        self.out.data(json!({"id": "reply", "choices": [choice], "usage": usage}))?;
        self.out.data("[DONE]")
    }
}
