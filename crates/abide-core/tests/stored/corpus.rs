//! The stored histories in `histories/`: one thread to a file, and one event to a line.
//!
//! Together they hold every variant of [`Event`] and of each enum inside it, with optional fields both
//! present and absent. The files named `written-*` were made up to fill the gaps, and the others were
//! recorded from the rule tests. Add lines and files, but never change a line: journals hold the same JSON.

use std::fs;
use std::path::Path;

use abide_core::Event;
use abide_core::model::Time;
use serde::{Deserialize, Serialize};

pub struct History {
    pub file_name: String,
    pub lines: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Line {
    pub at: Time,
    pub event: Event,
}

impl Line {
    #[track_caller]
    pub fn parse(json: &str) -> Line {
        match serde_json::from_str(json) {
            Ok(line) => line,
            Err(error) => panic!("a stored event can no longer be read: {json}\n{error}"),
        }
    }
}

/// Returns every history, in the order of the files' names.
pub fn histories() -> Vec<History> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/histories");
    let mut histories = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        let file_name = entry.file_name().into_string().unwrap();
        if file_name.ends_with(".jsonl") {
            let text = fs::read_to_string(entry.path()).unwrap();
            histories.push(History { file_name, lines: text.lines().map(String::from).collect() });
        }
    }
    histories.sort_by(|a, b| a.file_name.cmp(&b.file_name));
    histories
}
