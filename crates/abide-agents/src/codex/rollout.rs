//! Codex's own transcripts, which it calls rollouts. A current one holds each item as the user saw it. An
//! older one has only what the model saw, and events for the messages.

use std::path::Path;

use abide_core::agent::ToolCall;
use abide_core::model::{Action, Author, HistoryEntry, TextKind, ToolState, Usage, headline};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::items::command;
use crate::archive::{self, Calls, Entry, HistoryFormat, ParsedLine, Presence, result};
use crate::json::Lenient;
use crate::{TITLE_CHARS, diff, relative};

pub const ARCHIVE: HistoryFormat = HistoryFormat {
    root: super::config::HOME,
    transcripts: ("sessions", 4),
    owner,
    own_dir: |_| None,
    presence: Presence::Locks("thread-writer-locks"),
    terminal_args: super::permissions::terminal_args,
    wake_ups: None,
    reader: || archive::HistoryReader::Codex(HistoryReader::default()),
};

const BOOKKEEPING: [&str; 3] = ["world_state", "token_usage_record", "inter_agent_communication_metadata"];
const UUID_BYTES: usize = 36;

fn owner(path: &Path) -> Option<&str> {
    let stem = path.file_name()?.to_str()?.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
    stem.get(stem.len().checked_sub(UUID_BYTES)?..)
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HistoryReader {
    pub(crate) calls: Calls,
    /// `None` until the first line has been read.
    dir: Option<String>,
    is_older: bool,
    /// A subagent's starts with a copy of its parent's, up to this line.
    own_from: u64,
    /// A turn has begun, and its message has not come.
    is_opening: bool,
}

fn texts(parts: &Value) -> String {
    let text = |part: &Value| {
        part.owned().or(part["text"].owned()).unwrap_or_else(|| format!("[{}]", part["type"].text()))
    };
    parts.owned().unwrap_or_else(|| parts.list().iter().map(text).collect::<Vec<_>>().join("\n"))
}

fn tool(name: &str, action: Action, title: &str, input: String) -> ToolCall {
    ToolCall { name: name.into(), action, title: headline(title, TITLE_CHARS), input }
}

fn run(words: &Value) -> ToolCall {
    let line = words.owned().unwrap_or_else(|| {
        command(&shlex::try_join(words.list().iter().map(Value::text)).unwrap_or_default())
    });
    tool("commandExecution", Action::Run, &line, line.clone())
}

impl HistoryReader {
    pub(crate) fn read(&mut self, row: &Value, by: &Author, heard: &mut ParsedLine) {
        let about = &row["payload"];
        match (row["type"].text(), about["type"].text()) {
            ("session_meta", _) if self.dir.is_none() => {
                (self.dir, self.is_older) =
                    (Some(about["cwd"].text().into()), about["history_mode"] != "paginated");
                self.own_from = about["subagent_history_start_ordinal"].count();
                (heard.opening.dir, heard.opening.is_subagents) =
                    (self.dir.clone(), !about["source"]["subagent"].is_null());
            }
            _ if row["ordinal"].count() < self.own_from => {}
            ("event_msg", "task_started") => self.is_opening = true,
            ("event_msg", "turn_aborted") => {
                self.calls.cut_off(by, heard);
                heard.tell(HistoryEntry::Stopped);
            }
            ("event_msg", "task_complete") if about["error"].is_object() => {
                heard.tell(HistoryEntry::Failed(about["error"]["message"].text().into()))
            }
            ("event_msg", "token_count") if about["info"].is_object() => {
                let tokens = |name: &str| about["info"]["last_token_usage"][name].count();
                heard.tell(HistoryEntry::Used(Usage {
                    input_tokens: tokens("input_tokens"),
                    output_tokens: tokens("output_tokens"),
                    cost_usd: 0.0,
                }));
            }
            ("event_msg", "item_completed") if !self.is_older => self.item(&about["item"], by, heard),
            ("event_msg" | "response_item", kind) if self.is_older => self.older_item(kind, about, by, heard),
            ("turn_context", _) => {
                // In case the first line was torn.
                heard.opening.dir = about["cwd"].owned();
                heard
                    .entries
                    .extend(about["model"].owned().map(|name| Entry::HistoryEntry(HistoryEntry::Model(name))))
            }
            ("compacted", _) => heard.tell(HistoryEntry::Divider("Conversation compacted".into())),
            ("event_msg" | "response_item" | "session_meta", _) => {}
            (kind, _) if BOOKKEEPING.contains(&kind) => {}
            (kind, _) => heard.unknown(kind),
        }
    }

    fn message(&mut self, text: String, by: &Author, heard: &mut ParsedLine) {
        if std::mem::take(&mut self.is_opening) || self.is_older {
            self.calls.cut_off(by, heard);
            heard.tell(HistoryEntry::Turn(Some(text)));
        } else {
            heard.tell(HistoryEntry::Steer(text));
        }
    }

    /// Work with no message before it is a turn that Codex began by itself.
    fn work(&mut self, entry: Entry, heard: &mut ParsedLine) {
        if std::mem::take(&mut self.is_opening) {
            heard.tell(HistoryEntry::Turn(None));
        }
        heard.entries.push(entry);
    }

    fn item(&mut self, item: &Value, by: &Author, heard: &mut ParsedLine) {
        let state = match item["status"].text() {
            "declined" => ToolState::Denied,
            "failed" => ToolState::Failed,
            _ => ToolState::Completed,
        };
        let ended =
            |call, output| Entry::HistoryEntry(HistoryEntry::Tool(by.clone(), call, result(state, output)));
        let entry = match item["type"].text() {
            "UserMessage" => return self.message(texts(&item["content"]), by, heard),
            "AgentMessage" => Entry::HistoryEntry(HistoryEntry::Text(
                by.clone(),
                TextKind::Message,
                texts(&item["content"]),
            )),
            "Plan" => Entry::HistoryEntry(HistoryEntry::Text(
                by.clone(),
                TextKind::Message,
                item["text"].text().into(),
            )),
            "Reasoning" => Entry::HistoryEntry(HistoryEntry::Text(
                by.clone(),
                TextKind::Reasoning,
                texts(&item["summary_text"]),
            )),
            "CommandExecution" => ended(run(&item["command"]), item["aggregated_output"].text().into()),
            "FileChange" => {
                let (title, patch) = self.patch(&item["changes"]);
                let result =
                    if state == ToolState::Completed { diff::result(patch) } else { result(state, patch) };
                Entry::HistoryEntry(HistoryEntry::Tool(
                    by.clone(),
                    tool("fileChange", Action::Edit, &title, String::new()),
                    result,
                ))
            }
            "McpToolCall" => {
                let title = format!("{}: {}", item["server"].text(), item["tool"].text());
                let output =
                    item["error"]["message"].owned().unwrap_or_else(|| texts(&item["result"]["content"]));
                ended(tool("mcpToolCall", Action::Other, &title, item["arguments"].to_string()), output)
            }
            "WebSearch" => ended(
                tool(
                    "webSearch",
                    Action::Fetch,
                    &format!("Search the web for {}", item["query"].text()),
                    String::new(),
                ),
                String::new(),
            ),
            "SubAgentActivity" if item["kind"] == "started" => {
                let name = item["agent_path"].text().rsplit('/').next().unwrap_or_default().into();
                Entry::Subagent { id: item["agent_thread_id"].text().into(), name }
            }
            "CollabAgentToolCall" if item["tool"] == "spawn_agent" => Entry::Subagent {
                id: item["receiver_thread_ids"][0].text().into(),
                name: headline(item["prompt"].text(), 40),
            },
            "SubAgentActivity" | "CollabAgentToolCall" | "ContextCompaction" => return,
            kind => return heard.unknown(kind),
        };
        self.work(entry, heard);
    }

    fn patch(&self, changes: &Value) -> (String, String) {
        let files = changes.as_object().into_iter().flatten().map(|(path, change)| {
            let name = relative(path, self.dir.as_deref().unwrap_or_default());
            (
                name,
                super::items::change(
                    name,
                    change["type"].text(),
                    change["content"].as_str().unwrap_or(change["unified_diff"].text()),
                ),
            )
        });
        let (names, patches): (Vec<_>, Vec<_>) = files.unzip();
        (format!("Edit {}", names.join(", ")), patches.join("\n"))
    }

    fn older_item(&mut self, kind: &str, item: &Value, by: &Author, heard: &mut ParsedLine) {
        let told = match kind {
            "user_message" => return self.message(item["message"].text().into(), by, heard),
            "agent_message" if item["message"].is_string() => {
                HistoryEntry::Text(by.clone(), TextKind::Message, item["message"].text().into())
            }
            "agent_reasoning" => {
                HistoryEntry::Text(by.clone(), TextKind::Reasoning, item["text"].text().into())
            }
            "function_call" | "custom_tool_call" => {
                let (name, input) =
                    (item["name"].text(), item["arguments"].as_str().unwrap_or(item["input"].text()));
                let arguments: Value = serde_json::from_str(input).unwrap_or_default();
                let command =
                    [&arguments["cmd"], &arguments["command"]].into_iter().find(|words| !words.is_null());
                return self.calls.begin(
                    item["call_id"].text(),
                    command.map_or_else(|| tool(name, Action::Other, name, input.into()), run),
                );
            }
            "function_call_output" | "custom_tool_call_output" => {
                let Some(call) = self.calls.end(item["call_id"].text()) else { return };
                HistoryEntry::Tool(by.clone(), call, result(ToolState::Completed, texts(&item["output"])))
            }
            _ => return,
        };
        self.work(Entry::HistoryEntry(told), heard);
    }
}
