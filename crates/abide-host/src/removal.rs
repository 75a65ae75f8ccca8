//! Putting threads away for good: clearing their worktrees, and deleting them.

use std::fs;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use abide_core::{Thread, UserCall};
use abide_journal::ThreadNumber;

use crate::git::worktree;
use crate::home::THREAD_DIRS;
use crate::host::{Host, now};
use abide_core::problem::{Code, Result};

/// Agents get 5 s to obey a stop, 5 s more to end, and their commands a little after that.
const END_PATIENCE: Duration = Duration::from_secs(20);

impl Host {
    /// Waits until no runner has anything left to do for these threads.
    pub async fn await_rest(&self, numbers: &[ThreadNumber]) -> Result<()> {
        let rests =
            |state: &crate::host::State| numbers.iter().all(|number| !state.runners.contains_key(number));
        self.until(END_PATIENCE, rests).await;
        if rests(&self.state()) {
            Ok(())
        } else {
            Err(Code::Conflict.problem("the thread's agent has not ended", "`abide show` says why"))
        }
    }

    /// For an archived thread and its children. Returns a line for each worktree that stays.
    pub async fn clear_worktrees(&self, number: ThreadNumber) -> Result<Vec<String>> {
        let (family, mut notes) = (self.state().engine.with_descendants(number)?, Vec::new());
        for &member in family.iter().rev() {
            let thread = self.state().engine.look(member, Thread::clone)?;
            let Some(tree) = thread.worktree.as_ref() else { continue };
            self.await_rest(&family).await?;
            let is_used = self.state().engine.journal.reader().is_worked_in(&tree.root)?;
            let preparation = self.config()?.preparation(thread.project().as_ref());
            let why = match if is_used {
                Ok(Some("another thread"))
            } else {
                worktree::clear(&thread, tree, &preparation).await
            } {
                Ok(holds) => holds.map(|holds| format!("it has {holds}")),
                Err(problem) => Some(problem.message),
            };
            notes.extend(why.map(|why| {
                format!("Kept the worktree {} and its branch {}: {why}.", tree.root, tree.branch)
            }));
        }
        Ok(notes)
    }

    /// Removes a thread and its children. Returns a line for each worktree that stays.
    pub async fn delete(self: &Arc<Self>, number: ThreadNumber) -> Result<Vec<String>> {
        if let Some(parent) = self.state().engine.look(number, |thread| thread.parent.clone())? {
            let hint = format!("delete {} with all its subagents, or archive this one", &parent.id[..8]);
            return Err(
                Code::Conflict.problem("a subagent's work is a part of its parent's transcript", hint)
            );
        }
        self.commit(|engine| engine.call(now(), number, vec![UserCall::Archive(true)], None))?;
        let notes = self.clear_worktrees(number).await?;
        let family = self.state().engine.with_descendants(number)?;
        let _no_import = self.importing.lock().await;
        self.await_rest(&family).await?;
        let mut state = self.state();
        // The files go first, so that a crash leaves a thread to delete again, and not files that none names.
        for &member in &family {
            let (id, tree) =
                state.engine.look(member, |thread| (thread.id.clone(), thread.worktree.clone()))?;
            tree.iter().for_each(worktree::forget);
            self.attachments().forget_uploads_of(&id)?;
            for dir in THREAD_DIRS {
                match fs::remove_dir_all(self.home.dir.join(dir).join(&id)) {
                    Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
                    _ => {}
                }
            }
            state.environments.remove(&member);
            state.startup.forget(member);
        }
        state.engine.journal.delete(&family)?;
        let _ = self.feed.send(None);
        state.engine.journal.scrub().map_err(|error| {
            Code::Internal.problem(
                format!("the thread is deleted, but the journal could not be rewritten: {error}"),
                "free some disk space; the next delete rewrites it",
            )
        })?;
        Ok(notes)
    }
}
