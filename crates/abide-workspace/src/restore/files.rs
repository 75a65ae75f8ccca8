//! Makes changes to the files of a working tree. Each file changes in one step, and only from what it was expected to hold.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use abide_core::problem::{Code, Problem, Result};
use rustix::fs::Access;
use walkdir::WalkDir;

use crate::disk::{self, OnDisk, shown};
use crate::repository::Repository;
use crate::store::{self, Change, FilePath, Node, Store, folders_above};

/// A file is written under this name beside its place. The name is always the same, so a repeat finds a leftover.
const PARTIAL_FILE: &str = ".abide-restoring";

pub(super) struct FileChanges<'a> {
    repository: &'a Repository,
    changes: &'a [Change],
    removed: BTreeSet<&'a [u8]>,
}

impl<'a> FileChanges<'a> {
    pub fn new(repository: &'a Repository, changes: &'a [Change]) -> Self {
        let removals = changes.iter().filter(|change| change.after.is_none());
        Self { repository, changes, removed: removals.map(|change| &change.path[..]).collect() }
    }

    /// Fails with `Code::Conflict` unless all can be done.
    pub fn require_possible(&self) -> Result<()> {
        for Change { path, before, .. } in self.changes {
            let unreadable = |error: io::Error| {
                Code::Conflict
                    .problem(format!("cannot read {}: {error}", shown(path)), "mend that, and try again")
            };
            if before.is_none() {
                if let Some(obstacle) = self.obstacle_to(path).map_err(unreadable)? {
                    return Err(in_the_way(&obstacle, path));
                }
            } else if self.file_at(path).map_err(unreadable)? != *before {
                let message = format!("{} has changed meanwhile", shown(path));
                return Err(Code::Conflict.problem(message, "look again, and try again"));
            }
            self.require_writable(path)?;
        }
        Ok(())
    }

    /// Whether the bytes of `node` are at `path` already, in a file that is to stay.
    pub fn is_there_already(&self, path: &[u8], node: Node) -> io::Result<bool> {
        let is_same =
            |found: Node| found.content == node.content && found.mode.is_link() == node.mode.is_link();
        Ok(self.file_at(path)?.is_some_and(is_same) && !self.is_removed_by_another_spelling(path))
    }

    /// Returns the paths that somebody else has changed, which are left alone. `changed` is called after each file.
    pub fn apply(&self, store: &Store, mut changed: impl FnMut()) -> io::Result<Vec<String>> {
        let folders = self.folders();
        for folder in folders.iter().filter(|folder| self.is_folder(folder)) {
            let _ = fs::remove_file(self.place(folder).join(PARTIAL_FILE));
        }

        // Removals go first, since they make room for files and folders.
        let (removals, writes): (Vec<_>, Vec<_>) =
            self.changes.iter().partition(|change| change.after.is_none());
        let mut left_alone = Vec::new();
        for Change { path, before, after } in removals.into_iter().chain(writes) {
            let found = self.file_at(path)?;
            if found == *after {
                continue;
            }
            if found != *before || (found.is_none() && !self.clear_place(path)?) {
                left_alone.push(shown(path));
                continue;
            }
            match after {
                Some(node) => self.write(store, path, *node)?,
                None => fs::remove_file(self.place(path))?,
            }
            changed();
        }

        // The innermost come first. Removing one fails if it holds anything, which is what is wanted.
        for folder in folders.iter().rev().filter(|folder| self.is_folder(folder)) {
            let place = self.place(folder);
            let is_needed = Path::new(&self.repository.work_dir).starts_with(&place);
            if is_needed || fs::remove_dir(&place).is_err() {
                File::open(&place)?.sync_all()?;
            }
        }
        left_alone.sort();
        Ok(left_alone)
    }

    fn place(&self, path: &[u8]) -> PathBuf {
        disk::place(self.repository.top(), path)
    }

    fn look(&self, path: &[u8]) -> io::Result<OnDisk> {
        disk::look(self.repository.top(), path)
    }

    fn is_folder(&self, path: &[u8]) -> bool {
        matches!(self.look(path), Ok(OnDisk::Folder))
    }

    /// All that are above a changed file, the top too.
    fn folders(&self) -> BTreeSet<&[u8]> {
        let inner = self.changes.iter().flat_map(|change| folders_above(&change.path));
        inner.chain([&b""[..]]).collect()
    }

    fn file_at(&self, path: &[u8]) -> io::Result<Option<Node>> {
        let OnDisk::File(mode) = self.look(path)? else { return Ok(None) };
        Ok(Some(Node { mode, content: store::id_of(disk::open(&self.place(path), mode)?)? }))
    }

    /// What would still be in the way of a new file after the removals.
    fn obstacle_to(&self, path: &[u8]) -> io::Result<Option<FilePath>> {
        let mut there = match self.look(path)? {
            OnDisk::Nothing => Vec::new(),
            OnDisk::Behind(above) => vec![above],
            OnDisk::Folder => self.files_under(path)?,
            OnDisk::File(_) | OnDisk::Other => vec![path.into()],
        };
        there.retain(|path| !self.removed.contains(&path[..]) && !self.is_removed_by_another_spelling(path));
        Ok(there.into_iter().next())
    }

    /// On a file system that ignores case, `Readme` is found while there is only `README`.
    fn is_removed_by_another_spelling(&self, path: &[u8]) -> bool {
        let inode = |path: &[u8]| self.place(path).symlink_metadata().map(|file| file.ino()).ok();
        self.removed.iter().any(|removed| removed.eq_ignore_ascii_case(path) && inode(removed) == inode(path))
    }

    fn files_under(&self, folder: &[u8]) -> io::Result<Vec<FilePath>> {
        let mut files = Vec::new();
        for entry in WalkDir::new(self.place(folder)) {
            let entry = entry?;
            if !entry.file_type().is_dir() {
                let path = entry.path().strip_prefix(self.repository.top()).unwrap_or(entry.path());
                files.push(path.as_os_str().as_bytes().into());
            }
        }
        Ok(files)
    }

    fn require_writable(&self, path: &[u8]) -> Result<()> {
        let existing = folders_above(path).take_while(|folder| self.is_folder(folder));
        let folder = self.place(existing.last().unwrap_or_default());
        rustix::fs::access(&folder, Access::WRITE_OK | Access::EXEC_OK).map_err(|error| {
            let message = format!("cannot write in {}: {error}", folder.display());
            Code::Conflict.problem(message, "make that folder writable, and try again")
        })
    }

    /// Returns whether a file can be put at `path`, where there is none. Empty folders give way.
    fn clear_place(&self, path: &[u8]) -> io::Result<bool> {
        match self.look(path)? {
            OnDisk::Nothing => Ok(true),
            OnDisk::Folder if self.files_under(path)?.is_empty() => {
                for folder in WalkDir::new(self.place(path)).contents_first(true) {
                    fs::remove_dir(folder?.path())?;
                }
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn write(&self, store: &Store, path: &[u8], node: Node) -> io::Result<()> {
        let place = self.place(path);
        let partial = place.with_file_name(PARTIAL_FILE);
        fs::create_dir_all(place.parent().unwrap_or(&place))?;
        if node.mode.is_link() {
            symlink(OsStr::from_bytes(&store.read(node.content)?), &partial)?;
        } else {
            let file = File::options().write(true).create_new(true).mode(0o600).open(&partial)?;
            let mut writer = BufWriter::new(&file);
            store.copy(node.content, &mut writer)?;
            writer.flush()?;
            file.set_permissions(Permissions::from_mode(node.mode.permissions()))?;
            // After a power cut, a file that came up empty would be taken for the user's edit.
            file.sync_all()?;
        }
        fs::rename(partial, place)
    }
}

fn in_the_way(obstacle: &[u8], path: &[u8]) -> Problem {
    let obstacle = shown(obstacle);
    let path = shown(path);
    let message = format!(
        "{path} cannot be put back: {obstacle} is in the way, and is in no snapshot since it is ignored, large or new"
    );
    Code::Conflict.problem(message, format!("move {obstacle} away, and try again"))
}
