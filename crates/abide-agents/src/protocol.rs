//! What is known of a kind of agent before one runs: what it can do, and how to launch it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use abide_core::model::{MODES, Settings};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Output, Record, claude, demo};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    Claude,
    Demo,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Capabilities {
    /// The modes that it enforces.
    pub modes: Vec<String>,
    /// Whether a message can join a running turn.
    pub steer: bool,
}

pub struct Setup<'a> {
    pub dir: &'a str,
    /// The session to resume, if there is one.
    pub session: Option<&'a str>,
    pub settings: &'a Settings,
    pub env: &'a BTreeMap<String, String>,
    /// A fresh UUID, from which the adapter makes all the ids that it needs.
    pub seed: &'a str,
    /// A private directory that lasts as long as the process.
    pub scratch: &'a Path,
    /// The directory of the thread's attachments.
    pub attachments: &'a Path,
}

pub struct Launch {
    /// To follow the configured command.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// To write first.
    pub files: Vec<(PathBuf, String)>,
    /// How it is ended gently: by closing its stdin, or else by SIGTERM.
    pub ends_with_stdin: bool,
    pub record: Record,
    pub handshake: Output,
}

impl Protocol {
    pub fn launch(self, setup: &Setup) -> Launch {
        match self {
            Protocol::Claude => claude::launch(setup),
            Protocol::Demo => demo::launch(setup),
        }
    }

    pub fn capabilities(self) -> Capabilities {
        let own_modes: &[&str] = match self {
            Protocol::Claude => &claude::OWN_MODES,
            Protocol::Demo => &[],
        };
        Capabilities { modes: MODES.iter().chain(own_modes).map(|&mode| mode.into()).collect(), steer: true }
    }

    /// Whether this variable chooses the account or the endpoint that a conversation goes to.
    pub fn routes_by(self, variable: &str) -> bool {
        self == Protocol::Claude && claude::routes_by(variable)
    }

    /// Whether this variable is one that the agent sets for its own commands. An agent that inherited it
    /// would take itself for a part of another's session.
    pub fn sets_for_children(self, variable: &str) -> bool {
        self == Protocol::Claude && claude::SET_FOR_CHILDREN.contains(&variable)
    }

    /// The version of the agent that abide's tests run.
    pub fn tested_version(self) -> Option<&'static str> {
        (self == Protocol::Claude).then_some(claude::TESTED_VERSION)
    }

    /// The arguments with which the agent exits 0 if it is signed in, and what to do if it is not.
    pub fn sign_in_check(self) -> Option<(&'static [&'static str], &'static str)> {
        (self == Protocol::Claude).then_some((&["auth", "status"], claude::SIGN_IN))
    }

    pub fn install_hint(self) -> &'static str {
        match self {
            Protocol::Claude => "install it with `npm install -g @anthropic-ai/claude-code`",
            Protocol::Demo => "reinstall abide",
        }
    }
}
