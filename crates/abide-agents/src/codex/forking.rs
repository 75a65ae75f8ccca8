//! Forking a rollout. The fork has all its lines itself, even if its source goes on from another rollout.

use std::path::{Path, PathBuf};

use abide_core::model::Time;
use serde_json::json;

use crate::history::{Forking, SessionFork, parse_time};
use crate::json::{Lenient, parse_object};

pub(super) const FORKING: Forking = Forking { new_id: str::to_owned, turn_start, place, rewrite };

/// A briefing is a message that comes ahead of its turn's start, and older rollouts have no such start.
fn turn_start(line: &[u8]) -> Option<Time> {
    let row = parse_object(line).ok()?;
    let payload = &row["payload"];
    let begins_turn = match (row["type"].text(), payload["type"].text()) {
        ("event_msg", "task_started" | "user_message") | ("turn_context" | "compacted", _) => true,
        ("response_item", "message") => payload["role"] != "assistant",
        _ => false,
    };
    if begins_turn { parse_time(row["timestamp"].text()) } else { None }
}

/// The source's name starts `rollout-YYYY-MM-DDTHH-MM-SS`. It may be archived, which the fork must not be.
fn place(source: &Path, fork: &SessionFork) -> PathBuf {
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let time = name.get(8..27).unwrap_or("2000-01-01T00-00-00");
    let day = time.split('T').next().unwrap_or_default().replace('-', "/");
    Path::new("sessions").join(day).join(format!("rollout-{time}-{}.jsonl", fork.id))
}

fn rewrite(line: &[u8], fork: &SessionFork) -> Option<Vec<u8>> {
    let mut row = parse_object(line).ok()?;
    if row["ordinal"].is_number() {
        row["ordinal"] = json!(fork.lines_written);
    }
    let is_header = row["type"] == "session_meta";
    if is_header && fork.lines_written > 0 {
        return None;
    }
    let payload = row.get_mut("payload")?.as_object_mut()?;
    if is_header {
        payload.remove("history_base");
        payload.insert("id".into(), json!(fork.id));
        payload.insert("cwd".into(), json!(fork.dir));
    }
    for field in ["thread_id", "session_id"] {
        if let Some(id) = payload.get_mut(field) {
            *id = json!(fork.id);
        }
    }
    Some(row.to_string().into_bytes())
}
