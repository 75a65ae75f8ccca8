//! Carries a plan out, and lays a snapshot out in a new worktree.

use std::collections::BTreeSet;
use std::fs;

use abide_core::model::name_some;
use abide_core::problem::{Code, Problem, Result};

use super::branch::RepositoryChange;
use super::files::FileChanges;
use crate::git::fields;
use crate::repository::Repository;
use crate::scan::scan;
use crate::snapshots::Snapshots;

/// It names the newest restore that has begun, and stays for one that is repeated after its end.
const BEGUN_FILE: &str = "restore-begun";

impl Snapshots {
    /// Whether any file may have been changed yet by the restore that leads to the snapshot `to`.
    pub fn has_restore_begun(&self, owner: &str, to: &str) -> bool {
        fs::read_to_string(self.own_dir(owner).join(BEGUN_FILE)).is_ok_and(|begun| begun == to)
    }
}

impl Repository {
    /// Returns the paths that somebody has changed since it began, which are left alone. `changed` is called
    /// after each file.
    ///
    /// `Code::Conflict` means that it has changed nothing, and cannot be done. After any other error, or a kill,
    /// it is to be repeated.
    pub fn apply_restore(&self, from: &str, to: &str, changed: impl FnMut()) -> Result<Vec<String>> {
        let has_begun = self.snapshots.has_restore_begun(&self.owner, to);
        let named = self.store()?;
        let manifest = |snapshot: &str| {
            named.manifest(snapshot).map_err(|problem| match problem.code {
                Code::NotFound if !has_begun => Problem { code: Code::Conflict, ..problem },
                _ => problem,
            })
        };
        let before = manifest(from)?;
        let after = manifest(to)?;
        let changes = named.store.changes(before.tree, after.tree)?;
        let files = FileChanges::new(self, &changes);
        let branch = RepositoryChange { repository: self, from: &before, to: &after };
        if !has_begun {
            files.require_possible()?;
            branch.require_possible()?;
            abide_sys::write_private(&self.own_dir().join(BEGUN_FILE), to)?;
        }
        let left_alone = files.apply(&named.store, changed)?;
        branch.apply(&named.store)?;
        Ok(left_alone)
    }

    /// Makes the files of a fresh checkout those of `snapshot`. It is safe to repeat.
    pub(crate) fn lay_out(&self, snapshot: &str) -> Result<()> {
        let (named, wanted) = self.snapshots.find(snapshot)?;
        let scanned = scan(&self.git, &named.store, &self.head)?;
        // The worktree's first snapshot then has few files to read.
        scanned.save(&named.store, &self.owner, &[])?;

        let now = &scanned.manifest;
        let mut changes = named.store.changes(now.tree, wanted.tree)?;
        // What the snapshot knows nothing of stays as it was checked out.
        changes.retain(|change| {
            let is_in_unknown_submodule =
                now.submodule_of(&change.path).len() > wanted.submodule_of(&change.path).len();
            change.after.is_some() || !(is_in_unknown_submodule || wanted.leaves_out(&change.path))
        });
        // If an earlier try has failed, the user may have worked here since.
        let status = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules"];
        let status = self.git.run(&status, &[])?;
        let edited: BTreeSet<&[u8]> = fields(&status).filter_map(|entry| entry.get("XY ".len()..)).collect();
        changes.retain(|change| !edited.contains(change.path.as_slice()));
        FileChanges::new(self, &changes).apply(&named.store, || {})?;
        Ok(())
    }

    /// The same, but no edit is spared, and it fails unless every file of the snapshot is then in place.
    pub(crate) fn lay_out_exactly(&self, snapshot: &str) -> Result<()> {
        let (named, wanted) = self.snapshots.find(snapshot)?;
        let scanned = scan(&self.git, &named.store, &self.head)?;
        scanned.save(&named.store, &self.owner, &[])?;

        let mut changes = named.store.changes(scanned.manifest.tree, wanted.tree)?;
        changes.retain(|change| change.after.is_some() || !wanted.leaves_out(&change.path));
        let left_alone = FileChanges::new(self, &changes).apply(&named.store, || {})?;
        if left_alone.is_empty() {
            return Ok(());
        }
        let message = format!("something else is in the place of {}", name_some(&left_alone));
        Err(Code::Conflict.problem(message, "have `copy` and `setup` leave those files alone"))
    }
}
