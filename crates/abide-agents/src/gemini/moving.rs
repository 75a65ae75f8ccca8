//! Giving a chat file to Gemini CLI in another directory. A line can replace all the messages before it, so a file
//! cannot be cut at a turn, and is only ever taken whole.

use std::path::{Path, PathBuf};

use abide_core::model::Time;

use crate::history::{Forking, SessionFork};
use crate::json::parse_object;

pub(super) const MOVING: Forking = Forking { new_id: str::to_owned, turn_start, place, rewrite };

/// The time does not matter, since nothing is cut.
fn turn_start(line: &[u8]) -> Option<Time> {
    let row = parse_object(line).ok()?;
    let has_message = row["type"] == "user" || row["$set"]["messages"].is_array();
    has_message.then_some(Time(0))
}

/// Gemini CLI looks for a session only in its project's folder. A file's name ends in the start of its session's id.
fn place(source: &Path, fork: &SessionFork) -> PathBuf {
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let start = stem.rsplit_once('-').map_or("session", |(start, _)| start);
    folder_of_project(fork).join("chats").join(format!("{start}-{:.8}.jsonl", fork.id))
}

/// A project gets the folder that is named for its directory, or else the first with a number that no other has.
fn folder_of_project(fork: &SessionFork) -> PathBuf {
    let name = Path::new(&fork.dir).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = if words.is_empty() { "project".into() } else { words.join("-") };

    let mut folder = Path::new("tmp").join(&name);
    for number in 1.. {
        let owner = (fork.read)(&fork.agent_home.join(&folder).join(".project_root"));
        if owner.is_none_or(|owner| owner.trim() == fork.dir) {
            break;
        }
        folder.set_file_name(format!("{name}-{number}"));
    }
    folder
}

fn rewrite(line: &[u8], fork: &SessionFork) -> Option<Vec<u8>> {
    let field = |id: &str| format!(r#""sessionId":"{id}""#);
    Some(String::from_utf8_lossy(line).replace(&field(&fork.source_id), &field(&fork.id)).into_bytes())
}
