//! Forking a transcript. Claude Code resumes from its last message, and a row's uuid need be unique only within it.

use std::path::{Path, PathBuf};

use abide_core::model::Time;

use crate::history::{Forking, SessionFork, parse_time};
use crate::json::{Lenient, parse_object};

pub(super) const FORKING: Forking = Forking { new_id: str::to_owned, turn_start, place, rewrite };

/// A compaction counts too. Its boundary would otherwise be kept without the summary that follows it.
fn turn_start(line: &[u8]) -> Option<Time> {
    let row = parse_object(line).ok()?;
    let has_tool_result = row["message"]["content"].list().iter().any(|block| block["type"] == "tool_result");
    let begins_turn = match row["type"].text() {
        "user" => !has_tool_result && !row["isSidechain"].is_true(),
        "queue-operation" => true,
        "system" => matches!(row["subtype"].text(), "compact_boundary" | "local_command"),
        _ => false,
    };
    if begins_turn { parse_time(row["timestamp"].text()) } else { None }
}

fn place(source: &Path, fork: &SessionFork) -> PathBuf {
    source.with_file_name(format!("{}.jsonl", fork.id))
}

/// The row is not written anew, since Claude Code looks for some fields at its very start.
fn rewrite(line: &[u8], fork: &SessionFork) -> Option<Vec<u8>> {
    let field = |id: &str| format!(r#""sessionId":"{id}""#);
    Some(String::from_utf8_lossy(line).replace(&field(&fork.source_id), &field(&fork.id)).into_bytes())
}
