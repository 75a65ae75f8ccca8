//! Files on a machine.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct FileList {
    /// Paths from the directory, best first.
    pub files: Vec<String>,
}
