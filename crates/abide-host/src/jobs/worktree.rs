//! Making a thread's worktree for its agent, and removing it once the thread is archived.

use std::sync::Arc;

use abide_core::model::{BranchNews, JobOutcome, Place, Worktree, name_some};
use abide_core::problem::Result;
use abide_core::{Input, Thread};
use abide_machine::{
    Expendable, FindCopies, FindWorkAtHome, FolderKind, ForgetWork, GitDir, GitSettings, Machine,
    MakeWorktree, Preparation, Removal, RemoveWorktree, SetBranch, TakeSnapshot, Work,
};

use super::JobRun;
use super::following::look_for_the_last_time;
use super::snapshot::{bring_files_home, bring_snapshot_home};
use crate::cannot_start;
use crate::carrying::Route;
use crate::checkouts::{Preparing, git_at_home, preparing, send_repository};
use crate::config::Config;
use crate::repositories::{inspect_folder, recorded_git_settings, repository_of, worktree_of};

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
    let Some(mut place) = worktree_of(&thread) else { return Ok(Vec::new()) };
    let config = host.config.load().await?;
    let agent = config.agent(&thread.agent)?;
    let environment = host.environments.known_or_login_shell(job.number, &thread).await?;
    // The set-up gets the agent's environment, so it does not run with one that the agent would be refused.
    let machine = host.machines.of(&thread).await?;
    environment.record(&machine, &agent, &thread.dir, thread.environment.as_ref()).await?;

    send_repository(host, &machine, &thread.place(), &[]).await?;
    if thread.is_in_pod()
        && let Some(work) = host.machines.local.ask(FindWorkAtHome(thread.id.clone())).await?
    {
        // A fork has long had the files that it began with, and the note of that went with the old volume.
        place.worktree.snapshot = None;
        if !inspect_folder(&machine, &thread).await?.has_dir {
            refill_volume(job, &machine, &thread, work).await?;
        }
    }
    if let Some(snapshot) = &thread.branch.discarded_files {
        place.worktree.snapshot = Some(snapshot.clone());
    }
    let preparation = send_copies(job, &machine, &config, &thread.place(), &thread.id).await?;
    let env = environment.for_agent(&agent, &thread.dir);
    machine.ask(MakeWorktree { place, preparation, env, only_files: false, is_for_move: false }).await
}

/// A thread that has been archived gets a new volume. That is given what has come home from the old one: the commit
/// that was checked out, and the snapshots and the history of each thread that works in its directory.
async fn refill_volume(
    job: &JobRun<'_>,
    machine: &Arc<dyn Machine>,
    thread: &Thread,
    work: Work,
) -> Result<()> {
    let JobRun { host, number, .. } = *job;
    let Some(worktree) = &thread.worktree else { return Ok(()) };
    // Nothing was staged, or the old checkout would have been kept.
    let work = Work { staged: work.head.clone(), ..work };
    send_repository(host, machine, &thread.place(), &[&work.head]).await?;
    let repository = GitDir { dir: worktree.project.clone(), git: GitSettings::default() };
    machine.ask(SetBranch { repository, branch: worktree.branch.clone(), work, is_for_move: true }).await?;

    let outward = Route { from: &host.machines.local, to: machine };
    for member in host.store.read(move |views| Ok(views.reader.family(number)?)).await? {
        let member = host.store.thread(member).await?;
        if member.dir == thread.dir {
            outward.carry_snapshots(&member.id).await?;
            outward.carry_files(FolderKind::Histories, &member.id).await?;
        }
    }
    Ok(())
}

/// Sends another machine the files of the project's `copy`, and returns what makes a worktree ready there.
pub async fn send_copies(
    job: &JobRun<'_>,
    machine: &Arc<dyn Machine>,
    config: &Config,
    place: &Place,
    thread: &str,
) -> Result<Preparation> {
    let Preparing { mut there, at_home, unagreed } = preparing(job.host, config, place, thread).await?;
    let Some(at_home) = at_home else { return Ok(there) };
    let local = &job.host.machines.local;
    let mut withheld = Vec::new();
    for entry in unagreed {
        let files =
            local.ask(FindCopies(Preparation { copy: vec![entry.clone()], ..at_home.clone() })).await?;
        // Nobody is asked about an entry that names nothing. The worktree's making says that it is missing.
        if files.is_empty() {
            there.copy.push(entry);
        }
        withheld.extend(files);
    }
    if !withheld.is_empty() {
        let names = name_some(&withheld);
        job.warn(format!("Did not copy {names}: you have not agreed to send that to {}.", machine.name()))
            .await?;
    }
    Route { from: local, to: machine }.carry_copies(at_home, thread).await?;
    Ok(there)
}

/// A checkout may have changed since its last response, as by `abide exec`. One that was never ready has no work.
async fn bring_last_work_home(job: &JobRun<'_>, machine: &Arc<dyn Machine>, thread: &Thread) -> Result<()> {
    if thread.is_local() || inspect_folder(machine, thread).await?.needs_worktree {
        return Ok(());
    }
    bring_files_home(job).await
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
    if let Some(open) = host.store.thread(number).await?.open_pull_request() {
        look_for_the_last_time(job, open.number).await;
    }
    let thread = host.store.thread(number).await?;
    let Some(place) = worktree_of(&thread) else { return job.finish(JobOutcome::Done).await };
    let Some(machine) = host.machines.reach_if_used(&thread.machine_id()).await? else {
        // It may only be out of sight. A thread that went on from its last commit would lack the rest.
        let is_lost = thread.moves.has_files_in_pod;
        let outcome =
            if is_lost { JobOutcome::Failed("its volume cannot be found".into()) } else { JobOutcome::Done };
        return job.finish(outcome).await;
    };
    bring_last_work_home(job, &machine, &thread).await?;
    let config = host.config.last_good().await?;
    let preparation = preparing(host, &config, &thread.place(), &thread.id).await?.there;
    // The branch may have been merged at home. If that cannot be found out, the checkout is only kept.
    let merged = thread.merged_commit();
    let _ = send_repository(host, &machine, &thread.place(), &Vec::from_iter(merged.as_deref())).await;

    let mut expendable = merged.clone().map_or(Expendable::Nothing, Expendable::UpTo);
    if thread.branch.discards {
        if let Some(why) = keep_last_files(job, &machine, &thread).await? {
            return job.finish(JobOutcome::Failed(why)).await;
        }
        expendable = Expendable::Everything;
    }
    let Worktree { branch, is_branch_renamed, .. } = place.worktree.clone();
    let request = RemoveWorktree { place, preparation, expendable, git: recorded_git_settings(&thread) };
    let outcome = match machine.ask(request).await {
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
    let has_been_elsewhere = !thread.is_local() || !thread.moves.earlier_tops.is_empty();
    if let Some(project) = thread.project_at_home()
        && has_been_elsewhere
        && outcome == JobOutcome::Done
        && !is_branch_renamed
    {
        let local = &host.machines.local;
        let last_home = local.ask(FindWorkAtHome(thread.id.clone())).await?.map(|work| work.branch_tip);
        let expendable = if thread.branch.discards { last_home } else { merged };
        local.ask(ForgetWork { repository: git_at_home(project), branch, expendable }).await?;
    }
    job.finish(outcome).await
}

/// Takes the snapshot that a discarded worktree is made again from. Returns why there is none, if it has files.
async fn keep_last_files(
    job: &JobRun<'_>,
    machine: &Arc<dyn Machine>,
    thread: &Thread,
) -> Result<Option<String>> {
    let JobRun { host, number, .. } = *job;
    // It was never made, or an earlier try has removed it.
    if !inspect_folder(machine, thread).await?.has_dir {
        return Ok(None);
    }
    let snapshot =
        match machine.ask(TakeSnapshot(repository_of(&host.environments, number, thread).await?)).await {
            Ok(taken) => taken.tree,
            Err(problem) => return Ok(Some(format!("no last snapshot could be taken: {problem}"))),
        };
    if let Some(failure) = bring_snapshot_home(job, thread, &snapshot).await? {
        return Ok(Some(failure));
    }
    let recorded = host.store.change(move |engine, now| {
        engine.input(now, number, Input::Branch(BranchNews::DiscardedFilesKept(snapshot)))?;
        engine.flush()
    });
    recorded.await.map(|()| None)
}
