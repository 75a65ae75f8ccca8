//! A machine other than the host's own, and the host's link to it.

use abide_core::model::{MachineId, Placement};

/// The user's configuration names these machines. In the cluster, each pod is a machine of its own.
pub const PLAIN_MACHINES: [&str; 2] = ["big", "box"];
pub const CLUSTER: &str = "cluster";

/// The host gives up a link that has been silent for this long.
pub const SILENCE_PATIENCE_MS: u64 = 20_000;

pub struct Machine {
    pub id: MachineId,
    /// Whether a new link can be made. Its agents work on either way.
    pub is_reachable: bool,
    pub link: Link,
    /// Only a pod has a volume, and it cannot start without one.
    pub has_volume: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Down,
    Up,
    /// Nothing comes from the machine, and the host has yet to notice.
    HalfOpen {
        noticed_in_ms: u64,
        /// Whether what the host sends still arrives.
        carries_orders: bool,
    },
}

pub fn machine_of(placement: &Option<Placement>) -> MachineId {
    match placement {
        Some(placement) => MachineId { name: placement.machine.clone(), pod: placement.pod.clone() },
        None => MachineId::local(),
    }
}

impl Machine {
    pub fn new(id: MachineId) -> Self {
        Self { id, is_reachable: true, link: Link::Down, has_volume: false }
    }
}
