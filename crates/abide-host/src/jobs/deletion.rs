//! Deleting a thread and its children. By now their agents have ended, and their worktrees are seen to.

use abide_core::problem::Result;
use abide_machine::{EndTerminals, RemoveThreadFiles};

use super::JobRun;
use crate::blocking::blocking;
use crate::crash;
use crate::repositories::worktree_of;

/// The files go first. The other way round, a crash would leave files that no thread names.
pub async fn delete(job: &JobRun<'_>) -> Result<()> {
    let JobRun { host, number, .. } = *job;
    let family = host.store.read(move |views| Ok(views.reader.family(number)?)).await?;
    for &member in &family {
        // An import that is under way would write a copy of the history again.
        let _no_import = host.histories.locks.lock(member).await;
        let thread = host.store.thread(member).await?;
        let request = RemoveThreadFiles { thread: thread.id.clone(), worktree: worktree_of(&thread) };
        let id = thread.machine_id();
        if !host.machines.is_removed(&id).await
            && let Some(machine) = host.machines.reach_if_used(&id).await?
        {
            // A journal that was restored may not know of a terminal on another machine.
            machine.ask(EndTerminals { thread: thread.id.clone() }).await?;
            machine.ask(request).await?;
        }
        if !thread.is_local() {
            host.machines.local.ask(RemoveThreadFiles { thread: thread.id.clone(), worktree: None }).await?;
        }
        let attachments = host.attachments.clone();
        blocking(move || Ok(attachments.remove_all_of(&thread.id)?)).await?;
    }
    crash::point("files-deleted");

    let deleted = host.store.change(move |engine, _| {
        engine.finish_deletion(number)?;
        crash::point("thread-deleted");
        Ok(())
    });
    deleted.await?;
    for member in family {
        host.environments.forget(member);
    }
    Ok(())
}
