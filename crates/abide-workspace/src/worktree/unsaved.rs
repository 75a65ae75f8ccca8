//! What would be lost with a worktree.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use abide_core::problem::Result;
use walkdir::{DirEntry, WalkDir};

use super::copying::target_for_copy;
use super::removing::Expendable;
use super::{Preparation, WorktreePlace};
use crate::commits::require_commit_ids;
use crate::git::{Git, fields, path_list, path_of};
use crate::store::id_of;

const UNCOMMITTED: &str = "uncommitted changes";

impl WorktreePlace {
    /// The answer can follow "it has". `inside` works at the worktree's root, and `project` in the project.
    pub(super) fn unsaved_work(
        &self,
        inside: &Git,
        project: &Git,
        preparation: &Preparation,
        expendable: &Expendable,
    ) -> Result<Option<&'static str>> {
        let git_dir = inside.line(&["rev-parse", "--absolute-git-dir"])?;
        if Path::new(&git_dir).join("locked").exists() {
            return Ok(Some("a lock, which `git worktree unlock` takes off"));
        }
        if matches!(expendable, Expendable::Everything) {
            return Ok(None);
        }
        let mut ignored = Vec::new();
        let project = project.in_dir(&project.line(&["rev-parse", "--show-toplevel"])?);
        if let Some(work) = self.work_in_repository(inside, &project, &mut ignored)? {
            return Ok(Some(work));
        }
        // The user may have renamed the branch, which is then theirs.
        let reference = self.branch_reference();
        let own = if inside.has_commit(&reference)? { &reference } else { "HEAD" };
        let exclude = format!("--exclude={}", self.worktree.branch);
        let mut unmerged = vec!["rev-list", "-1", "HEAD", own, "--not"];
        if !self.worktree.is_branch_renamed {
            unmerged.push(&exclude);
        }
        unmerged.extend(["--branches", "--remotes", "--tags"]);
        if let Expendable::UpTo(commit) = expendable
            && require_commit_ids(&[commit]).is_ok()
            && inside.has_commit(commit)?
        {
            unmerged.push(commit);
        }
        unmerged.push("--");
        if !inside.line(&unmerged)?.is_empty() {
            return Ok(Some("commits that are merged nowhere"));
        }
        if self.has_new_files(&ignored, preparation) {
            return Ok(Some("new or changed files that git ignores"));
        }
        Ok(None)
    }

    /// Looks through the worktree or a submodule in it, and adds what git ignores there to `ignored`. `source` is
    /// the same repository in the project.
    fn work_in_repository(
        &self,
        git: &Git,
        source: &Git,
        ignored: &mut Vec<PathBuf>,
    ) -> Result<Option<&'static str>> {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--ignored",
            "--untracked-files=normal",
            "--ignore-submodules=dirty",
        ];
        for entry in fields(&git.run(&status, &[])?) {
            match entry.strip_prefix(b"!! ") {
                Some(name) => ignored.push(Path::new(&git.dir).join(path_of(name))),
                None => return Ok(Some(UNCOMMITTED)),
            }
        }
        if self.has_hidden_edits(git)? {
            return Ok(Some(UNCOMMITTED));
        }
        for submodule in git.submodules()? {
            let inner = git.in_submodule(&submodule.path);
            let inner_source = source.in_submodule(&submodule.path);
            if !Path::new(&inner.dir).join(".git").exists() {
                // git does not look into the folder of a submodule that is not checked out.
                if fs::read_dir(&inner.dir).is_ok_and(|mut entries| entries.next().is_some()) {
                    return Ok(Some(UNCOMMITTED));
                }
            } else if has_own_commits(&inner, &inner_source)? {
                return Ok(Some("commits that only its copy of a submodule has"));
            } else if let Some(work) = self.work_in_repository(&inner, &inner_source, ignored)? {
                return Ok(Some(work));
            }
        }
        Ok(None)
    }

    /// `git status` passes over the files that are marked `--skip-worktree` or `--assume-unchanged`. So git is asked
    /// about those again, with an index that has no marks.
    fn has_hidden_edits(&self, git: &Git) -> Result<bool> {
        let mut entries = Vec::new();
        for line in fields(&git.run(&["ls-files", "-z", "-v", "--stage"], &[])?) {
            let name = line.splitn(2, |&byte| byte == b'\t').nth(1).unwrap_or_default();
            // A sparse checkout marks the files that it leaves out.
            if line[0] != b'H' && Path::new(&git.dir).join(path_of(name)).symlink_metadata().is_ok() {
                entries.push(path_of(&line[2..]));
            }
        }
        if entries.is_empty() {
            return Ok(false);
        }
        let index = self.scratch_index_file();
        let _ = fs::remove_file(&index);
        let _ = fs::remove_file(index.with_added_extension("lock"));
        let apart = git.with_variable("GIT_INDEX_FILE", &index).with_setting("core.ignoreStat=false");
        let apart = apart.with_setting("core.sparseCheckout=false");
        apart.run(&["update-index", "-z", "--index-info"], &path_list(entries))?;
        let modified = apart.run(&["ls-files", "--modified"], &[]);
        fs::remove_file(index)?;
        Ok(!modified?.is_empty())
    }

    /// Whether any file in these places has been written since the worktree was ready. A copied file counts
    /// if it differs from its source.
    fn has_new_files(&self, places: &[PathBuf], preparation: &Preparation) -> bool {
        let copies = self.copies(preparation).into_iter();
        let sources: BTreeMap<PathBuf, PathBuf> = copies.map(|copy| (copy.to, copy.from)).collect();
        let ready_at = changed_at(&self.ready_file());
        let is_new = |entry: DirEntry| match sources.get(entry.path()) {
            Some(source) if entry.file_type().is_symlink() => {
                target_for_copy(source, &preparation.dir).ok() != fs::read_link(entry.path()).ok()
            }
            Some(source) => !has_same_content(source, entry.path()),
            None => !entry.file_type().is_dir() && changed_at(entry.path()) > ready_at,
        };
        let mut entries = places.iter().flat_map(|place| WalkDir::new(place).follow_root_links(false));
        // What cannot be read may be anything.
        entries.any(|entry| entry.map_or(true, is_new))
    }
}

/// Whether a submodule has a commit that is neither pushed nor in `source`.
fn has_own_commits(git: &Git, source: &Git) -> Result<bool> {
    let unpushed = git.run(&["rev-list", "--all", "--not", "--remotes"], &[])?;
    if unpushed.is_empty() {
        return Ok(false);
    }
    let Ok(answers) = source.run(&["cat-file", "--batch-check"], &unpushed) else { return Ok(true) };
    Ok(String::from_utf8_lossy(&answers).lines().any(|answer| answer.ends_with("missing")))
}

/// Unlike the time of a file's content, this also moves when the file is moved in.
fn changed_at(path: &Path) -> Option<(i64, i64)> {
    let file = path.symlink_metadata().ok()?;
    Some((file.ctime(), file.ctime_nsec()))
}

/// A copied file can be far larger than memory.
fn has_same_content(one: &Path, other: &Path) -> bool {
    let id = |path: &Path| File::open(path).and_then(id_of).ok();
    id(one) == id(other)
}
