//! Work that needs a thread's machine. It waits for as long as that does not answer, and is dropped if the link is lost.
//!
//! To the work, a lost link is just like a crash of the host: it is begun again from what is committed. So it never
//! sees such an error, and cannot take one for a failure of its own, or for a death.

use std::sync::Arc;
use std::time::Duration;

use abide_core::model::{Job, JobKind, LostContact, MachineId};
use abide_core::problem::{Problem, Result};
use abide_core::{Input, Thread};
use abide_engine::{AgentPlan, Plan};
use abide_machine::Machine;

use crate::host::Host;
use crate::machines::no_longer_configured;
use crate::store::PlanWatch;

/// The wait between two tries starts here, and doubles up to the longest.
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct Redialing {
    wait: Duration,
}

impl Default for Redialing {
    fn default() -> Self {
        Self { wait: FIRST_WAIT }
    }
}

impl Redialing {
    pub async fn wait(&mut self) {
        tokio::time::sleep(self.wait).await;
        self.wait = LONGEST_WAIT.min(2 * self.wait);
    }
}

pub enum Attempt {
    Finished,
    /// The link was lost, the work is no longer wanted, the thread has left the machine, or the host is leaving.
    CutOff,
}

/// What the machine is wanted for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Agent(AgentPlan),
    Job(&'a Job),
}

impl Purpose<'_> {
    fn is_in(self, plan: &Plan) -> bool {
        match self {
            Purpose::Agent(agent) => plan.agent == agent,
            Purpose::Job(job) => plan.jobs.iter().any(|planned| planned.id == job.id),
        }
    }

    fn only_removes(self) -> bool {
        matches!(self, Purpose::Job(job) if job.kind.only_removes())
    }
}

/// Does `work` once the machine that the plan now names answers. `work` must not have been begun.
pub async fn on_machine(
    host: &Host,
    mut watch: PlanWatch,
    id: &MachineId,
    purpose: Purpose<'_>,
    work: impl Future<Output = Result<()>>,
) -> Result<Attempt> {
    if id.is_local() {
        return work.await.map(|()| Attempt::Finished);
    }
    let mut changing = watch.clone();
    let is_unwanted = changing.until(|plan| !purpose.is_in(plan));
    let mut elsewhere = watch.clone();
    let has_left = elsewhere.until(|plan| plan.machine != *id);
    tokio::pin!(has_left);

    let machine = tokio::select! {
        biased;
        () = &mut has_left => return Ok(Attempt::CutOff),
        () = host.phase.until_leaving() => return Ok(Attempt::CutOff),
        () = is_unwanted => return Ok(Attempt::CutOff),
        machine = wait_for_machine(host, &mut watch, id, purpose) => machine?,
    };
    let Some(machine) = machine else { return work.await.map(|()| Attempt::Finished) };
    tokio::select! {
        biased;
        () = has_left => Ok(Attempt::CutOff),
        problem = machine.until_lost() => {
            // The task that notes the time of the last contact is woken by the same loss.
            tokio::task::yield_now().await;
            report(host, &watch, id, Some(problem)).await?;
            Ok(Attempt::CutOff)
        }
        done = work => done.map(|()| Attempt::Finished),
    }
}

/// It gives `None` for a removal that has nothing to remove there, or is to do without the machine.
async fn wait_for_machine(
    host: &Host,
    watch: &mut PlanWatch,
    id: &MachineId,
    purpose: Purpose<'_>,
) -> Result<Option<Arc<dyn Machine>>> {
    let mut redialing = Redialing::default();
    loop {
        let reached = if purpose.only_removes() {
            host.machines.reach_if_used(id).await
        } else {
            host.machines.reach(id).await.map(Some)
        };
        match reached {
            Ok(machine) => {
                if watch.latest().has_lost_contact {
                    report(host, watch, id, None).await?;
                }
                return Ok(machine);
            }
            Err(_) if host.machines.is_removed(id).await => {
                report(host, watch, id, Some(no_longer_configured(&id.name))).await?;
                host.store.input(watch.number, Input::MachineRemoved).await?;
                if matches!(purpose, Purpose::Job(job) if job.kind == JobKind::Delete) {
                    return Ok(None);
                }
            }
            Err(problem) => report(host, watch, id, Some(problem)).await?,
        }
        redialing.wait().await;
    }
}

async fn report(host: &Host, watch: &PlanWatch, id: &MachineId, problem: Option<Problem>) -> Result<()> {
    let number = watch.number;
    let id = id.clone();
    let last_contact = host.machines.last_contact(&id);
    let lost = problem.map(|problem| LostContact { why: problem.message, hint: problem.hint, last_contact });
    let reported = host.store.change(move |engine, now| {
        if !engine.look(number, |thread: &Thread| thread.machine_id() == id)? {
            return Ok(());
        }
        // The agent may have done anything since, so nothing is decided until its keeper's log has been read again.
        if lost.is_some() {
            engine.set_caught_up(number, false);
        }
        engine.input(now, number, Input::Contact(lost))
    });
    reported.await
}
