//! What is known of a kind of agent before one runs: what it can do, and how to launch it.

use std::path::{Path, PathBuf};

use abide_core::model::{Mode, Settings};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{HistoryFormat, Output, Record, Surroundings, acp, claude, codex, demo, opencode};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Claude,
    Codex,
    OpenCode,
    Acp,
    Demo,
}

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

impl Feature {
    pub(crate) const ALL: &[Feature] = {
        use Feature::*;
        &[EnforcesModes, Steer, StopTurn, Effort, Questions, PlanApproval, ProjectRules, Subagents, Cost]
    };
}

/// What an adapter declares of its protocol.
pub(crate) struct Facts {
    pub launch: fn(&Setup) -> Launch,
    pub own_modes: &'static [&'static str],
    pub features: &'static [Feature],
    pub routes_by: fn(&str) -> bool,
    pub set_for_children: &'static [&'static str],
    pub sign_in_check: Option<(&'static [&'static str], &'static str)>,
    pub archive: Option<HistoryFormat>,
}

impl Facts {
    pub const PLAIN: Facts = Facts {
        launch: |_| unreachable!("each adapter has its own"),
        own_modes: &[],
        features: &[],
        routes_by: |_| false,
        set_for_children: &[],
        sign_in_check: None,
        archive: None,
    };
}

/// For an agent that can use any provider.
pub(crate) fn routes_any_provider(variable: &str) -> bool {
    ["_API_KEY", "_BASE_URL"].iter().any(|ending| variable.ends_with(ending))
}

pub struct Setup<'a> {
    pub surroundings: Surroundings<'a>,
    /// The session to resume, if there is one.
    pub session: Option<&'a str>,
    pub settings: &'a Settings,
    /// The model provider that the conversation may go to, besides the configured one.
    pub provider: Option<&'a str>,
    /// A fresh UUID, from which the adapter makes all the ids that it needs.
    pub seed: &'a str,
    /// A private directory that lasts as long as the process.
    pub scratch: &'a Path,
    /// The command of abide's own MCP server, unless delegation is off.
    pub tools: Option<&'a [String]>,
    /// The directory of the thread's attachments.
    pub attachments: &'a Path,
}

/// How an agent is best ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EndBy {
    Sigterm,
    ClosingStdin,
    /// For one that might go on from a command that it has killed as if that had finished.
    KillingIfBusy,
}

pub struct Launch {
    /// For an agent that does not speak lines on stdio: abide's own command that runs it and does. It is
    /// given the scratch directory first.
    pub bridge: Option<&'static str>,
    /// To follow the configured command.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// To write first.
    pub files: Vec<(PathBuf, String)>,
    pub end_by: EndBy,
    pub record: Record,
    pub handshake: Output,
}

impl Protocol {
    fn facts(self) -> Facts {
        match self {
            Protocol::Claude => claude::FACTS,
            Protocol::Codex => codex::FACTS,
            Protocol::OpenCode => opencode::FACTS,
            Protocol::Acp => acp::FACTS,
            Protocol::Demo => demo::FACTS,
        }
    }

    pub fn launch(self, setup: &Setup) -> Launch {
        (self.facts().launch)(setup)
    }

    pub fn capabilities(self) -> Capabilities {
        let Facts { own_modes, features, .. } = self.facts();
        Capabilities {
            modes: Mode::COMMON
                .iter()
                .map(Mode::name)
                .chain(own_modes.iter().copied())
                .map(String::from)
                .collect(),
            features: features.into(),
        }
    }

    /// `None` if abide cannot read the histories that it keeps.
    pub fn archive(self) -> Option<HistoryFormat> {
        self.facts().archive
    }

    pub fn can(self, feature: Feature) -> bool {
        self.facts().features.contains(&feature)
    }

    /// Whether this variable chooses the account or the endpoint that a conversation goes to.
    pub fn routes_by(self, variable: &str) -> bool {
        (self.facts().routes_by)(variable)
    }

    /// Whether this variable is one that the agent sets for its own commands. An agent that inherited it
    /// would take itself for a part of another's session.
    pub fn sets_for_children(self, variable: &str) -> bool {
        self.facts().set_for_children.contains(&variable)
    }

    /// The arguments with which the agent exits 0 if it is signed in, and what to do if it is not.
    pub fn sign_in_check(self) -> Option<(&'static [&'static str], &'static str)> {
        self.facts().sign_in_check
    }
}
