//! What a checkout has that no snapshot and no commit takes to another machine.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use abide_core::model::{BranchChange, LeftBehind};
use abide_core::problem::Result;
use walkdir::WalkDir;

use crate::disk::{self, OnDisk, shown};
use crate::repository::Repository;
use crate::store::{FilePath, Head, Manifest, Store, id_of};

/// A digest of each file's content, by its path from the top of its working tree.
pub type Digests = BTreeMap<String, String>;

impl Repository {
    /// `manifest` has just been taken here. `branch` is the one that the work goes on with elsewhere.
    pub(crate) fn left_behind(&self, store: &Store, manifest: &Manifest, branch: &str) -> Result<LeftBehind> {
        let mut left = LeftBehind {
            has_stashes: self.git.has_commit("refs/stash")?,
            branch_change: branch_change(&manifest.head, branch),
            ..LeftBehind::default()
        };
        let place_of = |path: &FilePath| disk::place(self.top(), path);
        let mut repositories: Vec<PathBuf> = manifest.left_out.iter().map(place_of).collect();
        repositories.retain(|place| place.join(".git").exists());

        let mut paths: BTreeSet<FilePath> = store.unseen(manifest)?.into_keys().collect();
        paths.extend(manifest.left_out.iter().cloned());
        for path in &paths {
            let place = place_of(path);
            let is_around_repository = repositories.iter().any(|repository| repository.starts_with(&place));
            if repositories.contains(&place) {
                left.nested_repositories.push(shown(path));
            } else if has_file_outside(&repositories, &place) {
                left.files.push(shown(path));
            } else if !is_around_repository {
                left.empty_folders.push(shown(path));
            }
        }
        Ok(left)
    }
}

fn branch_change(head: &Head, branch: &str) -> Option<BranchChange> {
    let from = head.branch.as_deref().map(|name| name.trim_start_matches("refs/heads/"));
    if from == Some(branch) {
        return None;
    }
    Some(BranchChange { from: from.map(String::from), to: branch.into() })
}

/// Whether `place` is or holds a file that is in none of `repositories`. What cannot be read may be one.
fn has_file_outside(repositories: &[PathBuf], place: &Path) -> bool {
    let walk = WalkDir::new(place).follow_root_links(false).into_iter();
    let mut entries =
        walk.filter_entry(|entry| repositories.iter().all(|repository| repository != entry.path()));
    entries.any(|entry| !entry.is_ok_and(|entry| entry.file_type().is_dir()))
}

/// The path of a file or a link from `top`, and its digest. It is `None` for anything else, or if it cannot be read.
pub(crate) fn path_and_digest(top: &str, file: &Path) -> Option<(String, String)> {
    let path = file.strip_prefix(top).ok()?.as_os_str().as_bytes();
    let OnDisk::File(mode) = disk::look(top, path).ok()? else { return None };
    let digest = id_of(disk::open(file, mode).ok()?).ok()?;
    Some((shown(path), digest.to_string()))
}

/// Whether `copies` has the file at `path`, or every file in the folder there, with the same content.
pub fn is_among_copies(top: &str, path: &str, copies: &Digests) -> bool {
    // This spares reading a large file of which there is no copy.
    if !copies.keys().any(|copy| Path::new(copy).starts_with(path)) {
        return false;
    }
    let is_copied = |file: &Path| {
        path_and_digest(top, file).is_some_and(|(path, digest)| copies.get(&path) == Some(&digest))
    };
    let mut entries = WalkDir::new(Path::new(top).join(path)).follow_root_links(false).into_iter();
    entries.all(|entry| entry.is_ok_and(|entry| entry.file_type().is_dir() || is_copied(entry.path())))
}
