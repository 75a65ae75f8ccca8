//! How the work in a checkout stands, in a form from which a checkout on another machine can be made the same.
//!
//! Each repository that has had a thread's work holds the last of it under `refs/abide-work/`, as a commit of what
//! was staged, on top of the commit that was checked out. That keeps it from `git gc`, and tells a branch that
//! abide has set from one that somebody has added to since.

use std::fs;
use std::path::Path;

use abide_core::problem::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::commits::require_commit_ids;
use crate::disk::shown;
use crate::flushing::flush;
use crate::git::Git;
use crate::repository::Repository;
use crate::snapshots::Snapshots;

const NOTE_FILE: &str = "came-home.json";

/// With these, the same work always gives the same commit.
const FIXED_IDENTITY: [(&str, &str); 3] = [("NAME", "abide"), ("EMAIL", "abide"), ("DATE", "@86400 +0000")];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Work {
    pub snapshot: String,
    /// The commit that is checked out.
    pub head: String,
    /// A commit on top of that, with what is staged.
    pub staged: String,
    /// What git ignores, and what is too large for a snapshot.
    pub left_out: Vec<String>,
}

fn record_of(branch: &str) -> String {
    format!("refs/abide-work/{}", branch.rsplit('/').next().unwrap_or(branch))
}

impl Repository {
    /// `branch` is the one that the work has, or is to have, in a worktree of abide's.
    pub fn read_work(&self, snapshot: String, branch: &str) -> Result<Work> {
        let (named, manifest) = self.snapshots.find(&snapshot)?;
        let no_commit =
            || Code::Setup.problem(format!("{} has no commit", self.top()), "make a first commit");
        let head = manifest.head.commit.clone().ok_or_else(no_commit)?;

        let mut git = self.git.with_setting("commit.gpgSign=false");
        for role in ["AUTHOR", "COMMITTER"] {
            git.env
                .extend(FIXED_IDENTITY.map(|(field, value)| (format!("GIT_{role}_{field}"), value.into())));
        }
        // An index with conflicts in it has no tree.
        let tree = self.staged_tree().unwrap_or(format!("{head}^{{tree}}"));
        let staged = git.line(&["commit-tree", "-p", &head, "-m", "What was staged", &tree])?;
        git.line(&["update-ref", &record_of(branch), &staged])?;

        let unseen = named.store.unseen(&manifest)?;
        let mut left_out: Vec<String> =
            unseen.keys().chain(&manifest.left_out).map(|path| shown(path)).collect();
        left_out.retain(|path| path.trim_end_matches('/') != ".git");
        left_out.sort();
        left_out.dedup();
        Ok(Work { snapshot, head, staged, left_out })
    }

    fn staged_tree(&self) -> Result<String> {
        let scratch = self.snapshots.scratch()?;
        let index = scratch.path().join("index");
        self.copy_index(&index)?;
        self.git.with_variable("GIT_INDEX_FILE", &index).line(&["write-tree"])
    }

    /// What git keeps about a merge or a rebase does not go to another machine.
    pub fn require_nothing_under_way(&self) -> Result<()> {
        let Some(work) = self.work_under_way() else { return Ok(()) };
        Err(Code::Conflict.problem(format!("git is in the middle of a {work}"), "finish it, or abort it"))
    }

    /// Makes the branch, the index and the files just what the work has. Whatever else was here is lost, so this is
    /// only for a worktree that nobody has worked in yet.
    pub fn take_up_work(&self, work: &Work, branch: &str) -> Result<()> {
        require_commit_ids(&[&work.head, &work.staged])?;
        if self.head.commit.as_ref() != Some(&work.head) {
            self.git.line(&["reset", "--quiet", "--hard", &work.head])?;
        }
        self.git.line(&["update-ref", &record_of(branch), &work.staged])?;
        self.git.line(&["read-tree", "--reset", &work.staged])?;
        self.lay_out_exactly(&work.snapshot)?;
        // It fails if any file differs from the index, which is no fault.
        let _ = self.git.line(&["update-index", "-q", "--refresh"]);
        flush(Path::new(self.top()))?;
        flush(&self.git_dir)?;
        Ok(flush(&self.common_dir.join("refs"))?)
    }
}

impl Work {
    /// Records the work in a repository that has just been sent its commits, and puts `branch` at its head.
    /// Returns false, and leaves the branch alone, if that is checked out or has commits that are somebody else's.
    pub fn set_branch(&self, git: &Git, branch: &str) -> Result<bool> {
        require_commit_ids(&[&self.head, &self.staged])?;
        let record = record_of(branch);
        let is_set = match git.commit_named(&format!("refs/heads/{branch}"))? {
            Some(tip) if tip == self.head => true,
            Some(tip) if !self.may_replace(git, &tip, &record)? => false,
            _ => git.line(&["branch", "--force", "--no-track", branch, &self.head]).is_ok(),
        };
        git.line(&["update-ref", &record, &self.staged])?;
        Ok(is_set)
    }

    fn may_replace(&self, git: &Git, tip: &str, record: &str) -> Result<bool> {
        let is_as_abide_left_it = git.commit_named(&format!("{record}^"))?.as_deref() == Some(tip);
        Ok(is_as_abide_left_it || git.line(&["merge-base", "--is-ancestor", tip, &self.head]).is_ok())
    }

    /// Notes that all of this work is on the host's own machine.
    pub fn note_as_home(&self, snapshots: &Snapshots, owner: &str) -> Result<()> {
        let json = serde_json::to_string(self).expect("it is plain data");
        Ok(abide_sys::write_private(&snapshots.own_dir(owner).join(NOTE_FILE), &json)?)
    }

    pub fn last_home(snapshots: &Snapshots, owner: &str) -> Option<Self> {
        serde_json::from_slice(&fs::read(snapshots.own_dir(owner).join(NOTE_FILE)).ok()?).ok()
    }
}

/// Removes the record of a branch's work, and the branch too if git finds it merged.
pub fn forget_work(git: &Git, branch: &str) {
    let _ = git.line(&["branch", "--delete", branch]);
    let _ = git.line(&["update-ref", "-d", &record_of(branch)]);
}
