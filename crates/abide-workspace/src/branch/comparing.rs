//! What a branch has that its base lacks, and the other way round.

use abide_core::model::Worktree;
use abide_core::problem::Result;
use serde::{Deserialize, Serialize};

use super::remote::tracked_commit;
use crate::commits::require_commit_ids;
use crate::git::{Git, fields};

const MAX_SUBJECTS: &str = "--max-count=50";

/// A forge runs what is in these with the repository's secrets, and for any branch that is pushed.
const WORKFLOW_PATHS: [&str; 13] = [
    ".buildkite",
    ".circleci",
    ".drone.yml",
    ".forgejo/actions",
    ".forgejo/workflows",
    ".gitea/actions",
    ".gitea/workflows",
    ".github/actions",
    ".github/workflows",
    ".gitlab-ci.yml",
    ".woodpecker",
    ".woodpecker.yaml",
    ".woodpecker.yml",
];

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    /// The base's name with its remote's, if that copy is the one that it was compared with.
    pub base: Option<String>,
    pub base_commit: Option<String>,
    pub commits_ahead: u32,
    pub commits_behind: u32,
    /// The first lines of the newest of those that are ahead, oldest first. Merges are left out.
    pub subjects: Vec<String>,
    /// Whether the commit is part of the work that has been merged.
    pub is_merged_work: bool,
    /// Whether it builds on commits of the local base that the remote's copy lacks.
    pub has_unpushed_base: bool,
}

/// `git` is in the project. A pull request goes into the remote's copy of the base, so with one that copy counts.
/// Otherwise it does only if it has all that the local one has.
pub fn compare(
    git: &Git,
    worktree: &Worktree,
    commit: &str,
    remote: Option<&str>,
    has_pull_request: bool,
    merged: Option<&str>,
) -> Result<Comparison> {
    require_commit_ids(&[commit])?;
    require_commit_ids(merged.as_slice())?;
    let mut base = None;
    let mut base_commit = None;
    let mut has_unpushed_base = false;
    if let Some(name) = worktree.base_name() {
        base = Some(name.to_owned());
        base_commit = git.commit_named(&format!("refs/heads/{name}"))?;
        if let Some(remote) = remote
            && let Some(copy) = tracked_commit(git, remote, name)?
            && base_commit.as_ref() != Some(&copy)
        {
            let local = base_commit.as_ref();
            let shared = local.and_then(|local| git.line(&["merge-base", commit, local]).ok());
            has_unpushed_base = shared.is_some_and(|shared| !git.is_ancestor(&shared, &copy));
            if has_pull_request || local.is_none_or(|local| git.is_ancestor(local, &copy)) {
                base = Some(format!("{remote}/{name}"));
                base_commit = Some(copy);
            }
        }
    }

    let from = base_commit.as_ref().unwrap_or(&worktree.base);
    let count =
        |range: String| Result::Ok(git.line(&["rev-list", "--count", &range, "--"])?.parse().unwrap_or(0));
    let ahead = format!("{from}..{commit}");
    let log =
        ["log", "--no-show-signature", "--no-merges", "--reverse", "--format=%s", MAX_SUBJECTS, &ahead, "--"];
    Ok(Comparison {
        subjects: git.line(&log)?.lines().map(String::from).collect(),
        commits_behind: count(format!("{commit}..{from}"))?,
        commits_ahead: count(ahead)?,
        is_merged_work: merged.is_some_and(|merged| git.is_ancestor(commit, merged)),
        has_unpushed_base,
        base,
        base_commit,
    })
}

/// The files of CI's own that `commit` has in another form than both its base on `remote` and each of `accepted`.
/// Trees are compared and not commits, since a merge can bring an old file back with no commit that changes it.
pub fn workflow_changes(
    git: &Git,
    worktree: &Worktree,
    commit: &str,
    remote: &str,
    accepted: &[String],
) -> Result<Vec<String>> {
    require_commit_ids(&[commit])?;
    require_commit_ids(accepted)?;
    let mut top = git.in_dir(&git.line(&["rev-parse", "--show-toplevel"])?);
    // A push sends the real commits, whatever stands in for them here.
    top.env.insert("GIT_NO_REPLACE_OBJECTS".into(), "1".into());
    let changed_since = |other: &str| {
        let diff = ["diff-tree", "-r", "--name-only", "--no-renames", "-z", other, commit, "--"];
        let names = top.run(&[&diff[..], &WORKFLOW_PATHS].concat(), &[])?;
        Result::Ok(fields(&names).map(|name| String::from_utf8_lossy(name).into_owned()).collect::<Vec<_>>())
    };

    let mut start = worktree.base.clone();
    if let Some(base) = worktree.base_name()
        && let Some(on_remote) = tracked_commit(&top, remote, base)?
        && let Ok(shared) = top.line(&["merge-base", commit, &on_remote])
    {
        start = shared;
    }
    let mut files = changed_since(&start)?;
    for other in accepted {
        if !files.is_empty() && top.has_commit(other)? {
            let changed = changed_since(other)?;
            files.retain(|file| changed.contains(file));
        }
    }
    Ok(files)
}
