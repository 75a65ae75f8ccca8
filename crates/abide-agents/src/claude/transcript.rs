//! Claude Code's own transcripts. Their rows form a tree, which is read in the order in which it was written.

mod prompts;
mod replies;
mod sidechains;

use std::path::Path;

use abide_core::agent::ToolResult;
use abide_core::model::{Action, Author, HistoryEntry, Mode, ToolState};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::prompts::UserRow;
use self::replies::Replies;
use self::sidechains::Sidechains;
use super::input::input_number_in;
use super::modes::to_permission_mode;
use super::wake_ups;
use crate::history::{HistoryFormat, OpenSessions, ParsedLine, TranscriptName};
use crate::json::Lenient;
use crate::surroundings::{AgentHome, Surroundings};
use crate::titles::tool_call;

pub(super) const HOME: AgentHome =
    AgentHome { variable: "CLAUDE_CONFIG_DIR", name_under_variable: None, default_name: ".claude" };
pub(super) const TRANSCRIPTS_DIR: &str = "projects";

/// How the kinds of row start that are known, and hold nothing of the conversation.
const BOOKKEEPING: [&str; 17] = [
    "agent-",
    "ai-title",
    "api-request",
    "atis-latch",
    "attachment",
    "call-",
    "cost-state",
    "file-history",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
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
        transcript_dirs: &[TRANSCRIPTS_DIR],
        transcripts_depth: 2,
        name_of,
        id_chars_in_name: None,
        session_dir: |transcript| Some(transcript.with_extension("")),
        base_of: None,
        titles: None,
        database: None,
        open_sessions: OpenSessions::ProcessFiles("sessions"),
        terminal: Some(terminal),
        wake_ups: Some(wake_ups::FILES),
        clean_up: None,
        forking: Some(super::forking::FORKING),
        moving: super::forking::FORKING,
        new_reader: Some(new_reader),
    }
}

fn terminal(_: &Surroundings, session: &str, mode: Option<&Mode>) -> Option<Vec<String>> {
    let mut args = vec!["--resume".into(), session.into()];
    if let Some(mode) = mode {
        args.push(format!("--permission-mode={}", to_permission_mode(mode)));
    }
    Some(args)
}

fn name_of(path: &Path) -> Option<TranscriptName<'_>> {
    let stem = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
    match stem.strip_prefix("agent-") {
        Some(subagent) => Some(TranscriptName { is_subagent: true, ..TranscriptName::of(subagent) }),
        None => Some(TranscriptName::of(stem)),
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TranscriptReader {
    #[serde(flatten)]
    replies: Replies,
    sidechains: Sidechains,
    /// The uuids of the newest rows since the model began its last answer. A prompt that hangs from any other row
    /// has gone back.
    #[serde(rename = "recent")]
    recent_rows: Vec<String>,
    /// A command's rows of progress go on after its turn, and would crowd out the rest. Only the newest is kept.
    last_progress_row: String,
    /// Whether the model has yet to answer the last prompt.
    awaits_answer: bool,
    /// The last prompt, if it was a line for the shell or a slash command, whose output has a row of its own.
    typed_command: Option<String>,
    /// The name that the user last gave the session. Claude Code writes it again and again.
    title: String,
}

impl TranscriptReader {
    pub(crate) fn read(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        parsed.session.dir = row["cwd"].string();
        if self.is_recent(&row["uuid"]) {
            return;
        }
        if row["isSidechain"].is_true() && *by == Author::Agent {
            return self.sidechains.read(row, &self.replies.calls, parsed);
        }
        let attachment = &row["attachment"];
        match (row["type"].text(), row["subtype"].text()) {
            ("user", _) => self.read_user_row(row, by, parsed),
            ("assistant", _) => self.read_assistant_row(row, by, parsed),
            ("system", "compact_boundary") => {
                parsed.add(HistoryEntry::Divider("Conversation compacted".into()));
            }
            ("system", "local_command") => self.read_message(row, &row["content"], by, parsed),
            ("attachment", _)
                if attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt" =>
            {
                prompts::add_images(&attachment["prompt"], parsed);
                parsed.add(HistoryEntry::Steer(prompts::users_words(&attachment["prompt"]).into()));
            }
            ("custom-title", _) => self.read_title(row["customTitle"].text(), parsed),
            ("progress", _) => {
                self.last_progress_row = row["uuid"].text().into();
                return;
            }
            (kind, _) if BOOKKEEPING.iter().any(|known| kind.starts_with(known)) => {}
            (kind, _) => parsed.skip_unknown(kind),
        }
        self.recent_rows.extend(row["uuid"].string());
        let excess = self.recent_rows.len().saturating_sub(RECENT_ROWS);
        self.recent_rows.drain(..excess);
    }

    pub(crate) fn cut_off_calls(&mut self, by: &Author, parsed: &mut ParsedLine) {
        self.sidechains.cut_off(parsed);
        self.replies.calls.cut_off(by, parsed);
    }

    fn is_recent(&self, uuid: &Value) -> bool {
        self.recent_rows.iter().any(|recent| uuid == recent)
    }

    fn read_title(&mut self, title: &str, parsed: &mut ParsedLine) {
        if self.title != title {
            self.title = title.into();
            parsed.add(HistoryEntry::Title(title.into()));
        }
    }

    fn read_assistant_row(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        if self.awaits_answer {
            self.awaits_answer = false;
            self.recent_rows.clear();
            self.last_progress_row.clear();
        }
        self.replies.read_assistant_row(row, by, parsed);
    }

    fn read_user_row(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        let content = &row["message"]["content"];
        if !content.list().iter().any(|block| block["type"] == "tool_result") {
            return self.read_message(row, content, by, parsed);
        }
        for block in content.list() {
            if block["type"] != "tool_result" {
                parsed.skip("in part, for what was beside a tool's result");
            } else if self.sidechains.end_run(block, parsed) {
                self.replies.calls.end(block["tool_use_id"].text());
            } else {
                self.replies.read_tool_result(block, &row["toolUseResult"], by, parsed);
            }
        }
    }

    fn read_message(&mut self, row: &Value, content: &Value, by: &Author, parsed: &mut ParsedLine) {
        match UserRow::parse(row, content) {
            UserRow::Interruption => {
                self.cut_off_calls(by, parsed);
                parsed.add(HistoryEntry::Stopped);
            }
            UserRow::TaskNotification => {
                self.begin_turn(row, by, parsed);
                parsed.add(HistoryEntry::Turn(None));
            }
            UserRow::Prompt { text, is_command } => {
                self.begin_turn(row, by, parsed);
                if is_command {
                    self.typed_command = Some(text.clone());
                }
                prompts::add_images(content, parsed);
                parsed.add(HistoryEntry::Turn(Some(text.into())));
            }
            UserRow::CommandOutput(output) => self.add_command_output(output, by, parsed),
            UserRow::HiddenCommand => self.typed_command = None,
            UserRow::Note => {}
        }
    }

    fn begin_turn(&mut self, row: &Value, by: &Author, parsed: &mut ParsedLine) {
        self.cut_off_calls(by, parsed);
        let parent = &row["parentUuid"];
        let follows_on = self.is_recent(parent) || *parent == *self.last_progress_row;
        if !self.recent_rows.is_empty() && !follows_on {
            parsed.add(HistoryEntry::gone_back());
            self.recent_rows.clear();
            self.recent_rows.extend(parent.string());
        }
        self.awaits_answer = true;
        self.typed_command = None;
        parsed.input = input_number_in(row["uuid"].text());
    }

    /// The transcript does not say how the command ended.
    fn add_command_output(&mut self, output: String, by: &Author, parsed: &mut ParsedLine) {
        let Some(typed) = self.typed_command.take() else { return };
        let call = match typed.strip_prefix('!') {
            Some(line) => tool_call("Bash", Action::Run, line, line.into()),
            None if output.is_empty() => return,
            None => tool_call("Command", Action::Other, &typed, typed.clone()),
        };
        let result = ToolResult { state: ToolState::Completed, output, diff: None };
        parsed.add(HistoryEntry::Tool(by.clone(), call, result));
    }
}
