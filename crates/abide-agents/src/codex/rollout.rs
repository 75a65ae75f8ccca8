//! Codex's own transcripts, which it calls rollouts. A current one holds each item as the user saw it. An
//! older one has only what the model saw, and events for the messages.

use std::path::Path;

use abide_core::agent::{ToolCall, ToolResult};
use abide_core::model::{Action, Author, HistoryEntry, TextKind, ToolState, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::children::{name_from_path, name_from_prompt};
use super::config::HOME;
use super::permissions::terminal_args;
use super::tools::{end_state, file_diff, without_shell};
use crate::diff;
use crate::history::{HistoryFormat, OpenCalls, OpenSessions, ParsedEntry, ParsedLine};
use crate::json::Lenient;
use crate::titles::{relative, tool_call};

/// The kinds of row that are known, and hold nothing of the conversation.
const BOOKKEEPING: [&str; 3] = ["world_state", "token_usage_record", "inter_agent_communication_metadata"];
const UUID_BYTES: usize = 36;

pub fn history_format<Reader>(new_reader: fn() -> Reader) -> HistoryFormat<Reader> {
    HistoryFormat {
        home: HOME,
        transcripts_dir: "sessions",
        transcripts_depth: 4,
        session_of,
        session_dir: |_| None,
        open_sessions: OpenSessions::LockFiles("thread-writer-locks"),
        terminal_args,
        wake_ups: None,
        new_reader,
    }
}

/// A rollout's name is `rollout-TIME-UUID.jsonl`.
fn session_of(path: &Path) -> Option<&str> {
    let stem = path.file_name()?.to_str()?.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
    let uuid_start = stem.len().checked_sub(UUID_BYTES)?;
    stem.get(uuid_start..)
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RolloutReader {
    pub(crate) calls: OpenCalls,
    /// It is `None` until the first line has been read.
    dir: Option<String>,
    #[serde(rename = "is_older")]
    is_older_format: bool,
    /// A subagent's rollout starts with a copy of its parent's, up to the row with this ordinal.
    #[serde(rename = "own_from")]
    first_own_row: u64,
    /// Whether a turn has begun, and its message has not come.
    #[serde(rename = "is_opening")]
    awaits_prompt: bool,
}

impl RolloutReader {
    pub(crate) fn read(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        let payload = &row["payload"];
        match (row["type"].text(), payload["type"].text()) {
            ("session_meta", _) if self.dir.is_none() => self.read_first_row(payload, parsed),
            _ if row["ordinal"].count() < self.first_own_row => {}
            ("event_msg", "task_started") => self.awaits_prompt = true,
            ("event_msg", "turn_aborted") => {
                self.calls.cut_off(by, parsed);
                parsed.add(HistoryEntry::Stopped);
            }
            ("event_msg", "task_complete") if payload["error"].is_object() => {
                parsed.add(HistoryEntry::Failed(payload["error"]["message"].text().into()));
            }
            ("event_msg", "token_count") if payload["info"].is_object() => {
                let tokens = &payload["info"]["last_token_usage"];
                parsed.add(HistoryEntry::Used(Usage {
                    input_tokens: tokens["input_tokens"].count(),
                    output_tokens: tokens["output_tokens"].count(),
                    cost_usd: 0.0,
                }));
            }
            ("event_msg", "item_completed") if !self.is_older_format => {
                self.read_item(&payload["item"], by, parsed);
            }
            ("event_msg" | "response_item", _) if self.is_older_format => {
                self.read_older_item(payload, by, parsed);
            }
            ("turn_context", _) => {
                // The first line names the directory too, but it may have been torn.
                parsed.session.dir = payload["cwd"].string();
                if let Some(model) = payload["model"].string() {
                    parsed.add(HistoryEntry::Model(model));
                }
            }
            ("compacted", _) => parsed.add(HistoryEntry::Divider("Conversation compacted".into())),
            ("event_msg" | "response_item" | "session_meta", _) => {}
            (kind, _) if BOOKKEEPING.contains(&kind) => {}
            (kind, _) => parsed.skip_unknown(kind),
        }
    }

    fn read_first_row(&mut self, meta: &Value, parsed: &mut ParsedLine) {
        self.dir = Some(meta["cwd"].text().into());
        self.is_older_format = meta["history_mode"] != "paginated";
        self.first_own_row = meta["subagent_history_start_ordinal"].count();
        parsed.session.dir = self.dir.clone();
        parsed.session.is_subagent = !meta["source"]["subagent"].is_null();
    }

    fn add_user_message(&mut self, text: String, by: &Author, parsed: &mut ParsedLine) {
        if self.awaits_prompt || self.is_older_format {
            self.awaits_prompt = false;
            self.calls.cut_off(by, parsed);
            parsed.add(HistoryEntry::Turn(Some(text)));
        } else {
            parsed.add(HistoryEntry::Steer(text));
        }
    }

    /// Work with no message before it is a turn that Codex began by itself.
    fn add_work(&mut self, entry: ParsedEntry, parsed: &mut ParsedLine) {
        if self.awaits_prompt {
            self.awaits_prompt = false;
            parsed.add(HistoryEntry::Turn(None));
        }
        parsed.entries.push(entry);
    }

    fn read_item(&mut self, item: &Value, by: &Author, parsed: &mut ParsedLine) {
        let text = |kind, text| ParsedEntry::Conversation(HistoryEntry::Text(by.clone(), kind, text));
        let tool = |call, output| {
            let result = ToolResult { state: end_state(item), output, diff: None };
            ParsedEntry::Conversation(HistoryEntry::Tool(by.clone(), call, result))
        };
        let entry = match item["type"].text() {
            "UserMessage" => return self.add_user_message(text_of(&item["content"]), by, parsed),
            "AgentMessage" => text(TextKind::Message, text_of(&item["content"])),
            "Plan" => text(TextKind::Message, item["text"].text().into()),
            "Reasoning" => text(TextKind::Reasoning, text_of(&item["summary_text"])),
            "CommandExecution" => {
                tool(command_call(&item["command"]), item["aggregated_output"].text().into())
            }
            "FileChange" => ParsedEntry::Conversation(self.edit_entry(item, by)),
            "McpToolCall" => {
                let title = format!("{}: {}", item["server"].text(), item["tool"].text());
                let call = tool_call("mcpToolCall", Action::Other, &title, item["arguments"].to_string());
                let error = item["error"]["message"].string();
                tool(call, error.unwrap_or_else(|| text_of(&item["result"]["content"])))
            }
            "WebSearch" => {
                let title = format!("Search the web for {}", item["query"].text());
                tool(tool_call("webSearch", Action::Fetch, &title, String::new()), String::new())
            }
            "SubAgentActivity" if item["kind"] == "started" => ParsedEntry::Subagent {
                id: item["agent_thread_id"].text().into(),
                name: name_from_path(item["agent_path"].text()),
            },
            "CollabAgentToolCall" if item["tool"] == "spawn_agent" => ParsedEntry::Subagent {
                id: item["receiver_thread_ids"][0].text().into(),
                name: name_from_prompt(item["prompt"].text()),
            },
            "SubAgentActivity" | "CollabAgentToolCall" | "ContextCompaction" => return,
            kind => return parsed.skip_unknown(kind),
        };
        self.add_work(entry, parsed);
    }

    fn edit_entry(&self, item: &Value, by: &Author) -> HistoryEntry {
        let mut names = Vec::new();
        let mut diffs = Vec::new();
        for (path, change) in item["changes"].fields() {
            let name = relative(path, self.dir.as_deref().unwrap_or_default());
            let text = change["content"].as_str().unwrap_or(change["unified_diff"].text());
            names.push(name);
            diffs.push(file_diff(name, change["type"].text(), text));
        }
        let call =
            tool_call("fileChange", Action::Edit, &format!("Edit {}", names.join(", ")), String::new());
        let output = diffs.join("\n");
        let result = match end_state(item) {
            ToolState::Completed => diff::result(output),
            state => ToolResult { state, output, diff: None },
        };
        HistoryEntry::Tool(by.clone(), call, result)
    }

    fn read_older_item(&mut self, item: &Value, by: &Author, parsed: &mut ParsedLine) {
        let entry = match item["type"].text() {
            "user_message" => return self.add_user_message(item["message"].text().into(), by, parsed),
            "agent_message" if item["message"].is_string() => {
                HistoryEntry::Text(by.clone(), TextKind::Message, item["message"].text().into())
            }
            "agent_reasoning" => {
                HistoryEntry::Text(by.clone(), TextKind::Reasoning, item["text"].text().into())
            }
            "function_call" | "custom_tool_call" => {
                return self.calls.begin(item["call_id"].text(), older_call(item));
            }
            "function_call_output" | "custom_tool_call_output" => {
                let Some(call) = self.calls.end(item["call_id"].text()) else { return };
                let output = text_of(&item["output"]);
                HistoryEntry::Tool(
                    by.clone(),
                    call,
                    ToolResult { state: ToolState::Completed, output, diff: None },
                )
            }
            _ => return,
        };
        self.add_work(ParsedEntry::Conversation(entry), parsed);
    }
}

/// Content is a string or a list of parts. A part that has no text shows as its type.
fn text_of(content: &Value) -> String {
    if let Some(text) = content.string() {
        return text;
    }
    let mut texts = Vec::new();
    for part in content.list() {
        let text = part.string().or(part["text"].string());
        texts.push(text.unwrap_or_else(|| format!("[{}]", part["type"].text())));
    }
    texts.join("\n")
}

/// A command is saved as one line or as a list of words.
fn command_call(command: &Value) -> ToolCall {
    let line = match command.string() {
        Some(line) => line,
        None => {
            let words = command.list().iter().map(Value::text);
            without_shell(&shlex::try_join(words).unwrap_or_default())
        }
    };
    tool_call("commandExecution", Action::Run, &line, line.clone())
}

fn older_call(item: &Value) -> ToolCall {
    let name = item["name"].text();
    let input = item["arguments"].as_str().unwrap_or(item["input"].text());
    let arguments: Value = serde_json::from_str(input).unwrap_or_default();
    let command = [&arguments["cmd"], &arguments["command"]].into_iter().find(|command| !command.is_null());
    match command {
        Some(command) => command_call(command),
        None => tool_call(name, Action::Other, name, input.into()),
    }
}
