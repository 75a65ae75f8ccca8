//! Works out what each file is to hold, by taking the work back from its newest stretch to its oldest.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use abide_core::problem::Result;

use super::work::Work;
use crate::objects::ScratchObjects;
use crate::process::was_killed;
use crate::store::{Change, FilePath, Files, Node, Store, folders_above};

pub(super) struct Reverted {
    pub files: Files,
    /// These keep changes that are not the work's.
    pub merged: BTreeSet<FilePath>,
    /// These lose changes that are not the work's.
    pub conflicts: BTreeSet<FilePath>,
}

pub(super) fn revert(
    now: &Files,
    work: &[Work],
    store: &Store,
    objects: &ScratchObjects,
) -> Result<Reverted> {
    let mut reverted = Reverted { files: now.clone(), merged: BTreeSet::new(), conflicts: BTreeSet::new() };
    for change in work.iter().rev().flat_map(|work| &work.changes) {
        reverted.take_back(change, store, objects)?;
    }
    // Where two stretches each bring back one side of a clash, the older one wins.
    for change in work.iter().flat_map(|work| &work.changes) {
        if reverted.files.contains_key(&change.path) && !now.contains_key(&change.path) {
            reverted.make_room_for(&change.path);
        }
    }
    Ok(reverted)
}

impl Reverted {
    fn take_back(&mut self, change: &Change, store: &Store, objects: &ScratchObjects) -> Result<()> {
        let Change { path, before, after } = change;
        let current = self.files.get(path).copied();
        let mut wanted = *before;
        if current != *after && current != *before && !self.conflicts.contains(path) {
            if let Some(merged) = merge(current, change, store, objects)? {
                wanted = Some(merged);
                self.merged.insert(path.clone());
            } else {
                self.merged.remove(path);
                self.conflicts.insert(path.clone());
            }
        }
        match wanted {
            Some(node) => self.files.insert(path.clone(), node),
            None => self.files.remove(path),
        };
        Ok(())
    }

    /// A file cannot come back where there is a folder now, nor under what is a file now.
    fn make_room_for(&mut self, path: &FilePath) {
        let as_folder = [path, &b"/"[..]].concat();
        let later_paths = self.files.range(as_folder.clone()..).map(|(path, _)| path);
        let mut clashing: Vec<FilePath> =
            later_paths.take_while(|path| path.starts_with(&as_folder)).cloned().collect();
        clashing.extend(folders_above(path).filter(|folder| self.files.contains_key(*folder)).map(Vec::from));
        for other in clashing {
            self.files.remove(&other);
            self.conflicts.insert(other);
        }
    }
}

/// `current` without `change`, if the two touch different things.
fn merge(
    current: Option<Node>,
    change: &Change,
    store: &Store,
    objects: &ScratchObjects,
) -> Result<Option<Node>> {
    let (Some(current), Some(before), Some(after)) = (current, change.before, change.after) else {
        return Ok(None);
    };
    if [current, before, after].iter().any(|node| node.mode.is_link()) {
        return Ok(None);
    }
    let mode = if current.mode == after.mode { before.mode } else { current.mode };
    if current.content == after.content {
        return Ok(Some(Node { mode, content: before.content }));
    }
    if before.content == after.content || before.content == current.content {
        return Ok(Some(Node { mode, content: current.content }));
    }

    let mut args = vec![OsStr::new("merge-file").to_owned(), "--stdout".into()];
    for node in [current, after, before] {
        args.push(objects.write_out(store, node)?.into());
    }
    // git fails for a conflict, and for a file that is not text.
    let merged = objects.git.output(&args, &[])?;
    if was_killed(merged.status) {
        return Err(std::io::Error::other("git was killed while it merged a file").into());
    }
    if !merged.status.success() {
        return Ok(None);
    }
    Ok(Some(Node { mode, content: store.add(&merged.stdout[..])? }))
}
