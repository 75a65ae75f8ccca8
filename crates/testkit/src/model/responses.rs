//! OpenAI's Responses API, with Codex's tools.

use std::io;

use serde_json::{Value, json};

use super::api::{Events, Stream};

pub struct Reply {
    out: Events,
    number: usize,
    items: usize,
    /// The message that is streaming.
    text: Option<String>,
    /// Current models call tools from a script, and have the newer protocol for subagents.
    is_current: bool,
}

impl Reply {
    pub fn begin(mut out: Events, number: usize, request: &Value) -> io::Result<Self> {
        out.named("response.created", json!({"response": {"id": format!("resp_{number}")}}))?;
        Ok(Self {
            out,
            number,
            items: 0,
            text: None,
            is_current: request["model"].as_str().unwrap().starts_with("gpt-6"),
        })
    }

    fn id(&self, prefix: &str) -> String {
        format!("{prefix}_{}_{}", self.number, self.items)
    }

    fn message(&self, content: Value) -> Value {
        json!({"type": "message", "role": "assistant", "id": self.id("msg"), "content": content})
    }

    fn finish(&mut self, item: Value) -> io::Result<()> {
        self.items += 1;
        self.out.named("response.output_item.done", json!({"item": item}))
    }

    fn end_text(&mut self) -> io::Result<()> {
        self.text
            .take()
            .map_or(Ok(()), |text| self.finish(self.message(json!([{"type": "output_text", "text": text}]))))
    }

    fn call(&self, name: &str, input: &Value) -> Value {
        let function = |space: Option<&str>, name: &str, input: Value| json!({"type": "function_call", "namespace": space, "name": name, "arguments": input.to_string()});
        // The default wait is short, after which a command goes to the background.
        let wait_ms = if input["run_in_background"] == true { 250 } else { 30_000 };
        let command = json!({"cmd": input["command"], "yield_time_ms": wait_ms, "login": false});
        let script = |call: String| json!({"type": "custom_tool_call", "name": "exec", "input": format!("// @exec: {{\"yield_time_ms\": 30000}}\ntext(await tools.{call});")});
        match (name, self.is_current) {
            ("Bash", true) => script(format!("exec_command({command})")),
            ("Bash", false) => function(None, "exec_command", command),
            ("Write", _) => {
                let lines: String =
                    input["content"].as_str().unwrap().lines().map(|line| format!("+{line}\n")).collect();
                let patch = format!(
                    "*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch",
                    input["file_path"].as_str().unwrap()
                );
                script(format!("apply_patch({})", json!(patch)))
            }
            ("Agent", true) => function(
                Some("collaboration"),
                "spawn_agent",
                json!({"task_name": input["description"], "message": input["prompt"]}),
            ),
            ("Agent", false) => {
                function(Some("multi_agent_v1"), "spawn_agent", json!({"message": input["prompt"]}))
            }
            ("followup_task", _) => function(Some("collaboration"), name, input.clone()),
            _ if let Some(tool) = name.strip_prefix("mcp__abide__") => {
                function(Some("mcp__abide"), tool, input.clone())
            }
            _ if name.starts_with("mcp__") => script(format!("{name}({input})")),
            _ => function(None, name, input.clone()),
        }
    }
}

impl Stream for Reply {
    fn word(&mut self, word: &str) -> io::Result<()> {
        if self.text.is_none() {
            self.out.named("response.output_item.added", json!({"item": self.message(json!([]))}))?;
        }
        self.text.get_or_insert_default().push_str(word);
        self.out.named("response.output_text.delta", json!({"item_id": self.id("msg"), "delta": word}))
    }

    fn think(&mut self, text: &str) -> io::Result<()> {
        self.end_text()?;
        let id = self.id("rs");
        self.out.named(
            "response.output_item.added",
            json!({"item": {"type": "reasoning", "id": id, "summary": []}}),
        )?;
        self.out.named(
            "response.reasoning_summary_text.delta",
            json!({"item_id": id, "summary_index": 0, "delta": text}),
        )?;
        self.finish(
            json!({"type": "reasoning", "id": id, "summary": [{"type": "summary_text", "text": text}]}),
        )
    }

    fn tool(&mut self, id: &str, name: &str, input: &Value) -> io::Result<()> {
        self.end_text()?;
        let mut item = self.call(name, input);
        item["call_id"] = json!(format!("call_{id}"));
        self.finish(item)
    }

    fn end(&mut self, _: bool) -> io::Result<()> {
        self.end_text()?;
        let usage = json!({"input_tokens": 100, "output_tokens": 20, "total_tokens": 120});
        self.out.named(
            "response.completed",
            json!({"response": {"id": format!("resp_{}", self.number), "usage": usage}}),
        )
    }
}
