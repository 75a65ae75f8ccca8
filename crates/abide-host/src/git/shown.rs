//! Which version of each file the user was last shown, so that a commit holds nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use abide_api::FileChange;

const FILE_NAME: &str = "shown.json";
const DELETED: &str = "deleted";

/// A file as git stores it.
pub(super) struct Entry {
    pub mode: String,
    pub object: String,
}

impl Entry {
    /// The new side of a record of `git diff --raw`, which starts `:MODE MODE OBJECT OBJECT STATUS`.
    pub fn after(header: &str) -> Option<Self> {
        let fields: Vec<&str> = header.split(' ').collect();
        let [_, mode, _, object, _] = fields[..] else { return None };
        Some(Self { mode: mode.into(), object: object.into() })
    }

    pub fn is_deleted(&self) -> bool {
        self.mode == "000000"
    }

    pub fn version(&self) -> String {
        if self.is_deleted() { DELETED.into() } else { format!("{}-{}", self.mode, self.object) }
    }
}

/// Each file's version, by its path. It is kept beside the thread's snapshots.
#[derive(Default)]
pub(super) struct Shown(pub BTreeMap<String, String>);

impl Shown {
    /// `None` if no diff has been shown since the last commit.
    pub fn load(store: &Path) -> io::Result<Option<Self>> {
        match std::fs::read(store.join(FILE_NAME)) {
            Ok(json) => Ok(Some(Self(serde_json::from_slice(&json)?))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn record(store: &Path, files: &[FileChange]) -> io::Result<()> {
        let before = Self::load(store)?.map(|shown| shown.0);
        let mut versions = before.clone().unwrap_or_default();
        for file in files {
            if let Some(old_path) = &file.old_path {
                versions.insert(old_path.clone(), DELETED.into());
            }
            versions.insert(file.path.clone(), file.version.clone());
        }
        if before.as_ref() == Some(&versions) {
            return Ok(());
        }
        Self(versions).save(store)
    }

    /// After a commit, only the files that it left out still need their versions.
    pub fn keep_only(store: &Path, uncommitted: &BTreeSet<String>) -> io::Result<()> {
        let Some(mut shown) = Self::load(store)? else { return Ok(()) };
        if uncommitted.is_empty() {
            return std::fs::remove_file(store.join(FILE_NAME));
        }
        shown.0.retain(|path, _| uncommitted.contains(path));
        shown.save(store)
    }

    /// A diff that starts from uncommitted content does not show that content, so it cannot vouch for the file.
    /// `unshown_starts` has the version that each such file had there.
    pub fn mark_partial(&self, files: &mut [FileChange], unshown_starts: &BTreeMap<String, String>) {
        for file in files {
            let old_path = file.old_path.as_ref().unwrap_or(&file.path);
            let Some(start) = unshown_starts.get(old_path) else { continue };
            let was_seen =
                self.0.get(old_path) == Some(start) || self.0.get(&file.path) == Some(&file.version);
            if !was_seen && file.version != DELETED {
                file.version.insert_str(0, "partial-");
            }
        }
    }

    fn save(&self, store: &Path) -> io::Result<()> {
        abide_sys::write_private(&store.join(FILE_NAME), &serde_json::to_string(&self.0)?)
    }
}
