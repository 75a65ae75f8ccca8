//! Removes a worktree that holds no work.
//!
//! It is first moved aside in one step. So whenever this is cut off, its place has all of it or none.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use abide_core::problem::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::logged::CommandLog;
use super::{Preparation, WorktreePlace};
use crate::git::{Git, fields, path_of};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Removal {
    Removed,
    /// It has left its place, but not all of its files could be deleted. They are in this directory.
    RemovedButFor(String),
    /// It stays, since it has this, such as "uncommitted changes".
    Kept(String),
}

impl WorktreePlace {
    /// `git` is a passive one, in the project. `moved_aside` is called between the move and the deleting.
    pub fn remove(
        &self,
        git: &Git,
        preparation: &Preparation,
        moved_aside: impl FnOnce(),
    ) -> Result<Removal> {
        let log = CommandLog::seize(self.log_file())?;
        let removal = self.remove_locked(git, preparation, &log, moved_aside);
        log.remove()?;
        removal
    }

    fn remove_locked(
        &self,
        git: &Git,
        preparation: &Preparation,
        log: &CommandLog,
        moved_aside: impl FnOnce(),
    ) -> Result<Removal> {
        if self.root().exists() {
            let inside = git.in_dir(&self.worktree.root);
            if !self.ready_file().exists() {
                // The files that a cut-off checkout lacks are not deletions of the user's.
                let _ = log.finish_checkout(self.root(), &inside)?;
            }
            if let Some(work) = self.work_in_it(&inside, preparation)? {
                let _ = fs::remove_file(self.removal_file());
                return Ok(Removal::Kept(work.into()));
            }
            self.move_aside(git, &inside)?;
            moved_aside();
        }
        // Without this file, the user has removed the worktree by hand, and its branch may hold their work.
        if let Ok(branch_commit) = fs::read_to_string(self.removal_file()) {
            return self.delete_moved(git, &branch_commit);
        }
        Ok(Removal::Removed)
    }

    fn trash(&self) -> String {
        self.beside("trash").display().to_string()
    }

    fn branch_reference(&self) -> String {
        format!("refs/heads/{}", self.worktree.branch)
    }

    /// git refuses to move a worktree that is locked or has submodules, which is then kept.
    fn move_aside(&self, git: &Git, inside: &Git) -> Result<()> {
        remove_dir_if_there(&self.trash())?;
        abide_sys::write_private(&self.tip_file(), &inside.line(&["rev-parse", "HEAD"])?)?;
        let branch_commit = git.commit_named(&self.branch_reference())?.unwrap_or_default();
        abide_sys::write_private(&self.removal_file(), &branch_commit)?;
        // It is forced once, in case an earlier removal has left that place registered.
        if let Err(refusal) = git.line(&["worktree", "move", "--force", &self.worktree.root, &self.trash()]) {
            if self.root().exists() {
                fs::remove_file(self.removal_file())?;
            }
            return Err(refusal);
        }
        Ok(File::open(self.root().parent().unwrap_or(self.root()))?.sync_all()?)
    }

    fn delete_moved(&self, git: &Git, branch_commit: &str) -> Result<Removal> {
        let _ = fs::remove_file(self.ready_file());
        let mut removal = Removal::Removed;
        if remove_dir_if_there(&self.trash()).is_err() {
            // A build may have left files that the user cannot delete. They must not be in the way of a later removal.
            let leftovers = self.beside(&format!("left-{}", abide_sys::now_ms()));
            fs::rename(self.trash(), &leftovers)?;
            removal = Removal::RemovedButFor(leftovers.display().to_string());
        }
        // git knows it by one of the two names, depending on where a move was cut off.
        if git.line(&["worktree", "remove", &self.trash()]).is_err() {
            let _ = git.line(&["worktree", "remove", &self.worktree.root]);
        }
        // A branch that has moved since, or that is checked out elsewhere, is the user's.
        if git.commit_named(&self.branch_reference())?.as_deref() == Some(branch_commit) {
            let _ = git.line(&["branch", "-D", &self.worktree.branch]);
        }
        fs::remove_file(self.removal_file())?;
        Ok(removal)
    }

    /// What would be lost with it, if anything.
    fn work_in_it(&self, git: &Git, preparation: &Preparation) -> Result<Option<&'static str>> {
        let status =
            git.run(&["status", "--porcelain", "-z", "--ignored", "--untracked-files=normal"], &[])?;
        let mut ignored = Vec::new();
        for entry in fields(&status) {
            match entry.strip_prefix(b"!! ") {
                Some(name) => ignored.push(self.root().join(path_of(name))),
                None => return Ok(Some("uncommitted changes")),
            }
        }
        // The user may have renamed the branch, which is then theirs.
        let reference = self.branch_reference();
        let own = if git.has_commit(&reference)? { &reference } else { "HEAD" };
        let exclude = format!("--exclude={}", self.worktree.branch);
        let unmerged =
            ["rev-list", "-1", "HEAD", own, "--not", &exclude, "--branches", "--remotes", "--tags"];
        if !git.line(&unmerged)?.is_empty() {
            return Ok(Some("commits that are merged nowhere"));
        }
        if self.has_new_files(&ignored, preparation) {
            return Ok(Some("new or changed files that git ignores"));
        }
        Ok(None)
    }

    /// Whether any file in these places has been written since the worktree was ready. A copied file counts
    /// if it differs from its source.
    fn has_new_files(&self, places: &[PathBuf], preparation: &Preparation) -> bool {
        let sources: BTreeMap<PathBuf, PathBuf> =
            self.copies(preparation).map(|copy| (copy.to, copy.from)).collect();
        let ready_at = changed_at(&self.ready_file());
        let is_new = |entry: DirEntry| match sources.get(entry.path()) {
            Some(source) => !has_same_content(source, entry.path()),
            None => !entry.file_type().is_dir() && changed_at(entry.path()) > ready_at,
        };
        let mut entries = places.iter().flat_map(|place| WalkDir::new(place).follow_root_links(false));
        // What cannot be read may be anything.
        entries.any(|entry| entry.map_or(true, is_new))
    }
}

/// Unlike the time of a file's content, this also moves when the file is moved in.
fn changed_at(path: &Path) -> Option<(i64, i64)> {
    let file = path.symlink_metadata().ok()?;
    Some((file.ctime(), file.ctime_nsec()))
}

/// A copied file can be far larger than memory.
fn has_same_content(one: &Path, other: &Path) -> bool {
    let digest = |path: &Path| {
        let mut hasher = Sha256::new();
        std::io::copy(&mut File::open(path).ok()?, &mut hasher).ok()?;
        Some(hasher.finalize())
    };
    digest(one) == digest(other)
}

fn remove_dir_if_there(dir: &str) -> Result<()> {
    match fs::remove_dir_all(dir) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}
