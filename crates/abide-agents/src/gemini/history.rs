//! Gemini CLI's chat files, which abide copies and does not import.

use std::path::Path;

use abide_core::model::Time;
use serde_json::{Value, json};

use crate::history::{CleanUp, HistoryFormat, Lines, OpenSessions, TranscriptName};
use crate::json::{Lenient, parse_object};
use crate::surroundings::AgentHome;

pub fn history_format<Reader>() -> HistoryFormat<Reader> {
    HistoryFormat {
        home: AgentHome {
            variable: "GEMINI_CLI_HOME",
            name_under_variable: Some(".gemini"),
            default_name: ".gemini",
        },
        transcript_dirs: &["tmp"],
        transcripts_depth: 3,
        name_of,
        id_chars_in_name: Some(8),
        session_dir: |_| None,
        base_of: None,
        titles: None,
        database: None,
        open_sessions: OpenSessions::Unknown,
        terminal: None,
        wake_ups: None,
        clean_up: Some(CleanUp { is_empty, renewing_line }),
        forking: None,
        moving: super::moving::MOVING,
        new_reader: None,
    }
}

/// A chat file's name is `session-TIME-ID.jsonl`.
fn name_of(path: &Path) -> Option<TranscriptName<'_>> {
    let stem = path.file_name()?.to_str()?.strip_prefix("session-")?.strip_suffix(".jsonl")?;
    let (_, owner) = stem.rsplit_once('-')?;
    Some(TranscriptName { file_id: stem, ..TranscriptName::of(owner) })
}

/// Gemini CLI begins a new file whenever it loads a session, and removes that only if the load gets through. Such
/// a file has its heading, and at most the description of the folder that opens every conversation.
fn is_empty(lines: &mut Lines) -> bool {
    for line in lines {
        let Ok(row) = parse_object(&line) else { return false };
        let is_message = row["id"].is_string();
        let messages = if is_message { std::slice::from_ref(&row) } else { row["$set"]["messages"].list() };
        if !messages.iter().all(is_description_of_folder) {
            return false;
        }
    }
    true
}

fn is_description_of_folder(message: &Value) -> bool {
    message["content"][0]["text"].text().trim_start().starts_with("<session_context>")
}

/// Gemini CLI deletes a session that was last used over 30 days ago.
fn renewing_line(now: Time) -> Option<String> {
    let now = jiff::Timestamp::from_millisecond(now.0).ok()?;
    Some(json!({"$set": {"lastUpdated": format!("{now:.3}")}}).to_string())
}
