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
    pub fn at_start_of(transcript: &Path) -> Self {
        Self { transcript: Some(transcript.into()), ..Self::default() }
    }

    pub fn read_bytes(&self) -> u64 {
        self.places.values().map(|place| place.position).sum()
    }

    /// How much has been read of the transcript of this session or subagent.
    pub fn position_in(&self, owner: &str) -> u64 {
        self.places.get(owner).map_or(0, |place| place.position)
    }
}
