//! What a branch has that its base lacks, and the other way round.

use abide_core::model::Worktree;
use abide_core::problem::Result;
use serde::{Deserialize, Serialize};

use super::remote::tracked_commit;
use crate::commits::require_commit_ids;
use crate::git::{Git, fields};

const MAX_SUBJECTS: &str = "--max-count=50";

/// A forge runs what is in these with the repository's secrets, and for any branch that is pushed.
const WORKFLOW_PATHS: [&str; 9] = [
    ".buildkite",
    ".circleci",
    ".drone.yml",
    ".forgejo/workflows",
    ".gitea/workflows",
    ".github/actions",
    ".github/workflows",
    ".gitlab-ci.yml",
    ".woodpecker",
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
}

/// `git` is in the project. A pull request goes into the remote's copy of the base, so with one that copy counts.
/// Otherwise it does only if it has all that the local one has.
pub fn compare(
    git: &Git,
    worktree: &Worktree,
    commit: &str,
    remote: Option<&str>,
    has_pull_request: bool,
) -> Result<Comparison> {
    require_commit_ids(&[commit])?;
    let mut base = None;
    let mut base_commit = None;
    if let Some(name) = worktree.base_name() {
        base = Some(name.to_owned());
        base_commit = git.commit_named(&format!("refs/heads/{name}"))?;
        if let Some(remote) = remote
            && let Some(copy) = tracked_commit(git, remote, name)?
            && base_commit.as_ref() != Some(&copy)
            && (has_pull_request || base_commit.as_ref().is_none_or(|local| git.is_ancestor(local, &copy)))
        {
            base = Some(format!("{remote}/{name}"));
            base_commit = Some(copy);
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
        base,
        base_commit,
    })
}

/// The files of CI's own that are changed by the commits which a push of `commit` would add to the remote. Those up
/// to any of `accepted` are left out.
pub fn workflow_changes(git: &Git, commit: &str, remote: &str, accepted: &[String]) -> Result<Vec<String>> {
    require_commit_ids(&[commit])?;
    require_commit_ids(accepted)?;
    let top = git.in_dir(&git.line(&["rev-parse", "--show-toplevel"])?);
    let on_remote = format!("--remotes={remote}");
    // A merge counts where it has what none of its parents has.
    let mut log = vec!["log", "--no-show-signature", "--format=", "--name-only", "--no-renames", "-z", "-c"];
    log.extend(["--full-history", "--ignore-missing", commit, "--not", &on_remote]);
    log.extend(accepted.iter().map(String::as_str));
    log.push("--");
    log.extend(WORKFLOW_PATHS);
    let names = top.run(&log, &[])?;
    let mut files: Vec<String> =
        fields(&names).map(|name| String::from_utf8_lossy(name).trim().into()).collect();
    files.retain(|file| !file.is_empty());
    files.sort();
    files.dedup();
    Ok(files)
}
