//! What the host learns from the machine that an agent runs on, for an adapter that does no I/O itself.

use std::collections::BTreeSet;
use std::path::PathBuf;

use abide_core::model::Id;
use serde::{Deserialize, Serialize};

use crate::Adapter;

/// Something that an adapter has asked of [`Files`](crate::Files). The answer is a text, or nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FileQuestion {
    Resolve(PathBuf),
    ReadText(PathBuf),
    ReadOutput(PathBuf),
}

/// What a dead agent's own history says of the inputs that it was given.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum HistoryEvidence {
    Found {
        inputs: BTreeSet<Id>,
        /// Those of the marks that were looked for which occur in it.
        marks: BTreeSet<String>,
    },
    /// The agent saves each input before it says that it has taken it, so nothing was read.
    SavedIfTaken,
    Missing,
    Unreadable,
}

impl HistoryEvidence {
    pub fn read(
        adapter: &dyn Adapter,
        lines: impl Iterator<Item = Vec<u8>>,
        wanted_marks: &[String],
    ) -> Self {
        let mut inputs = BTreeSet::new();
        let mut marks = BTreeSet::new();
        for line in lines {
            inputs.extend(adapter.input_in(&line));
            let is_in_line = |mark: &&String| memchr::memmem::find(&line, mark.as_bytes()).is_some();
            marks.extend(wanted_marks.iter().filter(is_in_line).cloned());
        }
        HistoryEvidence::Found { inputs, marks }
    }
}
