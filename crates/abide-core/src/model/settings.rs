//! What a thread passes to its agent at every launch.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Mode, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// `None` leaves the choice to the agent.
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// How hard the model thinks, in the agent's own terms.
    #[serde(skip_serializing_if = "is_default")]
    pub effort: Option<String>,
    /// `None` until the agent has said what its user's own settings make it.
    #[serde(skip_serializing_if = "is_default")]
    pub mode: Option<Mode>,
    /// What the user allowed for this thread, in the agent's own terms.
    #[serde(skip_serializing_if = "is_default")]
    pub rules: Vec<String>,
}

/// A change of settings. What is `None` stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Choices {
    pub model: Option<String>,
    pub effort: Option<String>,
    #[schema(value_type = Option<String>)]
    pub mode: Option<Mode>,
}

/// What a thread remembers of its agent's environment. The only values that it holds are paths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EnvironmentRecord {
    pub path: Option<String>,
    /// The agent's own directory, if abide can read the histories in it.
    #[serde(default, rename = "archive", skip_serializing_if = "is_default")]
    pub agent_home: Option<String>,
    /// The variables that choose an account or an endpoint, each with a few bits of its value's digest.
    pub variables: BTreeMap<String, String>,
    /// The variables that tell git where the user's configuration is. Version 0.1.0 did not record them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub git: Option<BTreeMap<String, String>>,
}

impl EnvironmentRecord {
    /// The variables whose loss or change would take the conversation elsewhere. A value that the user
    /// `chose` (by the command's own environment or in the configuration) may change, but not go missing.
    pub fn strayed(&self, now: &EnvironmentRecord, chose: impl Fn(&str) -> bool) -> Vec<&str> {
        let kept =
            |name: &str, digest| now.variables.get(name).is_some_and(|new| new == digest || chose(name));
        self.variables
            .iter()
            .filter(|(name, digest)| !kept(name, *digest))
            .map(|(name, _)| name.as_str())
            .collect()
    }
}

/// A git worktree and branch of a thread's own. It is made when an agent first needs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    /// The directory that the thread was started for.
    pub project: String,
    /// The thread's directory is this, or is under it as the project is under its repository.
    pub root: String,
    pub branch: String,
    /// The commit that it starts from, and the branch that was at it.
    pub base: String,
    pub base_branch: Option<String>,
}
