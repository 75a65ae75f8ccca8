//! What a drill's agent was given and did, by its own account. abide never reads it, so it is a witness.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::job::Job;

const FILE: &str = "ledger.jsonl";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// As the user's own words.
    Asked(Job),
    Briefed(String),
    Ran(Job),
    /// An earlier agent of the thread, or a command of its, was still running.
    Overlapped,
}

pub struct Ledger(pub File);

impl Ledger {
    /// Takes a lock, which lasts as long as any process that inherits the file.
    pub fn open(dir: &Path) -> io::Result<Self> {
        let ledger = Self(File::options().create(true).append(true).open(dir.join(FILE))?);
        if ledger.0.try_lock().is_err() {
            ledger.write(&Entry::Overlapped)?;
        }
        Ok(ledger)
    }

    /// The newline comes first, so that an entry that a kill tore does not spoil the next.
    pub fn write(&self, entry: &Entry) -> io::Result<()> {
        (&self.0).write_all(format!("\n{}", serde_json::to_string(entry)?).as_bytes())
    }
}

pub fn read(dir: &Path) -> io::Result<Vec<Entry>> {
    let bytes = fs::read(dir.join(FILE))?;
    Ok(bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
}
