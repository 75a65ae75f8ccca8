//! Taking a snapshot of a thread's files. One on another machine is home before it is recorded.

use abide_core::Thread;
use abide_core::model::JobOutcome;
use abide_core::problem::Result;
use abide_machine::{FindBranchName, ReadBranch, TakeSnapshot, TakenSnapshot};

use super::JobRun;
use crate::branches::ThreadBranch;
use crate::checkouts::bring_home;
use crate::repositories::{inspect_folder, recorded_git_settings, repository_of, worktree_of};

/// If git cannot take it, the work goes on without, and whoever asks for the diff is told why there is none.
pub async fn take(job: &JobRun<'_>) -> Result<()> {
    let host = job.host;
    let thread = host.store.thread(job.number).await?;
    let repository = repository_of(&host.environments, job.number, &thread).await?;
    let machine = host.machines.of(&thread).await?;
    let outcome = match machine.ask(TakeSnapshot(repository)).await {
        Ok(TakenSnapshot { top, tree, branch }) => {
            // A rename that cannot be followed is spoken of once the user asks for something to be done with the branch.
            let thread = follow_rename(job, &thread, branch).await.ok().flatten().unwrap_or(thread.clone());
            match bring_snapshot_home(job, &thread, &tree).await? {
                None => JobOutcome::SnapshotTaken { top, tree },
                Some(failure) => JobOutcome::Failed(failure),
            }
        }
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
    job.finish(outcome).await?;

    // Nobody waits for this. If it fails or is cut off, it is done after the next response.
    if thread.worktree.is_some()
        && !thread.has_work_in_hand()
        && let Ok(branch) = ThreadBranch::of(host, job.number).await
    {
        let _ = branch.notice_push_by_others().await;
    }
    Ok(())
}

/// `checked_out` is the full name of the branch that a snapshot has found. Returns the thread if it may have changed.
async fn follow_rename(
    job: &JobRun<'_>,
    thread: &Thread,
    checked_out: Option<String>,
) -> Result<Option<Thread>> {
    let Some(place) = worktree_of(thread) else { return Ok(None) };
    if checked_out.is_none_or(|name| name == format!("refs/heads/{}", place.worktree.branch)) {
        return Ok(None);
    }
    let request = FindBranchName(ReadBranch { place, git: recorded_git_settings(thread) });
    let name = job.host.machines.of(thread).await?.ask(request).await?;
    let mut branch = ThreadBranch::of(job.host, job.number).await?;
    branch.follow_rename(&name).await?;
    Ok(Some(branch.thread))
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
pub async fn bring_snapshot_home(
    job: &JobRun<'_>,
    thread: &Thread,
    snapshot: &str,
) -> Result<Option<String>> {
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
