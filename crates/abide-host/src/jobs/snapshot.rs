//! Taking a snapshot of a thread's files.

use abide_core::model::JobOutcome;
use abide_core::problem::Result;
use abide_machine::{TakeSnapshot, TakenSnapshot};

use super::JobRun;
use crate::repositories::{inspect_folder, repository_of};

/// If git cannot take it, the work goes on without, and whoever asks for the diff is told why there is none.
pub async fn take(job: &JobRun<'_>) -> Result<()> {
    let host = job.host;
    let thread = host.store.thread(job.number).await?;
    let repository = repository_of(&host.environments, job.number, &thread).await?;
    let outcome = match host.machine.ask(TakeSnapshot(repository)).await {
        Ok(TakenSnapshot { top, tree }) => JobOutcome::SnapshotTaken { top, tree },
        Err(problem) => {
            let folder = inspect_folder(&host.machine, &thread).await?;
            // Outside git no snapshot is expected, so nothing has failed.
            if folder.has_dir && !folder.is_in_git {
                JobOutcome::Done
            } else {
                JobOutcome::Failed(problem.message)
            }
        }
    };
    job.finish(outcome).await
}
