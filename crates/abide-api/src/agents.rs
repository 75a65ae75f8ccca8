//! The agents that a host can run.

use abide_agents::{Capabilities, Catalog, Protocol};
use abide_core::model::Mode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentInfo {
    pub name: String,
    pub protocol: Protocol,
    /// Whether the agent's program is on the login shell's `PATH`.
    pub installed: bool,
    pub install_hint: String,
    /// Whether a new thread gets this agent. The next two fields are the settings that the configuration
    /// would give that thread.
    pub default: bool,
    #[schema(value_type = Option<String>)]
    pub default_mode: Option<Mode>,
    pub default_model: Option<String>,
    pub catalog: Catalog,
    #[serde(flatten)]
    pub capabilities: Capabilities,
}
