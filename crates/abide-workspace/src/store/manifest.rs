//! A manifest is all that one snapshot records. Its id is the snapshot's.

use std::io;

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::database::Store;
use super::piece::Id;
use super::tree::FilePath;

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub tree: Id,
    pub head: Head,
    /// The top of the working tree that it was taken of. Older snapshots do not say.
    pub top: Option<String>,
    /// The files that were too large or could not be read, and the nested repositories, which end in a slash.
    pub left_out: Vec<FilePath>,
    /// The list of all in its folders that it does not hold, which is mostly what git ignores.
    pub unseen: Id,
    /// The repositories inside whose files it holds too. Each ends in a slash.
    pub submodules: Vec<FilePath>,
    /// A git pack of the commits that lead to `head`, if a restore takes the branch off them or back onto them.
    pub commits: Option<Id>,
    /// This is set if it shows how a restore is to leave the files.
    pub restore: Option<RestoreNotes>,
}

/// What was checked out.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub commit: Option<String>,
    /// Its full name, such as `refs/heads/main`.
    pub branch: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RestoreNotes {
    /// This gives each plan its own id, so that none is taken for an earlier one that was carried out.
    pub planned_at_ns: u128,
    /// What goes into the user's index, as `git update-index -z --index-info` takes it.
    pub index_info: Vec<u8>,
}

impl Manifest {
    /// Whether the two are known to be of different working trees, as they are before and after a move.
    pub fn is_of_another_tree_than(&self, other: &Manifest) -> bool {
        matches!((&self.top, &other.top), (Some(own), Some(others)) if own != others)
    }

    pub fn leaves_out(&self, path: &[u8]) -> bool {
        self.left_out.iter().any(|left| left == path || (left.ends_with(b"/") && path.starts_with(left)))
    }

    /// The innermost submodule that `path` is in. It is empty if there is none.
    pub fn submodule_of(&self, path: &[u8]) -> &[u8] {
        let around = self.submodules.iter().filter(|submodule| path.starts_with(submodule));
        around.max_by_key(|submodule| submodule.len()).map_or(&[], Vec::as_slice)
    }
}

impl Store {
    pub fn add_manifest(&self, manifest: &Manifest) -> io::Result<Id> {
        self.add(&serde_json::to_vec(manifest)?[..])
    }

    pub fn manifest(&self, id: Id) -> io::Result<Manifest> {
        Ok(serde_json::from_slice(&self.read(id)?)?)
    }
}

/// From now on the snapshots last until `owner` is forgotten.
pub fn keep(connection: &Connection, owner: &str, manifests: &[Id]) -> rusqlite::Result<()> {
    let mut insert = connection.prepare_cached("INSERT OR IGNORE INTO kept VALUES (?1, ?2)")?;
    for manifest in manifests {
        insert.execute(params![owner, manifest.0])?;
    }
    Ok(())
}
