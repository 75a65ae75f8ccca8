//! Ending the terminals of a thread that has been archived.

use abide_core::model::JobOutcome;
use abide_core::problem::Result;
use abide_machine::EndTerminals;

use super::JobRun;

pub async fn end(job: &JobRun<'_>) -> Result<()> {
    let thread = job.host.store.thread(job.number).await?;
    if let Some(machine) = job.host.machines.reach_if_used(&thread.machine_id()).await? {
        machine.ask(EndTerminals { thread: thread.id }).await?;
    }
    job.finish(JobOutcome::Done).await
}
