//! How much of a session's history the journal holds. It is stored, and commits with what was read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use abide_agents::HistoryReader;
use abide_core::model::Time;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// Where the session's own transcript was last found.
    pub(super) transcript: Option<PathBuf>,
    /// The size that it had there when it was last copied.
    pub(super) copied_size: Option<u64>,
    /// Whether that copy has been read to its end.
    pub(super) is_at_end: bool,
    /// The place in each transcript, by the id of the session or of a subagent.
    pub(super) places: BTreeMap<String, Place>,
    /// The subagents whose transcripts are being read, innermost last.
    #[serde(rename = "descent")]
    pub(super) open_subagents: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Place {
    pub position: u64,
    /// A digest of what comes just before the position, which shows if that is still the same transcript.
    pub digest: Option<String>,
    /// Whether the user has undone turns before the position, which the journal is yet to be told.
    pub has_gone_back: bool,
    #[serde(rename = "teller")]
    pub reader: Option<HistoryReader>,
    /// The time of the last entry.
    pub at: Time,
    /// For a subagent: its name, and the subagent that started it.
    pub name: Option<String>,
    pub parent: Option<String>,
    /// Whether a message is the last thing in it.
    pub is_complete: bool,
}

impl Bookmark {
    pub fn set_transcript(&mut self, path: &Path) {
        if self.transcript.as_deref() != Some(path) {
            self.transcript = Some(path.into());
            self.copied_size = None;
        }
    }

    pub fn read_bytes(&self) -> u64 {
        self.places.values().map(|place| place.position).sum()
    }

    /// Whether the journal has all of the session, if its transcript has this size.
    pub fn has_read(&self, size: u64) -> bool {
        self.is_at_end && self.copied_size == Some(size)
    }
}
