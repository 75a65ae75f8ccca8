//! OpenAI's Responses API, with Codex's tools.

use std::io;

use serde_json::{Value, json};

use super::http::EventStream;
use super::writer::ReplyWriter;

pub struct Writer {
    out: EventStream,
    number: usize,
    items_done: usize,
    /// The text so far of the message that is streaming.
    open_text: Option<String>,
    /// Current models call tools from a script, and have the newer protocol for subagents.
    is_current_model: bool,
}

impl Writer {
    pub fn begin(mut out: EventStream, number: usize, request: &Value) -> io::Result<Self> {
        out.send_named("response.created", json!({"response": {"id": format!("resp_{number}")}}))?;
        let is_current_model = request["model"].as_str().unwrap().starts_with("gpt-6");
        Ok(Self { out, number, items_done: 0, open_text: None, is_current_model })
    }

    fn item_id(&self, prefix: &str) -> String {
        format!("{prefix}_{}_{}", self.number, self.items_done)
    }

    fn message(&self, content: Value) -> Value {
        json!({"type": "message", "role": "assistant", "id": self.item_id("msg"), "content": content})
    }

    fn begin_item(&mut self, item: Value) -> io::Result<()> {
        self.out.send_named("response.output_item.added", json!({"item": item}))
    }

    fn finish_item(&mut self, item: Value) -> io::Result<()> {
        self.items_done += 1;
        self.out.send_named("response.output_item.done", json!({"item": item}))
    }

    fn end_text(&mut self) -> io::Result<()> {
        let Some(text) = self.open_text.take() else { return Ok(()) };
        let message = self.message(json!([{"type": "output_text", "text": text}]));
        self.finish_item(message)
    }

    /// Turns a call of one of Claude Code's tools into a call of Codex's.
    fn codex_call(&self, name: &str, input: &Value) -> Value {
        if let Some(tool) = name.strip_prefix("mcp__abide__") {
            return function_call(Some("mcp__abide"), tool, input);
        }
        match name {
            "Bash" if self.is_current_model => script_call("exec_command", &command_arguments(input)),
            "Bash" => function_call(None, "exec_command", &command_arguments(input)),
            "Write" => script_call("apply_patch", &json!(patch_that_adds_file(input))),
            "Agent" if self.is_current_model => {
                let arguments = json!({"task_name": input["description"], "message": input["prompt"]});
                function_call(Some("collaboration"), "spawn_agent", &arguments)
            }
            "Agent" => {
                function_call(Some("multi_agent_v1"), "spawn_agent", &json!({"message": input["prompt"]}))
            }
            "followup_task" => function_call(Some("collaboration"), name, input),
            "sleep" => function_call(Some("clock"), name, input),
            _ if name.starts_with("mcp__") || name.starts_with("goals__") => script_call(name, input),
            _ => function_call(None, name, input),
        }
    }
}

impl ReplyWriter for Writer {
    fn word(&mut self, word: &str) -> io::Result<()> {
        if self.open_text.is_none() {
            self.begin_item(self.message(json!([])))?;
        }
        self.open_text.get_or_insert_default().push_str(word);
        let delta = json!({"item_id": self.item_id("msg"), "delta": word});
        self.out.send_named("response.output_text.delta", delta)
    }

    fn think(&mut self, text: &str) -> io::Result<()> {
        self.end_text()?;
        let id = self.item_id("rs");
        self.begin_item(json!({"type": "reasoning", "id": id, "summary": []}))?;
        let delta = json!({"item_id": id, "summary_index": 0, "delta": text});
        self.out.send_named("response.reasoning_summary_text.delta", delta)?;
        let summary = json!([{"type": "summary_text", "text": text}]);
        self.finish_item(json!({"type": "reasoning", "id": id, "summary": summary}))
    }

    fn tool(&mut self, id: &str, name: &str, input: &Value) -> io::Result<()> {
        self.end_text()?;
        let mut item = self.codex_call(name, input);
        item["call_id"] = json!(format!("call_{id}"));
        self.finish_item(item)
    }

    fn end(&mut self, _has_tools: bool) -> io::Result<()> {
        self.end_text()?;
        let usage = json!({"input_tokens": 100, "output_tokens": 20, "total_tokens": 120});
        let response = json!({"id": format!("resp_{}", self.number), "usage": usage});
        self.out.send_named("response.completed", json!({"response": response}))
    }
}

fn function_call(namespace: Option<&str>, name: &str, arguments: &Value) -> Value {
    json!({"type": "function_call", "namespace": namespace, "name": name, "arguments": arguments.to_string()})
}

/// Calls a tool from a script, as current models do.
fn script_call(tool: &str, argument: &Value) -> Value {
    let script = format!("// @exec: {{\"yield_time_ms\": 30000}}\ntext(await tools.{tool}({argument}));");
    json!({"type": "custom_tool_call", "name": "exec", "input": script})
}

fn command_arguments(bash_input: &Value) -> Value {
    // Codex moves a command to the background after this wait, and its default is short.
    let wait_ms = if bash_input["run_in_background"] == true { 250 } else { 30_000 };
    json!({"cmd": bash_input["command"], "yield_time_ms": wait_ms, "login": false})
}

fn patch_that_adds_file(write_input: &Value) -> String {
    let path = write_input["file_path"].as_str().unwrap();
    let content = write_input["content"].as_str().unwrap();
    let added_lines: String = content.lines().map(|line| format!("+{line}\n")).collect();
    format!("*** Begin Patch\n*** Add File: {path}\n{added_lines}*** End Patch")
}
