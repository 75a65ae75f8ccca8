//! One file of a diff.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct FileChange {
    pub path: String,
    pub old_path: Option<String>,
    /// Stands for the file as this diff leaves it. A commit can be held to it. It is `deleted` for a file that is gone.
    pub version: String,
    pub status: FileStatus,
    pub added: usize,
    pub removed: usize,
    pub binary: bool,
    /// As git prints it, with its headers.
    pub patch: String,
    /// Whether the patch is only its first five million characters.
    pub clipped: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}
