//! How the work in a checkout stands, in a form from which a checkout on another machine can be made the same.
//!
//! Each repository that has had a thread's work holds the last of it under `refs/abide-work/`, as a commit of what
//! was staged, on top of the commit that was checked out. That keeps it from `git gc`, and tells a branch that
//! abide has set from one that somebody has added to since.

use std::fs;
use std::path::Path;

use abide_core::model::LeftBehind;
use abide_core::problem::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::commits::require_commit_ids;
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
    /// Where the thread's branch is to be. That is `head`, unless the branch has commits that `head` lacks.
    pub branch_tip: String,
    /// Where that branch really is, if it is there.
    #[serde(default)]
    pub own_tip: Option<String>,
    #[serde(default)]
    pub left_behind: LeftBehind,
}

fn record_of(branch: &str) -> String {
    // With no slash in it, one record is never in the way of another.
    format!("refs/abide-work/{}", branch.strip_prefix("abide/").unwrap_or(branch).replace('/', "%2F"))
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

        let own_tip = git.commit_named(&format!("refs/heads/{branch}"))?;
        let branch_tip = own_tip.clone().filter(|tip| !git.is_ancestor(tip, &head)).unwrap_or(head.clone());

        let left_behind = self.left_behind(&named.store, &manifest, branch)?;
        Ok(Work { snapshot, head, staged, branch_tip, own_tip, left_behind })
    }

    fn staged_tree(&self) -> Result<String> {
        let scratch = self.snapshots.scratch()?;
        let index = scratch.path().join("index");
        self.copy_index(&index)?;
        self.git.with_variable("GIT_INDEX_FILE", &index).line(&["write-tree"])
    }

    /// Fails unless a checkout that is made from `work` would have all that this one has.
    pub fn require_movable(&self, work: &Work, branch: &str) -> Result<()> {
        if let Some(work) = self.work_under_way() {
            let message = format!("git is in the middle of a {work}");
            return Err(Code::Conflict.problem(message, "finish it, or abort it"));
        }
        if work.branch_tip != work.head {
            let message = format!("what is checked out lacks some commits of the thread's branch, {branch}");
            return Err(Code::Conflict.problem(message, "switch back to that branch, or merge it"));
        }
        // The files that it leaves out would look deleted.
        if self.git.line(&["config", "--bool", "core.sparseCheckout"]).is_ok_and(|value| value == "true") {
            return Err(Code::Conflict.problem("the checkout is sparse", "run `git sparse-checkout disable`"));
        }
        Ok(())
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
    /// Records the work in a repository that has just been sent its commits, and puts `branch` where the work has it.
    /// Returns false, and leaves the branch alone, if that is checked out or has commits that are somebody else's.
    pub fn set_branch(&self, git: &Git, branch: &str) -> Result<bool> {
        self.put_branch_at(&self.branch_tip, git, branch)
    }

    /// The same for a branch that a new worktree is to have, which no other may share.
    pub fn claim_branch(&self, git: &Git, branch: &str) -> Result<bool> {
        let holder =
            git.line(&["for-each-ref", "--format=%(worktreepath)", &format!("refs/heads/{branch}")])?;
        if Path::new(&holder).exists() {
            return Ok(false);
        }
        self.put_branch_at(&self.head, git, branch)
    }

    fn put_branch_at(&self, commit: &str, git: &Git, branch: &str) -> Result<bool> {
        require_commit_ids(&[commit, &self.staged])?;
        let record = record_of(branch);
        let last_head = git.commit_named(&format!("{record}^"))?;
        let may_replace = |tip: &str| last_head.as_deref() == Some(tip) || git.is_ancestor(tip, commit);
        let is_set = match git.commit_named(&format!("refs/heads/{branch}"))? {
            Some(tip) if tip == commit => true,
            Some(tip) if !may_replace(&tip) => false,
            _ => git.line(&["branch", "--force", "--no-track", "--", branch, commit]).is_ok(),
        };
        git.line(&["update-ref", &record, &self.staged])?;
        Ok(is_set)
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

/// Removes the record of a branch's work, and the branch too if git finds it merged, or `expendable` has all of it.
pub fn forget_work(git: &Git, branch: &str, expendable: Option<&str>) {
    let is_expendable =
        expendable.is_some_and(|commit| git.is_ancestor(&format!("refs/heads/{branch}"), commit));
    let _ = git.line(&["branch", if is_expendable { "-D" } else { "-d" }, "--", branch]);
    let _ = git.line(&["update-ref", "-d", &record_of(branch)]);
}

/// Whether a repository that abide has made holds commits that neither came from home nor have been pushed.
pub fn has_own_commits(git: &Git) -> Result<bool> {
    let args =
        ["rev-list", "--max-count=1", "--branches", "--tags", "--glob=refs/stash*", "--not", "--remotes"];
    Ok(!git.line(&args)?.is_empty())
}
