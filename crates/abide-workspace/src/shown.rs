//! Which version of each file the user was last shown, so that a commit holds nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use abide_core::view::FileChange;

use crate::git::Entry;

const FILE_NAME: &str = "shown.json";

/// It is kept among its owner's notes.
#[derive(Default)]
pub(crate) struct Shown {
    /// Each file's version, by its path.
    pub versions: BTreeMap<String, String>,
}

impl Shown {
    /// `None` if no diff has been shown since everything was last committed.
    pub fn load(dir: &Path) -> io::Result<Option<Self>> {
        match std::fs::read(dir.join(FILE_NAME)) {
            Ok(json) => Ok(Some(Self { versions: serde_json::from_slice(&json)? })),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn record(dir: &Path, files: &[FileChange]) -> io::Result<()> {
        let before = Self::load(dir)?.map(|shown| shown.versions);
        let mut versions = before.clone().unwrap_or_default();
        for file in files {
            if let Some(old_path) = &file.old_path {
                versions.insert(old_path.clone(), Entry::DELETED.into());
            }
            versions.insert(file.path.clone(), file.version.clone());
        }
        if before.as_ref() == Some(&versions) {
            return Ok(());
        }
        Self { versions }.save(dir)
    }

    /// After a commit, only the files that it left out still need their versions.
    pub fn keep_only(dir: &Path, uncommitted: &BTreeSet<String>) -> io::Result<()> {
        let Some(mut shown) = Self::load(dir)? else { return Ok(()) };
        if uncommitted.is_empty() {
            return std::fs::remove_file(dir.join(FILE_NAME));
        }
        shown.versions.retain(|path, _| uncommitted.contains(path));
        shown.save(dir)
    }

    /// A diff that starts from uncommitted content does not show that content, so it cannot vouch for the file.
    /// Such a file gets a version that matches none. `unshown_starts` has what each of them was at that start.
    pub fn mark_partial(&self, files: &mut [FileChange], unshown_starts: &BTreeMap<String, String>) {
        for file in files {
            let old_path = file.old_path.as_ref().unwrap_or(&file.path);
            let Some(start) = unshown_starts.get(old_path) else { continue };
            let was_start_seen = self.versions.get(old_path) == Some(start);
            let was_end_seen = self.versions.get(&file.path) == Some(&file.version);
            if !was_start_seen && !was_end_seen && file.version != Entry::DELETED {
                file.version.insert_str(0, "partial-");
            }
        }
    }

    fn save(&self, dir: &Path) -> io::Result<()> {
        std::fs::create_dir_all(dir)?;
        abide_sys::write_private(&dir.join(FILE_NAME), &serde_json::to_string(&self.versions)?)
    }
}
