//! The list of the readers of agents' own histories.

use abide_core::model::{Author, Time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::history::ParsedLine;
use crate::json::{Lenient, parse_object};
use crate::{claude, codex};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How any one kind of agent keeps its histories.
pub type HistoryFormat = crate::history::HistoryFormat<HistoryReader>;

/// Reads one transcript, line by line. It is stored with the position that it has got to.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HistoryReader {
    Claude(claude::TranscriptReader),
    Codex(codex::RolloutReader),
}

impl HistoryReader {
    pub fn read(&mut self, line: &[u8], by: &Author) -> ParsedLine {
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii();
        let mut parsed = ParsedLine::default();
        if line.is_empty() {
            return parsed;
        }
        let Ok(row) = parse_object(line) else {
            parsed.skip("torn, or not JSON");
            return parsed;
        };
        parsed.at = parse_time(&row["timestamp"]);
        match self {
            HistoryReader::Claude(reader) => reader.read(&row, by, &mut parsed),
            HistoryReader::Codex(reader) => reader.read(&row, by, &mut parsed),
        }
        parsed
    }

    /// Tells the reader that it is to go on from a later line.
    pub fn skip(&mut self) {
        match self {
            HistoryReader::Claude(reader) => *reader = claude::TranscriptReader::default(),
            // It still needs what the first line said.
            HistoryReader::Codex(_) => {}
        }
    }

    /// Tells the reader that no more lines will come, so the calls that have no result were cut off.
    pub fn finish(&mut self, by: &Author) -> ParsedLine {
        let mut parsed = ParsedLine::default();
        match self {
            HistoryReader::Claude(reader) => reader.calls.cut_off(by, &mut parsed),
            HistoryReader::Codex(reader) => reader.calls.cut_off(by, &mut parsed),
        }
        parsed
    }
}

fn parse_time(timestamp: &Value) -> Option<Time> {
    let timestamp: jiff::Timestamp = timestamp.text().parse().ok()?;
    Some(Time(timestamp.as_millisecond()))
}
