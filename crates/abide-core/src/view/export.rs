//! All of a thread's work, for keeping.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Page;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Export {
    #[serde(flatten)]
    pub page: Page,
    /// The threads of its delegated subagents, oldest first. It is left out if there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(no_recursion)]
    pub children: Vec<Export>,
}
