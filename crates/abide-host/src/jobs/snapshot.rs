//! Taking a snapshot of a thread's files. One on another machine is home before it is recorded.

use abide_core::Thread;
use abide_core::model::JobOutcome;
use abide_core::problem::Result;
use abide_machine::{TakeSnapshot, TakenSnapshot};

use super::JobRun;
use crate::checkouts::bring_home;
use crate::repositories::{inspect_folder, repository_of};

/// If git cannot take it, the work goes on without, and whoever asks for the diff is told why there is none.
pub async fn take(job: &JobRun<'_>) -> Result<()> {
    let host = job.host;
    let thread = host.store.thread(job.number).await?;
    let repository = repository_of(&host.environments, job.number, &thread).await?;
    let machine = host.machines.of(&thread).await?;
    let outcome = match machine.ask(TakeSnapshot(repository)).await {
        Ok(TakenSnapshot { top, tree }) => match bring_snapshot_home(job, &thread, &tree).await? {
            None => JobOutcome::SnapshotTaken { top, tree },
            Some(failure) => JobOutcome::Failed(failure),
        },
        Err(problem) => {
            let folder = inspect_folder(&machine, &thread).await?;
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

/// For a job that has changed the files of a thread, which may be on another machine.
pub async fn bring_files_home(job: &JobRun<'_>) -> Result<()> {
    let host = job.host;
    let thread = host.store.thread(job.number).await?;
    if thread.is_local() {
        return Ok(());
    }
    let repository = repository_of(&host.environments, job.number, &thread).await?;
    match host.machines.of(&thread).await?.ask(TakeSnapshot(repository)).await {
        Ok(taken) => bring_snapshot_home(job, &thread, &taken.tree).await.map(drop),
        // The next response's own snapshot then fails too, and says why.
        Err(_) => Ok(()),
    }
}

/// Returns why it is not home, if it is not.
async fn bring_snapshot_home(job: &JobRun<'_>, thread: &Thread, snapshot: &str) -> Result<Option<String>> {
    if thread.is_local() {
        return Ok(None);
    }
    match bring_home(job.host, job.number, thread, snapshot).await {
        // The branch changes only with the agent's work, so it is spoken of once that is over.
        Ok(Some(warning)) if !thread.has_work_in_hand() => job.warn(warning).await?,
        Ok(_) => {}
        Err(problem) => {
            job.warn(format!("The work could not be brought home from {}: {problem}.", thread.machine()))
                .await?;
            return Ok(Some(format!("its snapshot has not come home from {}", thread.machine())));
        }
    }
    Ok(None)
}
