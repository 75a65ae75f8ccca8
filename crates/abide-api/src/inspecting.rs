//! Looking behind a thread: running a command in its directory, and reading logs.

use abide_agents::Variables;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a reply to [`NewCommand`] switches its connection to.
pub const COMMAND_PROTOCOL: &str = "abide-command";

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCommand {
    /// The program, and its arguments. No shell reads them.
    pub command: Vec<String>,
}

/// What a command needs in order to run as the thread's agent would run it.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct ThreadEnvironment {
    pub dir: String,
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub variables: Variables,
    pub umask: u32,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct LogPiece {
    pub text: String,
    /// Pass it as `from` for what comes later.
    pub next: u64,
}
