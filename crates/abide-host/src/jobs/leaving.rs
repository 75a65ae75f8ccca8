//! Clearing up on a machine that a thread has left, or never got to. That may not answer for a long time.

use std::sync::Arc;

use abide_core::model::{JobOutcome, LeftPlace};
use abide_core::problem::{Code, Result};
use abide_machine::{
    DismissKeeper, GitSettings, LeaveWorktree, ListKeepers, Machine, Removal, RemoveThreadFiles,
    RemoveWorktree, WorktreePlace,
};

use super::JobRun;
use crate::checkouts::preparing;
use crate::contact::Redialing;

pub async fn clear_up(job: &JobRun<'_>, left: &LeftPlace) -> Result<()> {
    let mut redialing = Redialing::default();
    loop {
        let outcome = match job.host.machines.named(left.place.machine()).await {
            Err(problem) if problem.code == Code::Invalid => {
                if is_given_up(job, left.place.machine()).await {
                    return job.finish(JobOutcome::Done).await;
                }
                redialing.wait().await;
                continue;
            }
            Err(problem) => Err(problem),
            Ok(machine) => clear_up_on(job, &machine, left).await,
        };
        match outcome {
            Ok(outcome) => return job.finish(outcome).await,
            Err(problem) if problem.code == Code::Unreachable => redialing.wait().await,
            Err(problem) => return job.finish(JobOutcome::Failed(problem.message)).await,
        }
    }
}

/// Whether the user has taken the machine out of the configuration. A file with a mistake in it does not say.
async fn is_given_up(job: &JobRun<'_>, machine: &str) -> bool {
    job.host.config.load().await.is_ok_and(|config| config.machine(machine).is_err())
}

async fn clear_up_on(job: &JobRun<'_>, machine: &Arc<dyn Machine>, left: &LeftPlace) -> Result<JobOutcome> {
    let JobRun { host, number, .. } = *job;
    let name = machine.name().to_owned();
    let elsewhere = host.store.read(move |views| {
        let mut ids = Vec::new();
        for member in views.reader.family(number)? {
            let thread = views.reader.thread(member)?;
            if thread.machine() != name
                && thread.move_under_way().is_none_or(|(_, wanted)| wanted.to.machine() != name)
            {
                ids.push(thread.id);
            }
        }
        Ok(ids)
    });
    let elsewhere = elsewhere.await?;

    // A machine may have answered again just before it was abandoned.
    for keeper in machine.ask(ListKeepers).await? {
        if elsewhere.iter().any(|id| id == keeper.thread()) {
            machine.ask(DismissKeeper(keeper)).await?;
        }
    }
    let outcome = leave_worktree(job, machine, left).await?;
    if !machine.is_local() {
        for thread in elsewhere {
            machine.ask(RemoveThreadFiles { thread, worktree: None }).await?;
        }
    }
    Ok(outcome)
}

/// A worktree is removed under the rules that an archived thread's is.
async fn leave_worktree(
    job: &JobRun<'_>,
    machine: &Arc<dyn Machine>,
    left: &LeftPlace,
) -> Result<JobOutcome> {
    let host = job.host;
    let Some(worktree) = left.place.worktree.clone() else { return Ok(JobOutcome::Done) };
    let root = worktree.root.clone();
    let place = WorktreePlace { worktree, dir: left.place.dir.clone() };
    if host.store.read(move |views| Ok(views.reader.is_worked_in(&root)?)).await? {
        return Ok(JobOutcome::Failed("it has another thread".into()));
    }
    let git = GitSettings::default();
    machine.ask(LeaveWorktree { place: place.clone(), is_unused: left.is_unused, git: git.clone() }).await?;
    if left.is_unused {
        return Ok(JobOutcome::Done);
    }

    let thread = host.store.thread(job.number).await?;
    let config = host.config.last_good().await?;
    let preparation = preparing(host, &config, &left.place, &thread.id).await?.there;
    Ok(match machine.ask(RemoveWorktree { place, preparation, git }).await? {
        Removal::Removed | Removal::RemovedButFor(_) => JobOutcome::Done,
        Removal::Kept(work) => JobOutcome::Failed(format!("it has {work}")),
    })
}
