//! Codex's own transcripts, which it calls rollouts. A current one holds each item as the user saw it. An
//! older one has only what the model saw, and events for the messages.

mod older;
mod parts;

use std::path::Path;

use abide_core::agent::ToolResult;
use abide_core::model::{Action, Author, HistoryEntry, TextKind, Time, ToolState, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::parts::{add_images, command_call, text_of, users_words};
use super::children::{name_from_path, name_from_prompt};
use super::config::HOME;
use super::permissions::terminal_args;
use super::tools::{end_state, file_diff};
use crate::diff;
use crate::history::{
    Base, HistoryFormat, OpenCalls, OpenSessions, ParsedEntry, ParsedLine, TitleIndex, TranscriptName,
    input_named,
};
use crate::json::{Lenient, parse_object};
use crate::titles::{relative, tool_call};

/// The kinds of row that are known, and hold nothing of the conversation.
const BOOKKEEPING: [&str; 3] = ["world_state", "token_usage_record", "inter_agent_communication_metadata"];
const UUID_BYTES: usize = 36;
/// Earlier versions than 0.34 saved no event for a message.
const FIRST_VERSION_WITH_EVENTS: u64 = 34;

pub fn history_format<Reader>(new_reader: fn() -> Reader) -> HistoryFormat<Reader> {
    HistoryFormat {
        home: HOME,
        transcript_dirs: &["sessions", "archived_sessions"],
        transcripts_depth: 4,
        name_of,
        id_chars_in_name: None,
        session_dir: |_| None,
        base_of: Some(base_of),
        titles: Some(TitleIndex {
            file: "session_index.jsonl",
            session_field: "id",
            title_field: "thread_name",
        }),
        database: None,
        open_sessions: OpenSessions::LockFiles("thread-writer-locks"),
        terminal: Some(|surroundings, session, mode| Some(terminal_args(surroundings, session, mode))),
        wake_ups: None,
        clean_up: None,
        forking: Some(super::forking::FORKING),
        moving: super::forking::FORKING,
        new_reader: Some(new_reader),
    }
}

/// A rollout's name is `rollout-TIME-THREAD.jsonl`, or `rollout-TIME-THREAD_ROLLOUT.jsonl` after a revert.
/// Codex compresses an old one, and its name then ends in `.zst` too.
fn name_of(path: &Path) -> Option<TranscriptName<'_>> {
    let name = path.file_name()?.to_str()?.strip_prefix("rollout-")?;
    let stem = name.trim_end_matches(".zst").strip_suffix(".jsonl")?;
    let (up_to_thread, rollout) = stem.split_once('_').unzip();
    let up_to_thread = up_to_thread.unwrap_or(stem);
    let thread = up_to_thread.get(up_to_thread.len().checked_sub(UUID_BYTES)?..)?;
    Some(TranscriptName { file_id: rollout.unwrap_or(thread), ..TranscriptName::of(thread) })
}

/// A fork or a revert goes on from a point in another rollout. A subagent's may too, but that part is its parent's work.
fn base_of(first_line: &[u8]) -> Option<Base> {
    let row = parse_object(first_line).ok()?;
    let meta = &row["payload"];
    if !meta["source"]["subagent"].is_null() {
        return None;
    }
    let base = &meta["history_base"];
    Some(Base { file_id: base["thread_id"].string()?, bytes: base["end_byte_offset"].as_u64()? })
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RolloutReader {
    pub(crate) calls: OpenCalls,
    /// It is `None` until the first line has been read.
    dir: Option<String>,
    #[serde(rename = "is_older")]
    is_older_format: bool,
    /// In the oldest formats, messages have to be taken from what the model saw.
    lacks_events: bool,
    /// In the very first format, only the first row has a time.
    began_at: Option<Time>,
    /// A subagent's rollout starts with a copy of its parent's, up to the row with this ordinal.
    #[serde(rename = "own_from")]
    first_own_row: u64,
    /// Whether a turn has begun, and its message has not come.
    #[serde(rename = "is_opening")]
    awaits_prompt: bool,
    /// The session's total at the last count of tokens. Codex repeats a count with each change of its rate limits.
    counted_tokens: Option<u64>,
}

impl RolloutReader {
    pub(crate) fn read(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        let payload = &row["payload"];
        if payload.is_null() && (self.began_at.is_some() || row["type"].is_null()) {
            return self.read_bare_row(row, by, parsed);
        }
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
            ("event_msg", "thread_rolled_back") => parsed.add(HistoryEntry::gone_back()),
            ("event_msg", "token_count") if payload["info"].is_object() => {
                self.count_tokens(&payload["info"], parsed)
            }
            ("event_msg", "item_completed") if !self.is_older_format => {
                self.read_item(&payload["item"], by, parsed);
            }
            ("event_msg", _) if self.is_older_format && !self.lacks_events => {
                self.read_older_event(payload, by, parsed)
            }
            ("response_item", _) if self.is_older_format => self.read_model_item(payload, by, parsed),
            ("response_item", "message") if payload["role"] == "user" => {
                add_images(&payload["content"], parsed)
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
        let minor_version =
            meta["cli_version"].text().strip_prefix("0.").and_then(|rest| rest.split('.').next());
        let minor_version = minor_version.and_then(|minor| minor.parse::<u64>().ok());
        self.dir = Some(meta["cwd"].text().into());
        self.is_older_format = meta["history_mode"] != "paginated";
        // A build from source calls itself 0.0.0.
        self.lacks_events =
            minor_version.is_some_and(|minor| (1..FIRST_VERSION_WITH_EVENTS).contains(&minor));
        self.first_own_row = meta["subagent_history_start_ordinal"].count();
        parsed.session.dir = self.dir.clone();
        parsed.session.is_subagent = !meta["source"]["subagent"].is_null();
    }

    fn count_tokens(&mut self, info: &Value, parsed: &mut ParsedLine) {
        let total = info["total_token_usage"]["total_tokens"].as_u64();
        if total.is_some() && total == self.counted_tokens {
            return;
        }
        self.counted_tokens = total;
        let tokens = &info["last_token_usage"];
        parsed.add(HistoryEntry::Used(Usage {
            input_tokens: tokens["input_tokens"].count(),
            output_tokens: tokens["output_tokens"].count(),
            cost_usd: 0.0,
        }));
    }

    fn add_user_message(&mut self, content: &Value, by: &Author, parsed: &mut ParsedLine) {
        let message = users_words(content).into();
        if self.awaits_prompt || self.is_older_format {
            self.awaits_prompt = false;
            self.calls.cut_off(by, parsed);
            parsed.add(HistoryEntry::Turn(Some(message)));
        } else {
            parsed.add(HistoryEntry::Steer(message));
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
            "UserMessage" => {
                parsed.input = input_named(item["client_id"].text(), "abide-");
                return self.add_user_message(&item["content"], by, parsed);
            }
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
            "ImageView" => {
                let title = format!("Look at {}", item["path"].text());
                tool(tool_call("imageView", Action::Read, &title, String::new()), String::new())
            }
            "SubAgentActivity" if item["kind"] == "started" => ParsedEntry::Subagent {
                id: item["agent_thread_id"].text().into(),
                name: name_from_path(item["agent_path"].text()),
                call: None,
            },
            "CollabAgentToolCall" if item["tool"] == "spawn_agent" => ParsedEntry::Subagent {
                id: item["receiver_thread_ids"][0].text().into(),
                name: name_from_prompt(item["prompt"].text()),
                call: None,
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
}
