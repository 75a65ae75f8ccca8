//! Where a branch left the one that it started from.

use std::collections::BTreeSet;

use abide_core::problem::Result;

use crate::git::Git;

/// The newest commit that `tip` shares with any of `trunks`, which are full names of branches, or commits.
/// A branch's copies on remotes count too, since a pull brings commits that the local one lacks.
pub(super) fn branch_point(
    git: &Git,
    tip: &str,
    own_branch: Option<&str>,
    trunks: &[String],
) -> Result<String> {
    let mut trunks = with_remote_copies(git, trunks)?;
    trunks.retain(|trunk| Some(trunk.as_str()) != own_branch);
    newest_shared(git, tip, &trunks)
}

/// The same for a branch that may have been merged, by the trunks as they were before that.
pub(super) fn branch_point_before_merge(git: &Git, tip: &str, trunks: &[String]) -> Result<String> {
    let mut earlier_trunks = Vec::new();
    for trunk in with_remote_copies(git, trunks)? {
        if !trunk.starts_with("refs/") {
            earlier_trunks.push(trunk);
            continue;
        }
        let after_tip = git.line(&["rev-list", "--ancestry-path", &format!("{tip}..{trunk}"), "--"])?;
        let with_tip: BTreeSet<&str> = after_tip.lines().chain([tip]).collect();
        let now = git.line(&["rev-parse", &trunk])?;
        let earlier = git.line(&["rev-list", "--walk-reflogs", &trunk, "--"]).unwrap_or_default();
        let mut positions = now.lines().chain(earlier.lines());
        if let Some(commit) = positions.find(|commit| !with_tip.contains(commit)) {
            earlier_trunks.push(commit.into());
        }
    }
    newest_shared(git, tip, &earlier_trunks)
}

/// Those that do not exist are dropped.
fn with_remote_copies(git: &Git, trunks: &[String]) -> Result<Vec<String>> {
    let mut found = BTreeSet::new();
    for trunk in trunks {
        if let Some(name) = trunk.strip_prefix("refs/heads/") {
            let upstream = git.line(&["for-each-ref", "--format=%(upstream)", trunk])?;
            let copies =
                git.line(&["for-each-ref", "--format=%(refname)", &format!("refs/remotes/*/{name}")])?;
            found.extend(upstream.lines().chain(copies.lines()).map(String::from));
        }
        found.insert(trunk.clone());
    }
    let mut existing = Vec::new();
    for name in found {
        if git.has_commit(&name)? {
            existing.push(name);
        }
    }
    Ok(existing)
}

/// It is `tip` itself if they share none.
fn newest_shared(git: &Git, tip: &str, others: &[String]) -> Result<String> {
    let mut command = vec!["merge-base", tip];
    command.extend(others.iter().map(String::as_str));
    let shared = git.output(&command, &[])?;
    Ok(if shared.status.success() {
        String::from_utf8_lossy(&shared.stdout).trim().into()
    } else {
        tip.into()
    })
}
