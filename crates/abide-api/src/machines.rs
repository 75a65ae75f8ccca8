//! The machines that threads can work on, and moving a thread between them.

use abide_core::Problem;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ConfiguredMachine {
    pub name: String,
    pub kind: MachineKind,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct MachineInfo {
    pub name: String,
    pub kind: MachineKind,
    pub answers: bool,
    /// Why it cannot be used. Null if it can.
    pub problem: Option<Problem>,
    /// The agents that are installed there. Of a cluster, that is known only while one of its pods runs.
    pub agents: Vec<String>,
    /// The ids of the threads there that have an agent, or work that waits.
    pub threads: Vec<String>,
    /// This host's volumes in a cluster that no thread is on. They were kept for the work that they hold, or are
    /// from after a backup that has been restored. abide never removes them.
    pub spare_volumes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MachineKind {
    Local,
    Ssh,
    Command,
    Kubernetes,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMove {
    /// A machine's name. `local` is the host's own.
    pub to: String,
    /// Gives up a machine that does not answer. The thread goes on from what has come home.
    #[serde(default)]
    pub abandon: bool,
    /// The message of an `unconfirmed` error, once the user has agreed to it.
    pub confirmed: Option<String>,
}
