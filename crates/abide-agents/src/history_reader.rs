//! The list of the agents whose own histories abide knows, and of their readers.

use abide_core::model::{Author, Time};
use serde::{Deserialize, Serialize};

use crate::history::{ParsedLine, parse_time};
use crate::json::{Lenient, parse_object};
use crate::{claude, codex, gemini, opencode};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How any one kind of agent keeps its histories.
pub type HistoryFormat = crate::history::HistoryFormat<HistoryReader>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum HistoryKind {
    Claude,
    Codex,
    OpenCode,
    Gemini,
}

impl HistoryKind {
    pub fn format(self) -> HistoryFormat {
        match self {
            HistoryKind::Claude => claude::history_format(|| HistoryReader::Claude(Default::default())),
            HistoryKind::Codex => codex::history_format(|| HistoryReader::Codex(Default::default())),
            HistoryKind::OpenCode => opencode::history_format(|| HistoryReader::OpenCode(Default::default())),
            HistoryKind::Gemini => gemini::history_format(),
        }
    }
}

/// Reads one transcript, line by line. It is stored with the position that it has got to.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HistoryReader {
    Claude(claude::TranscriptReader),
    Codex(codex::RolloutReader),
    OpenCode(opencode::MessageReader),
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
        parsed.at = parse_time(row["timestamp"].text());
        match self {
            HistoryReader::Claude(reader) => reader.read(&row, by, &mut parsed),
            HistoryReader::Codex(reader) => reader.read(&row, by, &mut parsed),
            HistoryReader::OpenCode(reader) => reader.read(&row, by, &mut parsed),
        }
        parsed
    }

    /// Tells the reader that it is to go on from a later line. It keeps only what it knows of the format.
    pub fn forget_turn(&mut self, by: &Author) {
        self.finish(by);
        if let HistoryReader::Claude(reader) = self {
            *reader = claude::TranscriptReader::default();
        }
    }

    /// Tells the reader that no more lines of this turn will come, so the calls that have no result were cut off.
    pub fn finish(&mut self, by: &Author) -> ParsedLine {
        let mut parsed = ParsedLine::default();
        match self {
            HistoryReader::Claude(reader) => reader.cut_off_calls(by, &mut parsed),
            HistoryReader::Codex(reader) => reader.calls.cut_off(by, &mut parsed),
            // Each of its lines holds whole calls.
            HistoryReader::OpenCode(_) => {}
        }
        parsed
    }
}

/// When a line of any agent's transcript was written, if it says.
pub fn time_of_line(line: &[u8]) -> Option<Time> {
    #[derive(Deserialize)]
    struct Row<'a> {
        timestamp: &'a str,
    }
    let row: Row = serde_json::from_slice(line).ok()?;
    parse_time(row.timestamp)
}
