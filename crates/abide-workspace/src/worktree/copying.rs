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

/// A regular file or a link.
pub(super) struct CopiedFile {
    pub from: PathBuf,
    pub to: PathBuf,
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
        let names_nothing = |entry: &&String| self.named_by(entry, &preparation.dir).is_empty();
        Ok(preparation.copy.iter().filter(names_nothing).cloned().collect())
    }

    pub(super) fn copies(&self, preparation: &Preparation) -> Vec<CopiedFile> {
        let target = self.counterpart_of(preparation);
        let named = preparation.copy.iter().flat_map(|entry| self.named_by(entry, &preparation.dir));
        let mut copies = Vec::new();
        for file in named.flat_map(|path| self.walk(&path, &preparation.dir)) {
            let is_file_or_link = file.file_type().is_file() || file.file_type().is_symlink();
            if is_file_or_link && let Ok(inside) = file.path().strip_prefix(&preparation.dir) {
                copies.push(CopiedFile { to: target.join(inside), from: file.into_path() });
            }
        }
        copies
    }

    /// `*` and `?` match within one name, and `**` matches any number of folders.
    fn named_by(&self, entry: &str, project: &Path) -> Vec<PathBuf> {
        let mut found = vec![project.to_owned()];
        for part in Path::new(entry).components().filter(|part| *part != Component::CurDir) {
            let pattern = part.as_os_str().to_string_lossy();
            let matcher = WildMatch::new(&pattern);
            let mut inner = Vec::new();
            for folder in found {
                if pattern == "**" {
                    let folders = self.walk(&folder, project).filter(|entry| entry.file_type().is_dir());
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
    fn walk(&self, start: &Path, project: &Path) -> impl Iterator<Item = DirEntry> + use<> {
        let own_repository = project.join(".git");
        let worktrees = self.root().parent().unwrap_or(self.root()).to_owned();
        let is_wanted = move |entry: &DirEntry| {
            // Such a file ties a checkout to one place.
            let is_git_link = entry.file_name() == OsStr::new(".git") && !entry.file_type().is_dir();
            !is_git_link && entry.path() != own_repository && entry.path() != worktrees
        };
        WalkDir::new(start).follow_root_links(false).into_iter().filter_entry(is_wanted).flatten()
    }
}

/// A relative link that leaves the project would point at nothing from the worktree, so its copy is absolute.
pub(super) fn target_for_copy(link: &Path, project: &Path) -> io::Result<PathBuf> {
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
