//! Clears up a worktree that its thread has moved away from, or never moved to.

use std::fs;

use abide_core::problem::Result;

use super::WorktreePlace;
use super::logged::CommandLog;
use super::removing::remove_dir_if_there;
use crate::git::Git;
use crate::work::forget_work;

impl WorktreePlace {
    /// Lets go of the branch, which goes on elsewhere. No file changes, and the worktree keeps its commits.
    /// `git` is a passive one, in the project.
    pub fn give_up_branch(&self, git: &Git) -> Result<()> {
        let inside = git.in_dir(&self.worktree.root);
        if inside.line(&["symbolic-ref", "HEAD"]).is_ok_and(|name| name == self.branch_reference()) {
            inside.line(&["update-ref", "--no-deref", "HEAD", "HEAD"])?;
        }
        Ok(())
    }

    /// Deletes the branch if this worktree holds all its commits. That is for a repository of abide's own, where it
    /// would be in the way of the thread's return.
    pub fn delete_branch(&self, git: &Git) {
        let inside = git.in_dir(&self.worktree.root);
        if inside.is_ancestor(&self.branch_reference(), "HEAD") {
            let _ = git.line(&["branch", "--delete", "--force", &self.worktree.branch]);
            forget_work(git, &self.worktree.branch, None);
        }
    }

    /// Removes a worktree that holds only copies of what is elsewhere.
    pub fn discard(&self, git: &Git) -> Result<()> {
        let log = CommandLog::seize(self.log_file())?;
        let _ = fs::remove_file(self.ready_file());
        remove_dir_if_there(&self.worktree.root)?;
        // git does not know it if the checkout had not begun.
        let _ = git.line(&["worktree", "remove", "--force", "--force", &self.worktree.root]);
        log.remove()?;
        self.forget();
        Ok(())
    }
}
