//! What is known of a kind of agent before one runs.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::accounts::FindAccountVariables;
use crate::folder::FolderRules;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Capabilities {
    pub modes: Vec<String>,
    /// What it can do beyond text, tools, approvals and stopping. Asking for anything else is refused.
    pub features: Vec<Feature>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// Whatever program speaks its protocol keeps to `modes`. Otherwise each says what it has when it starts.
    EnforcesModes,
    /// A message can join a running turn.
    Steer,
    /// A turn can be stopped without its background subagents.
    StopTurn,
    Effort,
    Questions,
    /// A plan comes as a request to approve, and not as a message.
    PlanApproval,
    /// An approval can be saved for the project.
    ProjectRules,
    /// Its subagents show in the roster.
    Subagents,
    /// It says what a turn cost.
    Cost,
}

/// What an adapter declares about its protocol.
pub struct ProtocolFacts {
    /// The names of the modes that it has besides the common ones.
    pub own_modes: &'static [&'static str],
    pub features: &'static [Feature],
    /// The variables that the agent sets for the commands that it runs.
    pub set_for_children: &'static [&'static str],
    pub sign_in_check: Option<SignInCheck>,
}

/// How to find out whether an agent is signed in.
#[derive(Clone, Copy)]
pub struct SignInCheck {
    /// With these arguments, the agent exits 0 if it is signed in.
    pub args: &'static [&'static str],
    /// What the user should do if it is not.
    pub hint: &'static str,
}

/// What a built-in agent declares about its program. `BuiltIn` explains the fields.
pub struct Program {
    pub name: &'static str,
    pub args: &'static [&'static str],
    pub package: &'static str,
    pub tested: &'static str,
    pub folder_rules: &'static FolderRules,
    pub account_variables: FindAccountVariables,
}
