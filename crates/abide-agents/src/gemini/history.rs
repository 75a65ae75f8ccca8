//! Gemini CLI's chat files, which abide copies and does not read.

use std::path::Path;

use crate::history::{HistoryFormat, OpenSessions, TranscriptName};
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
        forking: None,
        new_reader: None,
    }
}

/// A chat file's name is `session-TIME-ID.jsonl`.
fn name_of(path: &Path) -> Option<TranscriptName<'_>> {
    let stem = path.file_name()?.to_str()?.strip_prefix("session-")?.strip_suffix(".jsonl")?;
    let (_, owner) = stem.rsplit_once('-')?;
    Some(TranscriptName { file_id: stem, ..TranscriptName::of(owner) })
}
