//! Claude Code's own transcripts. Their rows form a tree, which is read in the order in which it was written.

use std::path::Path;

use abide_core::agent::ToolResult;
use abide_core::model::{Author, HistoryEntry, Mode, ToolState, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::messages::TextBlock;
use super::modes::to_permission_mode;
use super::tools::{describe_call, diff_in, text_of};
use super::wake_ups;
use crate::diff;
use crate::history::{HistoryFormat, OpenCalls, OpenSessions, ParsedEntry, ParsedLine};
use crate::json::{Lenient, sum_of_counts};
use crate::surroundings::{AgentHome, Surroundings};

pub(super) const HOME: AgentHome = AgentHome { variable: "CLAUDE_CONFIG_DIR", default_name: ".claude" };
pub(super) const TRANSCRIPTS_DIR: &str = "projects";

/// How the kinds of row start that are known, and hold nothing of the conversation.
const BOOKKEEPING: [&str; 19] = [
    "agent-",
    "ai-title",
    "api-request",
    "atis-latch",
    "attachment",
    "call-",
    "cost-state",
    "custom-title",
    "file-history",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "system",
    "tag",
    "tools-used",
];
/// A message hangs from one of the last few rows of the turn before it.
const RECENT_ROWS: usize = 32;

pub fn history_format<Reader>(new_reader: fn() -> Reader) -> HistoryFormat<Reader> {
    HistoryFormat {
        home: HOME,
        transcripts_dir: TRANSCRIPTS_DIR,
        transcripts_depth: 2,
        session_of,
        session_dir: |transcript| Some(transcript.with_extension("")),
        open_sessions: OpenSessions::ProcessFiles("sessions"),
        terminal_args,
        wake_ups: Some(wake_ups::FILES),
        new_reader,
    }
}

fn terminal_args(_: &Surroundings, session: &str, mode: Option<&Mode>) -> Vec<String> {
    let mut args = vec!["--resume".into(), session.into()];
    if let Some(mode) = mode {
        args.push(format!("--permission-mode={}", to_permission_mode(mode)));
    }
    args
}

fn session_of(path: &Path) -> Option<&str> {
    let stem = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
    Some(stem.strip_prefix("agent-").unwrap_or(stem))
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TranscriptReader {
    pub(crate) calls: OpenCalls,
    /// The uuids of the newest rows of this turn.
    #[serde(rename = "recent")]
    recent_rows: Vec<String>,
    /// The last of the model's messages whose usage was counted. Each of its blocks is a row, with the same usage.
    #[serde(rename = "counted")]
    counted_message: String,
}

impl TranscriptReader {
    pub(crate) fn read(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        parsed.session.dir = row["cwd"].string();
        parsed.session.is_subagent = row["isSidechain"].is_true();
        if self.is_recent(&row["uuid"]) {
            return;
        }
        let attachment = &row["attachment"];
        match row["type"].text() {
            _ if parsed.session.is_subagent && *by == Author::Agent => {
                parsed.skip("of a subagent that has no transcript of its own");
            }
            "user" => self.read_user_row(row, by, parsed),
            "assistant" => self.read_assistant_row(row, by, parsed),
            "system" if row["subtype"] == "compact_boundary" => {
                parsed.add(HistoryEntry::Divider("Conversation compacted".into()));
            }
            "attachment"
                if attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt" =>
            {
                parsed.add(HistoryEntry::Steer(text_of(&attachment["prompt"])));
            }
            kind if BOOKKEEPING.iter().any(|known| kind.starts_with(known)) => {}
            kind => parsed.skip_unknown(kind),
        }
        if let Some(uuid) = row["uuid"].string() {
            self.recent_rows.push(uuid);
        }
        let excess = self.recent_rows.len().saturating_sub(RECENT_ROWS);
        self.recent_rows.drain(..excess);
    }

    fn is_recent(&self, uuid: &Value) -> bool {
        self.recent_rows.iter().any(|recent| uuid == recent)
    }

    fn read_user_row(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        let content = &row["message"]["content"];
        if content.list().iter().any(|block| block["type"] == "tool_result") {
            for block in content.list() {
                if block["type"] == "tool_result" {
                    self.read_tool_result(block, &row["toolUseResult"], by, parsed);
                } else {
                    parsed.skip("in part, for what was beside a tool's result");
                }
            }
            return;
        }
        let text = text_of(content);
        if text.starts_with("[Request interrupted by user") {
            self.calls.cut_off(by, parsed);
            parsed.add(HistoryEntry::Stopped);
        } else if text.starts_with("<task-notification>") {
            self.begin_turn(None, row, by, parsed);
        } else if !is_hidden_message(row, &text) {
            self.begin_turn(Some(as_typed(text)), row, by, parsed);
        }
    }

    fn begin_turn(&mut self, prompt: Option<String>, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        self.calls.cut_off(by, parsed);
        let has_gone_back = !self.recent_rows.is_empty() && !self.is_recent(&row["parentUuid"]);
        if has_gone_back {
            parsed.add(HistoryEntry::Divider("The conversation went back to an earlier point here".into()));
        }
        self.recent_rows.clear();
        parsed.add(HistoryEntry::Turn(prompt));
    }

    fn read_assistant_row(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        let message = &row["message"];
        if row["isApiErrorMessage"].is_true() {
            return parsed.add(HistoryEntry::Failed(text_of(&message["content"])));
        }
        // Claude Code writes some things in the model's name, such as "No response requested."
        if message["model"] == "<synthetic>" {
            return;
        }
        for block in message["content"].list() {
            if let Some(TextBlock { kind, text }) = TextBlock::parse(block) {
                parsed.add(HistoryEntry::Text(by.clone(), kind, text.into()));
            } else if block["type"] == "tool_use" {
                let call = describe_call(row["cwd"].text(), block["name"].text(), &block["input"]);
                self.calls.begin(block["id"].text(), call);
            } else if block["type"] != "redacted_thinking" {
                parsed.skip_unknown(block["type"].text());
            }
        }
        let message_id = message["id"].text();
        if self.counted_message != message_id {
            self.counted_message = message_id.into();
            parsed.add(HistoryEntry::Used(parse_usage(&message["usage"])));
            if let Some(model) = message["model"].string() {
                parsed.add(HistoryEntry::Model(model));
            }
        }
    }

    fn read_tool_result(&mut self, block: &Value, details: &Value, by: &Author, parsed: &mut ParsedLine) {
        let Some(call) = self.calls.end(block["tool_use_id"].text()) else {
            return parsed.skip("with a result of no known call");
        };
        let plain_result = |state| ToolResult { state, output: text_of(&block["content"]), diff: None };
        let result = if block["is_error"].is_true() {
            plain_result(ToolState::Failed)
        } else if matches!(call.name.as_str(), "Agent" | "Task")
            && let Some(id) = details["agentId"].string()
        {
            let input: Value = serde_json::from_str(&call.input).unwrap_or_default();
            let name = input["description"].text().into();
            return parsed.entries.push(ParsedEntry::Subagent { id, name });
        } else if let Some(diff) = diff_in(details) {
            diff::result(diff)
        } else {
            plain_result(ToolState::Completed)
        };
        parsed.add(HistoryEntry::Tool(by.clone(), call, result));
    }
}

fn parse_usage(usage: &Value) -> Usage {
    let input_tokens = sum_of_counts([
        &usage["input_tokens"],
        &usage["cache_read_input_tokens"],
        &usage["cache_creation_input_tokens"],
    ]);
    Usage { input_tokens, output_tokens: usage["output_tokens"].count(), cost_usd: 0.0 }
}

/// Whether a row in the user's role is Claude Code's own note, a command's output, or a command that
/// begins no turn.
fn is_hidden_message(row: &Value, text: &str) -> bool {
    row["isMeta"].is_true()
        || row["isCompactSummary"].is_true()
        || text.starts_with("<local-command-")
        || text.starts_with("<bash-std")
        || matches!(inside_tag(text, "command-name"), Some("/compact" | "/exit"))
}

/// Slash commands and shell lines are saved as tags. This returns them as the user typed them.
fn as_typed(text: String) -> String {
    if text.starts_with("<command-")
        && let Some(name) = inside_tag(&text, "command-name")
    {
        return format!("{name} {}", inside_tag(&text, "command-args").unwrap_or_default());
    }
    if text.starts_with("<bash-input>")
        && let Some(command) = inside_tag(&text, "bash-input")
    {
        return format!("!{command}");
    }
    text
}

fn inside_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, after_opening) = text.split_once(&format!("<{tag}>"))?;
    let (inside, _) = after_opening.split_once(&format!("</{tag}>"))?;
    Some(inside)
}
