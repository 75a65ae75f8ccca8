//! Makes a worktree ready to work in.

use std::fs::{self, File};

use abide_core::model::Worktree;
use abide_core::problem::{Code, Result};
use abide_sys::Signal;

use super::logged::CommandLog;
use super::{CopiedFile, Preparation, WorktreePlace};
use crate::git::Git;
use crate::process::{Outcome, despite_kills};
use crate::repository::Repository;
use crate::snapshots::Snapshots;

pub struct Making<'a> {
    /// It is the user's, in the project.
    pub git: &'a Git,
    pub snapshots: &'a Snapshots,
    /// Without one, the worktree only gets its files, and is not ready yet.
    pub preparation: Option<&'a Preparation>,
    /// It hides secrets in a command's output.
    pub mask: &'a dyn Fn(&str) -> String,
}

impl WorktreePlace {
    /// Returns the paths that were to be copied and are not there.
    pub fn make(&self, making: &Making) -> Result<Vec<String>> {
        let Making { git, snapshots, preparation, mask } = *making;
        // The file is still there if the user has removed the worktree by hand.
        let _ = fs::remove_file(self.ready_file());
        let log = CommandLog::lock(self.log_file(), &git.cancellation)?;
        if let Err(status) = despite_kills(|| self.check_out(git, &log))? {
            let message = format!("the worktree's checkout failed ({status}){}", log.last_words(mask)?);
            return Err(Code::Setup.problem(message, "mend what git names, and run `abide continue`"));
        }
        fs::create_dir_all(&self.dir)?;
        self.lay_out_snapshot(git, snapshots)?;
        let Some(preparation) = preparation else { return log.remove().map(|()| Vec::new()) };
        self.copy_files(git, preparation)?;

        if let Some(script) = &preparation.setup {
            let dir = self.counterpart_of(&preparation.dir);
            if let Err(status) =
                despite_kills(|| log.run(&["/bin/sh", "-c", script], &dir, git, Signal::KILL))?
            {
                let message =
                    format!("the worktree's set-up command failed ({status}){}", log.last_words(mask)?);
                return Err(
                    Code::Setup.problem(message, "mend `setup` in config.toml, and run `abide continue`")
                );
            }
        }
        File::create(self.ready_file())?;
        log.remove()?;
        Ok(preparation.copy.iter().filter(|path| !preparation.dir.join(path).exists()).cloned().collect())
    }

    /// On SIGTERM, git takes back what it has half made.
    fn check_out(&self, git: &Git, log: &CommandLog) -> Result<Outcome<()>> {
        let Worktree { root, branch, base, .. } = &self.worktree;
        let link = self.root().join(".git");
        if link.exists() {
            let has_files = fs::read_dir(root)?.nth(1).is_some();
            if has_files {
                return log.finish_checkout(self.root(), git);
            }
            // With no file checked out yet, what it links to may be half written.
            fs::remove_file(link)?;
        }
        let tip = fs::read_to_string(self.tip_file()).unwrap_or_default();
        let start = if !tip.is_empty() && git.has_commit(&tip)? { &tip } else { base };
        // It is forced twice, to replace one that is gone even if that is still locked.
        let mut add = vec!["git", "worktree", "add", "--force", "--force"];
        if git.has_commit(&format!("refs/heads/{branch}"))? {
            add.extend([root.as_str(), branch]);
        } else {
            add.extend(["-b", branch, root, start]);
        }
        log.run(&add, git.dir.as_ref(), git, Signal::TERM)
    }

    fn lay_out_snapshot(&self, git: &Git, snapshots: &Snapshots) -> Result<()> {
        let Some(snapshot) = &self.worktree.snapshot else { return Ok(()) };
        if self.laid_out_file().exists() {
            return Ok(());
        }
        let inside = Git::passive(&self.dir, git.env.clone(), &git.cancellation);
        // This keeps no snapshot, so it needs no owner.
        Repository::open(&inside, snapshots, "")?.lay_out(snapshot)?;
        Ok(abide_sys::write_private(&self.laid_out_file(), "")?)
    }

    /// Each copy appears only once it is whole, so one that is there is left alone.
    fn copy_files(&self, git: &Git, preparation: &Preparation) -> Result<()> {
        let partial = self.partial_copy_file();
        for CopiedFile { from, to } in self.copies(preparation) {
            git.cancellation.require_wanted()?;
            if to.exists() {
                continue;
            }
            fs::create_dir_all(to.parent().unwrap_or(&to))?;
            // One that is left over may be read-only.
            let _ = fs::remove_file(&partial);
            fs::copy(from, &partial)?;
            fs::rename(&partial, to)?;
        }
        Ok(())
    }
}
