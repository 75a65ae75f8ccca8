//! Making a thread's worktree for its agent, and removing it once the thread is archived.

use abide_core::model::JobOutcome;
use abide_core::problem::Result;
use abide_machine::{MakeWorktree, Removal, RemoveWorktree};

use super::JobRun;
use crate::cannot_start;
use crate::repositories::{in_main_checkout, recorded_git_settings, worktree_of};

pub async fn make(job: &JobRun<'_>) -> Result<()> {
    let outcome = match check_out_and_set_up(job).await {
        Ok(missing) => JobOutcome::WorktreeMade { missing },
        Err(problem) => JobOutcome::Failed(cannot_start::explain(&problem).ok_or(problem)?),
    };
    job.finish(outcome).await
}

/// Returns the paths that were to be copied, and that the project does not have.
async fn check_out_and_set_up(job: &JobRun<'_>) -> Result<Vec<String>> {
    let host = job.host;
    let thread = host.store.thread(job.number).await?;
    let Some(place) = worktree_of(&thread) else { return Ok(Vec::new()) };
    let config = host.config.load().await?;
    let agent = config.agent(&thread.agent)?;
    let environment = host.environments.known_or_login_shell(job.number, &thread).await?;
    // The set-up gets the agent's environment, so it does not run with one that the agent would be refused.
    environment.record(&host.machine, &agent, &thread.dir, thread.environment.as_ref()).await?;

    let preparation = config
        .preparation(thread.project().as_ref(), &in_main_checkout(&host.machine, thread.project()).await?);
    host.machine
        .ask(MakeWorktree {
            place,
            preparation,
            env: environment.for_agent(&agent, &thread.dir),
            only_files: false,
        })
        .await
}

/// A worktree that holds work is kept, and the outcome says why.
pub async fn remove(job: &JobRun<'_>) -> Result<()> {
    let JobRun { host, number, id } = *job;
    let may_remove = host.store.change(move |engine, now| {
        // If the removal has to wait after all, a new plan has to say so.
        engine.wake(number);
        engine.start_worktree_removal(now, number, id)
    });
    let may_remove = may_remove.await?;
    if !may_remove {
        return Ok(());
    }
    let thread = host.store.thread(number).await?;
    let Some(place) = worktree_of(&thread) else { return job.finish(JobOutcome::Done).await };
    let in_main_checkout = in_main_checkout(&host.machine, thread.project()).await?;
    let preparation =
        host.config.last_good().await?.preparation(thread.project().as_ref(), &in_main_checkout);

    let request = RemoveWorktree { place, preparation, git: recorded_git_settings(&thread) };
    let outcome = match host.machine.ask(request).await {
        Ok(Removal::Removed) => JobOutcome::Done,
        Ok(Removal::RemovedButFor(dir)) => {
            tracing::warn!(
                "thread {}: its worktree is removed, but the files in {dir} could not be deleted",
                thread.id
            );
            JobOutcome::Done
        }
        Ok(Removal::Kept(work)) => JobOutcome::Failed(format!("it has {work}")),
        Err(problem) => JobOutcome::Failed(problem.message),
    };
    job.finish(outcome).await
}
