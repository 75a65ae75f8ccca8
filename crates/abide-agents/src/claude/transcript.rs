//! Claude Code's own transcripts. Their rows form a tree, which is read in the order in which it was written.

use std::path::Path;

use abide_core::model::{Author, HistoryEntry, ToolState, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::messages::kind_of;
use super::modes::its_mode;
use super::tools::{describe, diff_of, text_of};
use crate::archive::{self, Calls, Entry, HistoryFormat, ParsedLine, Presence, result};
use crate::json::Lenient;
use crate::{Surroundings, diff};

pub const ARCHIVE: HistoryFormat = HistoryFormat {
    root: ("CLAUDE_CONFIG_DIR", ".claude"),
    transcripts: ("projects", 2),
    owner,
    own_dir: |transcript| Some(transcript.with_extension("")),
    presence: Presence::Register("sessions"),
    terminal_args,
    wake_ups: Some(super::wake_ups::FILES),
    reader: || archive::HistoryReader::Claude(HistoryReader::default()),
};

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

fn terminal_args(_: &Surroundings, session: &str, mode: Option<&str>) -> Vec<String> {
    let mut args = vec!["--resume".into(), session.into()];
    args.extend(mode.map(|mode| format!("--permission-mode={}", its_mode(mode))));
    args
}

fn owner(path: &Path) -> Option<&str> {
    let stem = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
    Some(stem.strip_prefix("agent-").unwrap_or(stem))
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HistoryReader {
    pub(crate) calls: Calls,
    /// The uuids of the newest rows of this turn.
    recent: Vec<String>,
    /// The last of the model's messages to be counted. Each of its blocks is a row, with the same usage.
    counted: String,
}

fn between<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}

impl HistoryReader {
    pub(crate) fn read(&mut self, row: &Value, by: &Author, heard: &mut ParsedLine) {
        (heard.opening.dir, heard.opening.is_subagents) = (row["cwd"].owned(), row["isSidechain"].is_true());
        if self.recent.iter().any(|known| row["uuid"] == *known) {
            return;
        }
        match row["type"].text() {
            _ if row["isSidechain"].is_true() && *by == Author::Agent => {
                heard.entries.push(Entry::Skipped("of a subagent that has no transcript of its own".into()));
            }
            "user" => self.user(row, by, heard),
            "assistant" => self.assistant(row, by, heard),
            "system" if row["subtype"] == "compact_boundary" => {
                heard.tell(HistoryEntry::Divider("Conversation compacted".into()))
            }
            "attachment"
                if row["attachment"]["type"] == "queued_command"
                    && row["attachment"]["commandMode"] == "prompt" =>
            {
                heard.tell(HistoryEntry::Steer(text_of(&row["attachment"]["prompt"])));
            }
            kind if BOOKKEEPING.iter().any(|known| kind.starts_with(known)) => {}
            kind => heard.unknown(kind),
        }
        self.recent.extend(row["uuid"].owned());
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_ROWS));
    }

    fn user(&mut self, row: &Value, by: &Author, heard: &mut ParsedLine) {
        let content = &row["message"]["content"];
        if content.list().iter().any(|block| block["type"] == "tool_result") {
            for block in content.list() {
                match block["type"].text() {
                    "tool_result" => self.tool_result(block, &row["toolUseResult"], by, heard),
                    _ => heard
                        .entries
                        .push(Entry::Skipped("in part, for what was beside a tool's result".into())),
                }
            }
            return;
        }
        let text = text_of(content);
        let prompt = match (between(&text, "command-name"), between(&text, "bash-input")) {
            _ if text.starts_with("[Request interrupted by user") => {
                self.calls.cut_off(by, heard);
                return heard.tell(HistoryEntry::Stopped);
            }
            _ if text.starts_with("<task-notification>") => None,
            _ if row["isMeta"].is_true() || row["isCompactSummary"].is_true() => return,
            _ if ["<local-command-", "<bash-std"].iter().any(|start| text.starts_with(start)) => return,
            (Some("/compact" | "/exit"), _) => return,
            (Some(name), _) if text.starts_with("<command-") => {
                Some(format!("{name} {}", between(&text, "command-args").unwrap_or_default()))
            }
            (_, Some(command)) if text.starts_with("<bash-input>") => Some(format!("!{command}")),
            _ => Some(text),
        };
        self.calls.cut_off(by, heard);
        let has_gone_back =
            !self.recent.is_empty() && self.recent.iter().all(|known| row["parentUuid"] != *known);
        if has_gone_back {
            heard.tell(HistoryEntry::Divider("The conversation went back to an earlier point here".into()));
        }
        self.recent.clear();
        heard.tell(HistoryEntry::Turn(prompt));
    }

    fn assistant(&mut self, row: &Value, by: &Author, heard: &mut ParsedLine) {
        let message = &row["message"];
        if row["isApiErrorMessage"].is_true() {
            return heard.tell(HistoryEntry::Failed(text_of(&message["content"])));
        }
        // What it writes in the model's name, such as "No response requested."
        if message["model"] == "<synthetic>" {
            return;
        }
        for block in message["content"].list() {
            if let Some((kind, text)) = kind_of(block) {
                heard.tell(HistoryEntry::Text(by.clone(), kind, text.into()));
            } else if block["type"] == "tool_use" {
                self.calls.begin(
                    block["id"].text(),
                    describe(row["cwd"].text(), block["name"].text(), &block["input"]),
                );
            } else if block["type"] != "redacted_thinking" {
                heard.unknown(block["type"].text());
            }
        }
        if std::mem::replace(&mut self.counted, message["id"].text().into()) != self.counted {
            let tokens = |name: &str| message["usage"][name].count();
            let input =
                ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"].map(tokens);
            let input_tokens = input.into_iter().fold(0, u64::saturating_add);
            heard.tell(HistoryEntry::Used(Usage {
                input_tokens,
                output_tokens: tokens("output_tokens"),
                cost_usd: 0.0,
            }));
            heard
                .entries
                .extend(message["model"].owned().map(|name| Entry::HistoryEntry(HistoryEntry::Model(name))));
        }
    }

    fn tool_result(&mut self, block: &Value, details: &Value, by: &Author, heard: &mut ParsedLine) {
        let Some(call) = self.calls.end(block["tool_use_id"].text()) else {
            return heard.entries.push(Entry::Skipped("with a result of no known call".into()));
        };
        let result = match (details["agentId"].owned(), diff_of(details)) {
            _ if block["is_error"].is_true() => result(ToolState::Failed, text_of(&block["content"])),
            (Some(id), _) if matches!(call.name.as_str(), "Agent" | "Task") => {
                let input: Value = serde_json::from_str(&call.input).unwrap_or_default();
                return heard.entries.push(Entry::Subagent { id, name: input["description"].text().into() });
            }
            (_, Some(diff)) => diff::result(diff),
            (_, None) => result(ToolState::Completed, text_of(&block["content"])),
        };
        heard.tell(HistoryEntry::Tool(by.clone(), call, result));
    }
}
