//! The files that git does not bring to a worktree, and that the configuration names.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use abide_core::problem::Result;
use walkdir::{DirEntry, WalkDir};
use wildmatch::WildMatch;

use super::{Preparation, WorktreePlace};
use crate::git::Git;
use crate::left_behind::{Digests, path_and_digest};

/// A regular file or a link.
pub(super) struct CopiedFile {
    pub from: PathBuf,
    pub to: PathBuf,
}

/// Where the files are copied from.
struct Project<'a> {
    dir: &'a Path,
    worktrees: &'a Path,
}

impl WorktreePlace {
    /// Returns the entries of `copy` that name nothing. Each copy appears only once it is whole, so one that is
    /// there is left alone.
    pub(super) fn copy_files(&self, git: &Git, preparation: &Preparation) -> Result<Vec<String>> {
        let partial = self.partial_copy_file();
        for CopiedFile { from, to } in self.copies(preparation) {
            git.cancellation.require_wanted()?;
            let mut folders = to.ancestors().skip(1).take_while(|folder| *folder != self.root());
            let is_behind_link_or_file =
                folders.any(|folder| folder.symlink_metadata().is_ok_and(|it| !it.is_dir()));
            if is_behind_link_or_file || to.symlink_metadata().is_ok() {
                continue;
            }
            fs::create_dir_all(to.parent().unwrap_or(&to))?;
            // One that is left over may be read-only.
            let _ = fs::remove_file(&partial);
            if from.is_symlink() {
                symlink(target_for_copy(&from, &preparation.dir)?, &partial)?;
            } else {
                fs::copy(from, &partial)?;
            }
            fs::rename(&partial, to)?;
        }
        let project = Project { dir: &preparation.dir, worktrees: self.worktrees() };
        let names_nothing = |entry: &&String| project.named_by(entry).is_empty();
        Ok(preparation.copy.iter().filter(names_nothing).cloned().collect())
    }

    /// The files and links that `copy` names, by their paths from the directory of `preparation`. `worktrees` is the
    /// directory of abide's own.
    pub fn files_to_copy(preparation: &Preparation, worktrees: &Path) -> Vec<PathBuf> {
        let project = Project { dir: &preparation.dir, worktrees };
        let named = preparation.copy.iter().flat_map(|entry| project.named_by(entry));
        let mut paths = Vec::new();
        for file in named.flat_map(|path| project.walk(&path)) {
            let is_file_or_link = file.file_type().is_file() || file.file_type().is_symlink();
            if is_file_or_link && let Ok(inside) = file.path().strip_prefix(&preparation.dir) {
                paths.push(inside.into());
            }
        }
        paths
    }

    pub(super) fn copies(&self, preparation: &Preparation) -> Vec<CopiedFile> {
        let target = self.counterpart_of(preparation);
        let copy_of = |path: PathBuf| CopiedFile { from: preparation.dir.join(&path), to: target.join(path) };
        Self::files_to_copy(preparation, self.worktrees()).into_iter().map(copy_of).collect()
    }

    /// The files that `copy` has put into this worktree, as they are now.
    pub fn digests_of_copies(&self, preparation: &Preparation) -> Digests {
        let copies = self.copies(preparation);
        copies.iter().filter_map(|copy| path_and_digest(&self.worktree.root, &copy.to)).collect()
    }

    fn worktrees(&self) -> &Path {
        self.root().parent().unwrap_or(self.root())
    }
}

impl Project<'_> {
    /// `*` and `?` match within one name, and `**` matches any number of folders.
    fn named_by(&self, entry: &str) -> Vec<PathBuf> {
        let mut found = vec![self.dir.to_owned()];
        for part in Path::new(entry).components().filter(|part| *part != Component::CurDir) {
            let pattern = part.as_os_str().to_string_lossy();
            let matcher = WildMatch::new(&pattern);
            let mut inner = Vec::new();
            for folder in found {
                if pattern == "**" {
                    let folders = self.walk(&folder).filter(|entry| entry.file_type().is_dir());
                    inner.extend(folders.map(DirEntry::into_path));
                } else if pattern.contains(['*', '?']) {
                    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
                    let matches =
                        entries.filter(|entry| matcher.matches(&entry.file_name().to_string_lossy()));
                    inner.extend(matches.map(|entry| entry.path()));
                } else {
                    inner.push(folder.join(part));
                }
            }
            found = inner;
        }
        found.retain(|path| path.symlink_metadata().is_ok());
        found
    }

    /// It follows no link. It keeps out of the project's own repository, which the worktree shares, and out of
    /// abide's worktrees, which may be inside the project.
    fn walk(&self, start: &Path) -> impl Iterator<Item = DirEntry> + use<> {
        let own_repository = self.dir.join(".git");
        let worktrees = self.worktrees.to_owned();
        let is_wanted = move |entry: &DirEntry| {
            // Such a file ties a checkout to one place.
            let is_git_link = entry.file_name() == OsStr::new(".git") && !entry.file_type().is_dir();
            !is_git_link && entry.path() != own_repository && entry.path() != worktrees
        };
        WalkDir::new(start).follow_root_links(false).into_iter().filter_entry(is_wanted).flatten()
    }
}

/// A relative link that leaves the project would point at nothing from the worktree, so its copy is absolute.
pub fn target_for_copy(link: &Path, project: &Path) -> io::Result<PathBuf> {
    let target = fs::read_link(link)?;
    let folder = link.parent().unwrap_or(link);
    let mut depth = folder.strip_prefix(project).map_or(0, |inside| inside.components().count());
    for part in target.components() {
        match part {
            Component::ParentDir if depth == 0 => return Ok(folder.join(target)),
            Component::ParentDir => depth -= 1,
            Component::Normal(_) => depth += 1,
            _ => {}
        }
    }
    Ok(target)
}
