//! A thread's own worktree. It is chosen with the thread and made for its agent, so a crash at any step
//! only has the next launch finish the making.

mod making;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use abide_core::Thread;
use abide_core::model::Worktree;
use walkdir::{DirEntry, WalkDir};

pub use self::making::make;
use super::Git;
use crate::Home;
use crate::config::Preparation;
use crate::environment::Variables;
use crate::host::blocking;
use abide_core::problem::{Code, Result};

/// The worktree for a new thread `id` that starts from `dir`, and the thread's directory in it.
pub async fn choose(
    home: &Home,
    id: &str,
    dir: &str,
    project: &str,
    env: Variables,
) -> Result<(String, Worktree)> {
    let git = Git::users(dir, env).at_top().await?;
    let base = git.line(&["rev-parse", "--verify", "HEAD"]).await.map_err(|_| {
        Code::Setup
            .problem(format!("{} has no commit to start a worktree from", git.dir), "make a first commit")
    })?;
    let (name, id) = (Path::new(project).file_name().unwrap_or_default().display(), &id[..8]);
    let root = home.worktrees()?.join(format!("{name}-{id}")).display().to_string();
    let (branch, base_branch) = (format!("abide/{id}"), git.line(&["symbolic-ref", "HEAD"]).await.ok());
    let dir = format!("{root}{}", dir.strip_prefix(&git.dir).unwrap_or_default());
    Ok((dir, Worktree { project: project.into(), root, branch, base, base_branch }))
}

/// Its time is when the worktree was ready. Until then there is no such file.
fn ready_file(worktree: &Worktree) -> PathBuf {
    format!("{}.ready", worktree.root).into()
}

/// Names the commit that the worktree was at when it was cleared, from which it is made again.
fn tip_file(worktree: &Worktree) -> PathBuf {
    format!("{}.tip", worktree.root).into()
}

fn log_file(worktree: &Worktree) -> PathBuf {
    format!("{}.log", worktree.root).into()
}

/// Where a copy is until it is whole.
fn copy_file(worktree: &Worktree) -> PathBuf {
    format!("{}.copy", worktree.root).into()
}

/// Removes what was kept for making it again.
pub fn forget(worktree: &Worktree) {
    for file in [tip_file, log_file, copy_file] {
        let _ = fs::remove_file(file(worktree));
    }
}

pub fn is_ready(worktree: &Worktree) -> bool {
    ready_file(worktree).exists() && Path::new(&worktree.root).is_dir()
}

/// What stands for `dir`, the project or a directory above it, in the worktree. The top is as far as that goes.
fn place(thread: &Thread, worktree: &Worktree, dir: &Path) -> PathBuf {
    let up = Path::new(&worktree.project).strip_prefix(dir).map_or(0, |rest| rest.components().count());
    let inside = Path::new(&thread.dir).ancestors().take_while(|dir| dir.starts_with(&worktree.root));
    inside.take(up + 1).last().unwrap_or(worktree.root.as_ref()).into()
}

/// Each file that is to be copied, and where to.
fn copies(
    thread: &Thread,
    worktree: &Worktree,
    preparation: &Preparation,
) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let (from, to) = (&preparation.dir, place(thread, worktree, &preparation.dir));
    let found = preparation.copy.iter().flat_map(|path| WalkDir::new(from.join(path)).follow_links(true));
    let files = found.flatten().filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path);
    files.filter_map(move |file| Some((file.clone(), to.join(file.strip_prefix(from).ok()?))))
}

/// Removes a worktree that holds no work. Otherwise returns what it holds.
pub async fn clear(
    thread: &Thread,
    worktree: &Worktree,
    preparation: &Preparation,
) -> Result<Option<&'static str>> {
    let Worktree { project, root, branch, .. } = worktree;
    if !Path::new(root).exists() {
        return Ok(None);
    }
    let (git, reference) = (Git::passive(root, thread), format!("refs/heads/{branch}"));
    let status =
        git.run(&["status", "--porcelain", "-z", "--ignored", "--untracked-files=normal"], &[]).await?;
    let entries = || status.split(|&byte| byte == 0).filter(|entry| !entry.is_empty());
    if entries().any(|entry| !entry.starts_with(b"!! ")) {
        return Ok(Some("uncommitted changes"));
    }
    // The user may have renamed the branch, which is then theirs.
    let has_branch = git.has(&reference).await?;
    let (own, exclude) = (if has_branch { &reference } else { "HEAD" }, format!("--exclude={branch}"));
    let unmerged = ["rev-list", "-1", "HEAD", own, "--not", &exclude, "--branches", "--remotes", "--tags"];
    if !git.line(&unmerged).await?.is_empty() {
        return Ok(Some("commits that are merged nowhere"));
    }
    let ignored = entries().map(|entry| Path::new(root).join(OsStr::from_bytes(&entry[3..]))).collect();
    let (ready, sources) =
        (ready_file(worktree), copies(thread, worktree, preparation).map(|(from, to)| (to, from)).collect());
    if blocking(move || Ok(has_news(ignored, &ready, &sources))).await? {
        return Ok(Some("new or changed files that git ignores"));
    }
    abide_sys::write_private(&tip_file(worktree), &git.line(&["rev-parse", "HEAD"]).await?)?;
    let git = Git::passive(project, thread);
    git.line(&["worktree", "remove", root]).await?;
    if has_branch {
        git.line(&["branch", "-D", branch]).await?;
    }
    let _ = fs::remove_file(ready_file(worktree));
    Ok(None)
}

/// Whether any file in these places has been written since `ready` was. A copy counts if its source differs.
fn has_news(places: Vec<PathBuf>, ready: &Path, sources: &BTreeMap<PathBuf, PathBuf>) -> bool {
    // Unlike the time of its content, this moves when a file is moved in.
    let changed_at = |path: &Path| path.symlink_metadata().ok().map(|file| (file.ctime(), file.ctime_nsec()));
    let ready_at = changed_at(ready);
    let is_new = |entry: DirEntry| match sources.get(entry.path()) {
        Some(source) => fs::read(source).ok() != fs::read(entry.path()).ok(),
        None => !entry.file_type().is_dir() && changed_at(entry.path()) > ready_at,
    };
    let mut entries = places.iter().flat_map(|place| WalkDir::new(place).follow_root_links(false));
    entries.any(|entry| entry.map_or(true, is_new))
}

/// Has git connect a worktree to its project again, after that has moved to `project`.
pub async fn repair(thread: &Thread, worktree: &Worktree, project: &str) -> Result<()> {
    if Path::new(&worktree.root).exists() {
        Git::passive(project, thread).line(&["worktree", "repair", &worktree.root]).await?;
    }
    Ok(())
}
