//! The list of the protocols, through which the rest of abide asks about any of them.

use abide_core::model::Mode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::capabilities::{Capabilities, Feature, ProtocolFacts, SignInCheck};
use crate::launch::Setup;
use crate::record::AdapterRecord;
use crate::{acp, claude, codex, demo, opencode};

/// How to start an agent of any protocol.
pub type Launch = crate::launch::Launch<AdapterRecord>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Claude,
    Codex,
    OpenCode,
    Acp,
    Demo,
}

impl Protocol {
    fn facts(self) -> ProtocolFacts {
        match self {
            Protocol::Claude => claude::FACTS,
            Protocol::Codex => codex::FACTS,
            Protocol::OpenCode => opencode::FACTS,
            Protocol::Acp => acp::FACTS,
            Protocol::Demo => demo::FACTS,
        }
    }

    pub fn launch(self, setup: &Setup) -> Launch {
        match self {
            Protocol::Claude => claude::launch(setup).map_record(AdapterRecord::Claude),
            Protocol::Codex => codex::launch(setup).map_record(AdapterRecord::Codex),
            Protocol::OpenCode => opencode::launch(setup).map_record(AdapterRecord::OpenCode),
            Protocol::Acp => acp::launch(setup).map_record(AdapterRecord::Acp),
            Protocol::Demo => demo::launch(setup).map_record(AdapterRecord::Demo),
        }
    }

    pub fn capabilities(self) -> Capabilities {
        let facts = self.facts();
        let mut modes: Vec<String> = Mode::COMMON.map(String::from).into();
        modes.extend(facts.own_modes.iter().copied().map(String::from));
        Capabilities { modes, features: facts.features.into() }
    }

    pub fn can(self, feature: Feature) -> bool {
        self.facts().features.contains(&feature)
    }

    /// Whether this variable is one that the agent sets for its own commands. An agent that inherited it
    /// would take itself for a part of another's session.
    pub fn sets_for_children(self, variable: &str) -> bool {
        self.facts().set_for_children.contains(&variable)
    }

    pub fn sign_in_check(self) -> Option<SignInCheck> {
        self.facts().sign_in_check
    }
}
