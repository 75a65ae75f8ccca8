//! What `abide doctor` finds.

use abide_core::problem::{Problem, Result};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// An agent's name, or `default`.
    pub about: String,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Well(String),
    /// The thing is not installed, and nothing says that it should be.
    Spare(String),
    Unwell(Problem),
}

impl From<Result<String>> for Verdict {
    fn from(found: Result<String>) -> Self {
        match found {
            Ok(text) => Verdict::Well(text),
            Err(problem) => Verdict::Unwell(problem),
        }
    }
}
