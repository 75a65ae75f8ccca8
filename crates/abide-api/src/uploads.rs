//! Files that are uploaded, and then attached to a message.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UploadId {
    pub id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Uploaded {
    /// The id that `POST /api/uploads` returned.
    pub id: String,
    pub name: String,
}
