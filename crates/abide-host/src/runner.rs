//! A runner makes a thread's agent match the thread's plan. It launches the agent that the thread expects, follows
//! its keeper until the log ends, records the death, and advances the thread on time.
//!
//! It keeps nothing that a crash could lose. A runner in the next host finds the same plan, and goes on from there.

mod connection;
mod death;
mod following;
mod launch;
mod outside_turns;

use std::sync::Arc;
use std::time::Duration;

use abide_core::model::Id;
use abide_core::problem::Result;
use abide_engine::{AgentPlan, Plan};
use abide_machine::KeeperId;
use tokio::sync::Semaphore;

use self::following::{Followed, Following};
use crate::host::Host;
use crate::retry::{Retries, panic_as_error};
use crate::store::PlanWatch;

/// An agent that is slow to continue keeps others from continuing for this long at most.
const TURN_TO_CONTINUE: Duration = Duration::from_secs(10);

/// After a restart, a thousand threads may all want to do the same thing at once.
pub struct Limits {
    /// The threads that are starting an agent to take up work that was cut off.
    continuing: Arc<Semaphore>,
    /// The threads that are connecting to their keepers.
    connecting: Semaphore,
}

impl Default for Limits {
    fn default() -> Self {
        Self { continuing: Arc::new(Semaphore::new(4)), connecting: Semaphore::new(4) }
    }
}

pub struct Runner {
    host: Arc<Host>,
    limits: Arc<Limits>,
    plan: PlanWatch,
}

impl Runner {
    pub fn new(host: Arc<Host>, limits: Arc<Limits>, plan: PlanWatch) -> Self {
        Self { host, limits, plan }
    }

    /// It returns once the thread is no longer live, or the host is leaving.
    pub async fn run(mut self) {
        let number = self.plan.number;
        let mut retries = Retries::default();
        loop {
            let plan = self.plan.latest();
            if !plan.is_live || self.host.phase.is_leaving() {
                return;
            }
            match panic_as_error(self.carry_out(&plan)).await {
                Ok(()) => retries = Retries::default(),
                Err(problem) => {
                    // Nothing may be decided for the thread until its keeper's log has been read again.
                    let _ = following::stop_deciding(&self.host, number).await;
                    retries.report_and_wait(&self.host, number, &plan.thread_id, problem).await;
                }
            }
        }
    }

    async fn carry_out(&mut self, plan: &Plan) -> Result<()> {
        match plan.agent {
            AgentPlan::Wait => self.wait().await,
            AgentPlan::Launch { process } => self.launch(process, plan.is_continuing).await,
            AgentPlan::Follow { process, .. } => self.follow(KeeperId::new(&plan.thread_id, process)).await,
        }
    }

    /// With no agent, the thread does what is due, and then there is only time or a change to wait for.
    async fn wait(&mut self) -> Result<()> {
        let number = self.plan.number;
        let advanced = self.host.store.change(move |engine, now| {
            engine.wake(number);
            engine.advance(now, number)
        });
        advanced.await?;
        let plan = self.plan.latest();
        if plan.is_live && plan.agent == AgentPlan::Wait {
            tokio::select! {
                () = self.plan.time_to_advance() => {}
                () = self.plan.changed() => {}
                () = self.host.phase.until_leaving() => {}
            }
        }
        Ok(())
    }

    /// Threads that continue do so a few at a time. One that the user has just set to work does not queue.
    async fn launch(&mut self, process: Id, is_continuing: bool) -> Result<()> {
        if is_continuing && !self.wait_for_turn(process).await {
            return Ok(());
        }
        launch::launch(&self.host, self.plan.number, process).await
    }

    /// Returns false if the plan has changed meanwhile.
    async fn wait_for_turn(&mut self, process: Id) -> bool {
        let turn = tokio::select! {
            turn = Arc::clone(&self.limits.continuing).acquire_owned() => turn,
            () = self.plan.until(|plan| plan.agent != AgentPlan::Launch { process }) => return false,
            () = self.host.phase.until_leaving() => return false,
        };
        // The turn ends once the agent has taken the work up, or the launch has to wait for a job.
        let mut plan = self.plan.clone();
        tokio::spawn(async move {
            let is_over = |plan: &Plan| !plan.is_continuing || plan.agent == AgentPlan::Wait;
            let _ = tokio::time::timeout(TURN_TO_CONTINUE, plan.until(is_over)).await;
            drop(turn);
        });
        true
    }

    /// Sees one agent process through, from wherever it stands to its proven death.
    async fn follow(&mut self, keeper: KeeperId) -> Result<()> {
        let watching = outside_turns::watch(&self.host, self.plan.clone());
        let following = Following {
            host: &self.host,
            limits: &self.limits,
            keeper: &keeper,
            plan: &mut self.plan,
            environment: None,
        };
        let followed = tokio::select! {
            followed = following.until_log_ends() => followed?,
            never = watching => never,
        };
        match followed {
            Followed::HostIsLeaving => Ok(()),
            Followed::LogEnded(end) => death::record(&self.host, self.plan.number, keeper, end).await,
        }
    }
}
