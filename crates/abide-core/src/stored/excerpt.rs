//! Text of any length is stored once, beside the events. An event holds only its start.
use serde::{Deserialize, Serialize};

use super::{Id, is_default};

/// A short text whole, or the start of a long one and where to find it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub start: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub whole: Option<Id>,
}
