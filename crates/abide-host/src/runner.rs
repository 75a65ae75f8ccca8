//! A runner makes a thread's agent match the thread's plan. It launches the agent that the thread expects, follows
//! its keeper until the log ends, records the death, and advances the thread on time.
//!
//! It keeps nothing that a crash could lose. A runner in the next host finds the same plan, and goes on from there.

mod connection;
mod death;
mod following;
mod launch;
mod outside_turns;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use abide_core::model::{Id, MachineId};
use abide_core::problem::Result;
use abide_engine::{AgentPlan, Plan};
use abide_machine::KeeperId;
use tokio::sync::Semaphore;

use self::following::{Followed, Following};
use crate::contact::{Purpose, on_machine};
use crate::host::Host;
use crate::retry::{Retries, panic_as_error};
use crate::store::PlanWatch;

/// An agent that is slow to continue keeps others from continuing for this long at most.
const TURN_TO_CONTINUE: Duration = Duration::from_secs(10);

/// After a restart, a thousand threads may all want to do the same thing at once.
struct MachineLimits {
    /// The threads that are starting an agent to take up work that was cut off.
    continuing: Arc<Semaphore>,
    /// The threads that are connecting to their keepers.
    connecting: Semaphore,
}

/// Each machine has limits of its own, so that one which hangs holds up no thread on another.
#[derive(Default)]
pub struct Limits(Mutex<BTreeMap<MachineId, Arc<MachineLimits>>>);

impl Limits {
    fn of(&self, machine: &MachineId) -> Arc<MachineLimits> {
        let new = || {
            Arc::new(MachineLimits { continuing: Arc::new(Semaphore::new(4)), connecting: Semaphore::new(4) })
        };
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(all.entry(machine.clone()).or_insert_with(new))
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
        if plan.agent == AgentPlan::Wait {
            return self.wait().await;
        }
        let host = Arc::clone(&self.host);
        let purpose = Purpose::Agent(plan.agent);
        on_machine(&host, self.plan.clone(), &machine_for_agent(plan), purpose, self.see_to_agent(plan))
            .await?;
        Ok(())
    }

    async fn see_to_agent(&mut self, plan: &Plan) -> Result<()> {
        // The wait for its machine may have been long.
        if self.plan.latest().agent != plan.agent {
            return Ok(());
        }
        match plan.agent {
            AgentPlan::Wait => Ok(()),
            AgentPlan::Launch { process } => self.launch(process, plan).await,
            AgentPlan::Follow { process, .. } => self.follow(process, plan).await,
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
    async fn launch(&mut self, process: Id, plan: &Plan) -> Result<()> {
        if plan.is_continuing && !self.wait_for_turn(process, &self.limits.of(&plan.machine)).await {
            return Ok(());
        }
        launch::launch(&self.host, self.plan.number, process).await
    }

    /// Returns false if the plan has changed meanwhile.
    async fn wait_for_turn(&mut self, process: Id, limits: &MachineLimits) -> bool {
        let turn = tokio::select! {
            turn = Arc::clone(&limits.continuing).acquire_owned() => turn,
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
    async fn follow(&mut self, process: Id, plan: &Plan) -> Result<()> {
        let keeper = KeeperId::new(&plan.thread_id, process);
        let machine = self.host.machines.reach(&machine_for_agent(plan)).await?;
        let limits = self.limits.of(&plan.machine);
        let watching = outside_turns::watch(&self.host, self.plan.clone());
        let following = Following {
            host: &self.host,
            machine: &machine,
            turns_to_connect: &limits.connecting,
            keeper: &keeper,
            plan: &mut self.plan,
            environment: None,
            attachments_sent: 0,
        };
        let followed = tokio::select! {
            followed = following.until_log_ends() => followed?,
            never = watching => never,
        };
        match followed {
            Followed::HostIsLeaving => Ok(()),
            Followed::LogEnded(end) => {
                death::record(&self.host, &machine, self.plan.number, keeper, end).await
            }
        }
    }
}

/// A launch that has started no keeper is taken back here, so that a stop never waits for a machine to do nothing.
fn machine_for_agent(plan: &Plan) -> MachineId {
    let is_taken_back = matches!(plan.agent, AgentPlan::Follow { .. }) && !plan.may_have_keeper;
    if is_taken_back { MachineId::local() } else { plan.machine.clone() }
}
