//! Each live thread's plan, which the engine's thread keeps up to date for whoever runs that thread.

use std::collections::BTreeMap;
use std::time::Duration;

use abide_engine::{Engine, Plan};
use abide_journal::ThreadNumber;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::clock::now;

/// A sleep does not count the time that the machine is asleep, so no sleep is long.
const LONGEST_SLEEP_MS: u64 = 60_000;
const RETRY_MS: u64 = 1000;

#[derive(Default)]
pub struct Plans(BTreeMap<ThreadNumber, watch::Sender<TimedPlan>>);

struct TimedPlan {
    plan: Plan,
    advance_at: Option<Instant>,
}

/// One thread's plan, for as long as it is live. If it becomes live again later, it gets a new watch.
#[derive(Clone)]
pub struct PlanWatch {
    pub number: ThreadNumber,
    receiver: watch::Receiver<TimedPlan>,
}

impl Plans {
    /// Plans for the thread again. Returns a watch if it has just become live.
    pub fn update(&mut self, engine: &mut Engine, number: ThreadNumber) -> Option<PlanWatch> {
        let plan = engine.plan(now(), number).unwrap_or_else(|_| {
            // Its runner then tries to advance it, meets the same problem, and reports that on the thread.
            Plan { is_live: true, wake_in_ms: Some(RETRY_MS), ..Plan::default() }
        });
        let is_live = plan.is_live;
        let advance_at =
            plan.wake_in_ms.map(|ms| Instant::now() + Duration::from_millis(ms.min(LONGEST_SLEEP_MS)));
        let timed = TimedPlan { plan, advance_at };

        if let Some(sender) = self.0.get(&number) {
            sender.send_replace(timed);
            if !is_live {
                self.0.remove(&number);
            }
            return None;
        }
        if !is_live {
            return None;
        }
        let (sender, receiver) = watch::channel(timed);
        self.0.insert(number, sender);
        Some(PlanWatch { number, receiver })
    }
}

impl PlanWatch {
    /// The plan as it now stands. [`PlanWatch::changed`] waits for a later one.
    pub fn latest(&mut self) -> Plan {
        self.receiver.borrow_and_update().plan.clone()
    }

    /// The plan is sent again whenever the thread's state or its keeper's orders may have changed.
    pub async fn changed(&mut self) {
        if self.receiver.changed().await.is_err() {
            std::future::pending().await
        }
    }

    /// Waits until the plan is as wanted, or the thread is no longer live.
    pub async fn until(&mut self, is_wanted: impl Fn(&Plan) -> bool) {
        let _ = self.receiver.wait_for(|timed| is_wanted(&timed.plan)).await;
    }

    /// Waits until it is time to advance the thread, by the plan as it now stands.
    pub fn time_to_advance(&self) -> impl Future<Output = ()> + use<> {
        let advance_at = self.receiver.borrow().advance_at;
        async move {
            match advance_at {
                Some(at) => tokio::time::sleep_until(at).await,
                None => std::future::pending().await,
            }
        }
    }
}
