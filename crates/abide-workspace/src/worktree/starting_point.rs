//! The commit and the branch that the user names for a new worktree.

use abide_core::model::Worktree;
use abide_core::problem::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::git::Git;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StartingPoint {
    /// Anything by which git knows a commit.
    pub base: Option<String>,
    /// The name of a branch that is not there yet.
    pub branch: Option<String>,
}

impl StartingPoint {
    /// `worktree` is as it would be with neither.
    pub fn apply_to(&self, worktree: &mut Worktree, git: &Git) -> Result<()> {
        if let Some(base) = &self.base {
            let Some(commit) = git.commit_named(base)? else {
                let message = format!("{base:?} names no commit in {}", git.dir);
                return Err(Code::Invalid.problem(message, "`git branch --all` lists the branches"));
            };
            // A tag or a commit belongs to the current branch only if that has it.
            let current = worktree.base_branch.take().filter(|current| git.is_ancestor(&commit, current));
            worktree.base_branch = branch_named_by(git, base)?.or(current);
            worktree.base = commit;
        }
        if let Some(branch) = &self.branch {
            require_free_name(git, branch)?;
            worktree.branch = branch.clone();
        }
        Ok(())
    }
}

/// `origin/main` stands for `main`, whether or not there is such a branch here yet.
fn branch_named_by(git: &Git, name: &str) -> Result<Option<String>> {
    let full_name = git.line(&["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name])?;
    if full_name.starts_with("refs/heads/") {
        return Ok(Some(full_name));
    }
    let on_remote = full_name.strip_prefix("refs/remotes/").and_then(|rest| rest.split_once('/'));
    Ok(on_remote.map(|(_, branch)| format!("refs/heads/{branch}")))
}

fn require_free_name(git: &Git, branch: &str) -> Result<()> {
    let reference = format!("refs/heads/{branch}");
    let is_special = branch.starts_with('-') || ["HEAD", "@"].contains(&branch);
    if is_special || git.line(&["check-ref-format", &reference]).is_err() {
        return Err(Code::Invalid
            .problem(format!("{branch:?} cannot name a branch"), "choose one such as `fix/cart`"));
    }
    // A branch's name is a path, so it cannot be the start of another's either.
    let branches = git.line(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
    let is_inside =
        |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
    let is_in_the_way =
        |other: &&str| *other == branch || is_inside(other, branch) || is_inside(branch, other);
    match branches.lines().find(is_in_the_way) {
        Some(other) => {
            let hint = format!("choose another name; `--base {other}` starts from it");
            let clash =
                if other == branch { "" } else { ", and no branch's name may be a folder of another's" };
            Err(Code::Conflict.problem(format!("there is a branch {other} already{clash}"), hint))
        }
        None => Ok(()),
    }
}
