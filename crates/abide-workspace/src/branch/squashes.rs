//! Going on with a branch after it has been squashed into its base.
//!
//! git does not know that a squash came from the branch. It would take the branch's earlier work for a change on
//! both sides, and so report false conflicts, or bring back what the branch has since removed.

use abide_core::problem::Result;

use super::trial::{TrialMerge, trial_merge};
use crate::commits::require_commit_ids;
use crate::git::Git;

/// The squash is looked for among this many of the base's commits, from when the branch's work was done.
const MAX_CANDIDATES: usize = 200;

/// Returns the commit to merge `tip` with in place of `base`. If the branch's work up to `merged` is in `base` by a
/// squash, that is a new commit with the files of `base`, and with `merged` as a second parent.
pub(crate) fn base_with_squash_recorded(
    git: &Git,
    base: &str,
    tip: &str,
    merged: Option<&str>,
) -> Result<String> {
    let Some(merged) = merged else { return Ok(base.into()) };
    require_commit_ids(&[merged])?;
    if !git.is_ancestor(merged, tip) || git.is_ancestor(merged, base) {
        return Ok(base.into());
    }
    // The user may have reset the base to before the squash.
    let Some(squash) = find_squash(git, base, merged)? else { return Ok(base.into()) };
    let is_synced_since = git.is_ancestor(&squash, tip);
    if is_synced_since || is_reverted(git, &squash, base)? {
        return Ok(base.into());
    }
    let tree = format!("{base}^{{tree}}");
    let message = format!("Record that the work up to {merged:.12} was squashed");
    git.line(&["commit-tree", &tree, "-p", base, "-p", merged, "-m", &message])
}

/// The oldest of the base's commits to which `merged` would add nothing.
fn find_squash(git: &Git, base: &str, merged: &str) -> Result<Option<String>> {
    let done_at = git.line(&["log", "-1", "--no-show-signature", "--format=%cI", merged, "--"])?;
    let since = format!("--since={done_at}");
    let range = format!("{merged}..{base}");
    let listed = git.line(&[
        "log",
        "--no-show-signature",
        "--first-parent",
        "--reverse",
        "--format=%H %T",
        &since,
        &range,
        "--",
    ])?;
    for (commit, own_tree) in listed.lines().filter_map(|line| line.split_once(' ')).take(MAX_CANDIDATES) {
        if let TrialMerge::Clean { tree } = trial_merge(git, commit, merged)?
            && tree == own_tree
        {
            return Ok(Some(commit.into()));
        }
    }
    Ok(None)
}

/// `git revert` names the commit in these words.
fn is_reverted(git: &Git, commit: &str, base: &str) -> Result<bool> {
    let words = format!("--grep=This reverts commit {commit}");
    let reverts = git.line(&[
        "rev-list",
        "--max-count=1",
        "--fixed-strings",
        &words,
        &format!("{commit}..{base}"),
        "--",
    ])?;
    Ok(!reverts.is_empty())
}
