//! Forking abide's copy of a session, which `opencode import` then takes in. All sessions share one database, so
//! each message and each part needs a new id.

use std::path::{Path, PathBuf};

use abide_core::model::Time;
use serde_json::{Value, json};

use crate::history::{Forking, SessionFork};
use crate::json::parse_object;

pub(super) const FORKING: Forking = Forking { new_id, turn_start, place, rewrite };

/// An id in a fork is the original one, then this, and then the end of the fork's own id. So ids keep their order.
const FORK_MARK: &str = "_fork";
const MARK_CHARS: usize = 10;
/// The fields of a message or a part that hold the id of one.
const ID_FIELDS: [&str; 4] = ["id", "parentID", "messageID", "tail_start_id"];

fn new_id(uuid: &str) -> String {
    format!("ses_{}", uuid.replace('-', ""))
}

fn turn_start(line: &[u8]) -> Option<Time> {
    let row = parse_object(line).ok()?;
    if row["info"]["role"] == "user" { row["at"].as_i64().map(Time) } else { None }
}

fn place(source: &Path, fork: &SessionFork) -> PathBuf {
    source.with_file_name(format!("{}.jsonl", fork.id))
}

fn rewrite(line: &[u8], fork: &SessionFork) -> Option<Vec<u8>> {
    let mut row = parse_object(line).ok()?;
    if let Some(session) = row.get_mut("session").and_then(Value::as_object_mut) {
        session.insert("id".into(), json!(fork.id));
        session.insert("directory".into(), json!(fork.dir));
    } else {
        move_to_fork(row.get_mut("info")?, fork);
        for part in row.get_mut("parts")?.as_array_mut()? {
            move_to_fork(part, fork);
        }
    }
    Some(row.to_string().into_bytes())
}

fn move_to_fork(message_or_part: &mut Value, fork: &SessionFork) {
    let Some(fields) = message_or_part.as_object_mut() else { return };
    fields.insert("sessionID".into(), json!(fork.id));
    let mark = &fork.id[fork.id.len() - MARK_CHARS..];
    for field in ID_FIELDS {
        if let Some(Value::String(id)) = fields.get_mut(field) {
            let original = id.split(FORK_MARK).next().unwrap_or_default();
            *id = format!("{original}{FORK_MARK}{mark}");
        }
    }
}
