//! Whether the host is serving, or on its way out.

use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Serving,
    /// The host is ending every agent, and will then leave.
    Stopping,
    Leaving {
        /// If the agents were not ended, they work on under their keepers.
        has_ended_agents: bool,
    },
}

impl Phase {
    /// Whether the host is leaving because the user has stopped it, so that no other is to be expected.
    pub fn is_stopped(self) -> bool {
        self == Phase::Leaving { has_ended_agents: true }
    }
}

pub struct CurrentPhase(watch::Sender<Phase>);

impl CurrentPhase {
    pub fn serving() -> Self {
        Self(watch::Sender::new(Phase::Serving))
    }

    pub fn get(&self) -> Phase {
        *self.0.borrow()
    }

    pub fn set(&self, phase: Phase) {
        self.0.send_replace(phase);
    }

    pub fn is_leaving(&self) -> bool {
        matches!(self.get(), Phase::Leaving { .. })
    }

    /// Only the first request to shut down counts.
    pub fn shut_down(&self, end_agents: bool) {
        if self.get() == Phase::Serving {
            self.set(if end_agents { Phase::Stopping } else { Phase::Leaving { has_ended_agents: false } });
        }
    }

    pub async fn until_shut_down(&self) {
        self.until(|phase| *phase != Phase::Serving).await;
    }

    pub async fn until_leaving(&self) {
        self.until(|phase| matches!(phase, Phase::Leaving { .. })).await;
    }

    async fn until(&self, is_reached: fn(&Phase) -> bool) {
        // Waiting fails only once the sender is dropped, and `self` holds it.
        let _ = self.0.subscribe().wait_for(is_reached).await;
    }
}
