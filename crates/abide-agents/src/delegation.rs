//! abide's own MCP server, as every adapter knows it.

use serde_json::Value;

use crate::json::Lenient;

pub const SERVER: &str = "abide";
/// A wait lasts as long as the work does. This is nearly the longest timer that JavaScript has.
pub const TIMEOUT_MS: u64 = 2_000_000_000;

/// Returns the title for a call of one of the server's tools, or `None` for any other tool.
pub fn title(tool: &str, input: &Value) -> Option<String> {
    let title = match tool {
        "spawn_subagent" => format!("Delegate to {}", input["name"].as_str().unwrap_or("a subagent")),
        "message_subagent" => format!("Message a subagent: {}", input["prompt"].text()),
        "wait_subagents" => "Wait for subagents".into(),
        "stop_subagent" => "Stop a subagent".into(),
        "list_subagents" => "List subagents".into(),
        "read_subagent" => "Read a subagent's report".into(),
        _ => return None,
    };
    Some(title)
}

/// Does the same for an agent that puts `prefix` before each tool's name.
pub fn title_with_prefix(prefix: &str, name: &str, input: &Value) -> Option<String> {
    title(name.strip_prefix(prefix)?, input)
}
