//! Carrying out a rewind or an undo. The thread's agent has ended by now.

use abide_core::model::{JobOutcome, Rewind};
use abide_core::problem::{Code, Result};
use abide_machine::{ApplyRestore, FolderKind};

use super::JobRun;
use super::snapshot::bring_files_home;
use crate::carrying::Route;
use crate::crash;
use crate::repositories::repository_of;

/// The session is forked first, since a fork that is never used does no harm. The files may still be refused.
pub async fn rewind(job: &JobRun<'_>, rewind: &Rewind) -> Result<()> {
    let JobRun { host, number, id } = *job;
    let thread = host.store.thread(number).await?;
    let mut forked_session = None;
    if let Some(conversation) = &rewind.conversation {
        forked_session = host.histories.fork(number, conversation, &thread, id).await?;
    }
    crash::point("session-forked");
    Route { from: &host.machines.of(&thread).await?, to: &host.machines.local }
        .carry_files(FolderKind::Histories, &thread.id)
        .await?;

    let mut left_alone = Vec::new();
    if let Some(files) = &rewind.files {
        let repository = repository_of(&host.environments, number, &thread).await?;
        let request = ApplyRestore { repository, from: files.from.clone(), to: files.to.clone() };
        left_alone = match host.machines.of(&thread).await?.ask(request).await {
            Err(refusal) if refusal.code == Code::Conflict => {
                return job.finish(JobOutcome::Failed(refusal.message)).await;
            }
            // A rewind that cannot be finished, since its directory has gone say, must not block a deletion for ever.
            Err(problem) if thread.is_being_deleted && problem.code != Code::DiskFull => {
                return job.finish(JobOutcome::Failed(problem.message)).await;
            }
            restored => restored?,
        };
        bring_files_home(job).await?;
    }
    crash::point("files-restored");

    let finished = host.store.change(move |engine, now| {
        engine.finish_job(now, number, id, JobOutcome::ConversationReady { forked_session, left_alone })?;
        engine.flush()
    });
    finished.await
}
