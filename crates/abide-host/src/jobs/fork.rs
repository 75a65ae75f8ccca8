//! Filling a new fork with its origin's transcript, session and files. The origin is not deleted meanwhile.

use abide_core::Thread;
use abide_core::model::{CopiedPiece, Fork, JobOutcome};
use abide_core::problem::{Code, Result};
use abide_machine::{FolderKind, MakeWorktree, Preparation, ShareSnapshots};

use super::JobRun;
use super::snapshot::bring_files_home;
use crate::blocking::blocking;
use crate::carrying::Route;
use crate::crash;
use crate::repositories::{repository_of, worktree_of};

pub async fn fill(job: &JobRun<'_>, fork: &Fork) -> Result<()> {
    let JobRun { host, number, id } = *job;
    let thread = host.store.thread(number).await?;
    let own_snapshot = thread.worktree.as_ref().and_then(|worktree| worktree.snapshot.clone());
    share_snapshots(job, &thread, fork, Vec::from_iter(own_snapshot)).await?;

    // Neither is dropped if the other fails, so a new try never meets the work of an old one.
    let (copied, forked_session) =
        tokio::join!(copy_transcript(job, &thread, fork), fork_session(job, &thread, fork));
    copied?;
    let forked_session = forked_session?;

    let outcome = match lay_out_files(job, &thread).await {
        Ok(()) => JobOutcome::ConversationReady { forked_session, left_alone: Vec::new() },
        Err(problem) if problem.code == Code::DiskFull => return Err(problem),
        Err(problem) => JobOutcome::ForkWithoutFiles { forked_session, why: problem.message },
    };
    crash::point("files-restored");
    Route { from: &host.machines.of(&thread).await?, to: &host.machines.local }
        .carry_files(FolderKind::Histories, &thread.id)
        .await?;
    bring_files_home(job).await?;

    host.store.change(move |engine, now| engine.finish_fork(now, number, id, outcome)).await
}

async fn fork_session(job: &JobRun<'_>, thread: &Thread, fork: &Fork) -> Result<Option<String>> {
    let origin = fork.origin.thread.clone();
    let (origin, _) = job.host.store.read(move |views| views.find(&origin)).await?;
    let forked_session = job.host.histories.fork(origin, &fork.conversation, thread, job.id).await?;
    crash::point("session-forked");
    Ok(forked_session)
}

async fn copy_transcript(job: &JobRun<'_>, thread: &Thread, fork: &Fork) -> Result<()> {
    while copy_next_piece(job, thread, fork).await? {
        crash::point("piece-copied");
    }
    Ok(())
}

/// Returns whether there was one. All that it refers to is the fork's own before it is committed.
async fn copy_next_piece(job: &JobRun<'_>, thread: &Thread, fork: &Fork) -> Result<bool> {
    let JobRun { host, number, .. } = *job;
    let wanted = fork.clone();
    let mut piece = host.store.read(move |views| views.next_piece_for(number, &wanted)).await?;
    if piece.is_empty() {
        return Ok(false);
    }

    let attachments = host.attachments.clone();
    let attached = piece.attachments();
    let from = fork.origin.thread.clone();
    let to = thread.id.clone();
    blocking(move || attachments.share(&from, &to, &attached)).await?;

    let shared = share_snapshots(job, thread, fork, snapshot_ids(&piece)).await?;
    piece.snapshots.retain(|snapshots| {
        shared.contains(&snapshots.before.tree)
            && snapshots.after.iter().all(|after| shared.contains(&after.tree))
    });
    host.store.change(move |engine, now| engine.take_copied(now, number, piece)).await?;
    Ok(true)
}

fn snapshot_ids(piece: &CopiedPiece) -> Vec<String> {
    let both = piece.snapshots.iter().flat_map(|snapshots| snapshots.after.iter().chain([&snapshots.before]));
    both.map(|snapshot| snapshot.tree.clone()).collect()
}

/// Returns those that the fork now has.
async fn share_snapshots(
    job: &JobRun<'_>,
    thread: &Thread,
    fork: &Fork,
    snapshots: Vec<String>,
) -> Result<Vec<String>> {
    if snapshots.is_empty() || thread.worktree.is_none() {
        return Ok(Vec::new());
    }
    let repository = repository_of(&job.host.environments, job.number, thread).await?;
    job.host
        .machines
        .of(thread)
        .await?
        .ask(ShareSnapshots { repository, from_thread: fork.origin.thread.clone(), snapshots })
        .await
}

/// The user can look at the files at once. The worktree's set-up waits for the first agent, as any does.
async fn lay_out_files(job: &JobRun<'_>, thread: &Thread) -> Result<()> {
    let Some(place) = worktree_of(thread) else { return Ok(()) };
    let env = job.host.environments.known_or_login_shell(job.number, thread).await?.variables;
    job.host
        .machines
        .of(thread)
        .await?
        .ask(MakeWorktree {
            place,
            preparation: Preparation::default(),
            env,
            only_files: true,
            is_for_move: false,
        })
        .await?;
    Ok(())
}
