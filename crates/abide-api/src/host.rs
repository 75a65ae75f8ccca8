//! The host's own state, and how to end it.

use abide_core::model::Time;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::machines::ConfiguredMachine;
use crate::threads::ThreadName;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct HostStatus {
    pub pid: u32,
    pub url: String,
    pub version: String,
    /// A value that changes whenever the web app does.
    pub app: String,
    pub started_at: Time,
    /// The present time, by the host's clock.
    pub now: Time,
    pub user_home: Option<String>,
    /// The machines that threads can work on, the host's own first. None is asked whether it answers.
    #[serde(default)]
    pub machines: Vec<ConfiguredMachine>,
    /// Why nothing can be stored, such as a full disk. Null while all is well.
    pub trouble: Option<String>,
    #[serde(flatten)]
    pub receipt: Receipt,
}

/// What the host did about the threads that it found live when it started.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    /// The threads whose agents worked on while no host ran.
    pub kept_alive: Vec<ThreadName>,
    /// The threads whose agents had died, and whose work was taken up again.
    pub continued: Vec<ThreadName>,
    /// The threads that need the user.
    pub waiting: Vec<ThreadName>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ShutDown {
    /// Whether to end every agent first, which pauses its work until the next start.
    pub end_agents: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DiskUse {
    /// What takes the space, such as "journal" or "worktrees".
    pub what: String,
    pub bytes: u64,
}
