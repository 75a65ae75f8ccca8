//! How a repository's files stood before and after each response.
use serde::{Deserialize, Serialize};

use super::{Id, Time, is_default};

/// Like long texts, these are stored beside the events and are not rebuilt from them.
#[derive(Clone, Debug, PartialEq)]
pub struct ResponseSnapshots {
    pub response: Id,
    /// The top of the working tree.
    pub top: String,
    pub before: Snapshot,
    /// It is `None` while the response's work goes on.
    pub after: Option<Snapshot>,
    /// These are set where a snapshot from another time stands in for the response's own. That will do for a
    /// diff, but a rewind would take out changes that the response never made.
    pub has_borrowed_start: bool,
    pub has_borrowed_end: bool,
}

/// The files of a working tree at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub at: Time,
    /// Its id in the store. Version 0.1.0 gave the id of a git tree.
    pub tree: String,
}

/// A moment in a thread's work at which a snapshot may be due: a response has begun, or its work is over.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SnapshotPoint {
    pub response: Id,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_over: bool,
}
