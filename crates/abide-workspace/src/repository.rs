//! A snapshot is a git tree of the files as they are. It is made with an index and an object store of
//! abide's own, so the user's repository gains nothing and loses nothing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use abide_core::problem::{Code, Result};

use crate::git::{Git, fields, path_list, path_of};

/// A larger file that git does not track is data, and is not worth a copy for each response.
const MAX_NEW_FILE_BYTES: u64 = 10 << 20;

/// A working tree, with the objects of one store of snapshots in reach.
pub struct Repository {
    /// It works at the top of the tree, and writes objects to the store.
    pub(crate) git: Git,
    pub(crate) store: PathBuf,
    users_index: PathBuf,
}

impl Repository {
    /// `git` is a passive one anywhere in the working tree. The store is made if there is none.
    pub fn open(git: &Git, store: &Path) -> Result<Self> {
        git.require_repository()?;
        let places = ["--show-toplevel", "--git-path", "index", "--git-path", "objects"];
        let found = git.line(&[&["rev-parse", "--path-format=absolute"], &places[..]].concat())?;
        let [top, index, objects] = found.lines().collect::<Vec<_>>()[..] else {
            return Err(
                Code::Setup.problem(format!("the name of {:?} has a line break", git.dir), "rename it")
            );
        };
        // git writes a new worktree's index last. Until then, each missing file would look deleted.
        if Path::new(top).join(".git").is_file() && !Path::new(index).exists() && git.has_commit("HEAD")? {
            let message = format!("the checkout of {top} is not finished");
            return Err(Code::Conflict.problem(message, "continue the thread, which finishes it"));
        }

        let alternates = store.join("info/alternates");
        if fs::read_to_string(&alternates).ok().as_deref() != Some(objects) {
            fs::create_dir_all(store.join("info"))?;
            abide_sys::write_private(&alternates, objects)?;
        }
        let git = git.in_dir(top).with_variable("GIT_OBJECT_DIRECTORY", store);
        Ok(Self { git, store: store.into(), users_index: index.into() })
    }

    /// The top of the working tree.
    pub fn top(&self) -> &str {
        &self.git.dir
    }

    /// Returns the id of a tree that has the files as they are now.
    pub fn take_snapshot(&self) -> Result<String> {
        let scratch = tempfile::tempdir_in(&self.store)?;
        let git = self.git.with_variable("GIT_INDEX_FILE", &self.copy_index(scratch.path())?);
        let listed =
            git.run(&["ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard"], &[])?;

        // Tracked files go first, so that one which has become a folder makes way for what is in it.
        let mut changed = Vec::new();
        let mut untracked = Vec::new();
        for entry in fields(&listed) {
            let path = path_of(&entry[2..]);
            if !entry.starts_with(b"?") {
                changed.push(path);
            } else if self.takes_untracked(&path) {
                untracked.push(path);
            }
        }
        changed.extend(untracked);
        if !changed.is_empty() {
            git.run(
                &["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
                &path_list(&changed),
            )?;
        }
        git.line(&["write-tree"])
    }

    /// The untracked files that no snapshot has: those that are too large, and nested repositories.
    pub(crate) fn left_out(&self) -> Result<Vec<PathBuf>> {
        let mut untracked = self.git.untracked()?;
        untracked.retain(|path| !self.takes_untracked(path));
        Ok(untracked)
    }

    /// git lists a directory among the untracked files only if it is a repository of its own.
    fn takes_untracked(&self, path: &Path) -> bool {
        let file = Path::new(self.top()).join(path).symlink_metadata();
        file.is_ok_and(|file| !file.is_dir() && file.len() <= MAX_NEW_FILE_BYTES)
    }

    /// Starting from a copy of the user's index spares git reading the files that have not changed.
    pub(crate) fn copy_index(&self, scratch: &Path) -> Result<PathBuf> {
        let copy = scratch.join("index");
        // The index's own time is how git knows which files may have changed unnoticed.
        if let Ok(written_at) = self.users_index.metadata().and_then(|index| index.modified()) {
            fs::copy(&self.users_index, &copy)?;
            File::open(&copy)?.set_modified(written_at)?;
        }
        Ok(copy)
    }
}
