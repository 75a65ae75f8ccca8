//! What a response did where no snapshot looks. Above all, this finds the files that it has brought in from there,
//! as by `mv .env .env.local`. Taking such a change back would delete the only copy.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use abide_core::model::Time;

use crate::disk::place;
use crate::store::{Change, FilePath, Id, Manifest, Store, Unseen, folders_above};

#[derive(Default)]
pub(super) struct OutsideWork {
    /// These are known to have come in from outside the snapshots.
    pub moved_in: BTreeSet<FilePath>,
    /// These files were outside the snapshots, are gone, and cannot be traced.
    pub vanished: BTreeSet<FilePath>,
    /// These new files may hold what was in those.
    pub perhaps_moved_in: BTreeSet<FilePath>,
    /// The new files and folders that git ignored. A folder ends in a slash.
    pub new_ignored: BTreeSet<FilePath>,
}

pub(super) struct Response<'a> {
    pub top: &'a str,
    pub store: &'a Store,
    pub before: &'a Manifest,
    pub after: &'a Manifest,
    pub changes: &'a [Change],
    pub began_at: Time,
}

impl Response<'_> {
    pub fn outside_work(&self) -> io::Result<OutsideWork> {
        let unseen_before = self.store.unseen(self.before)?;
        let unseen_after = self.store.unseen(self.after)?;
        let mut work = OutsideWork::default();

        let older_files = self.older_files_by_inode(&unseen_after);
        let mut has_lost_folder = false;
        for (path, inode) in &unseen_before {
            let has_come_into_sight = self.changes_at(path).any(|change| change.after.is_some());
            if has_come_into_sight {
                continue;
            }
            // Once a folder has no other files, what is in it is no longer listed.
            let is_unlisted = is_in_folder_of(&unseen_after, path) && self.look(path).is_some();
            if is_unlisted {
                continue;
            }
            let is_gone = !unseen_after.contains_key(path);
            if path.ends_with(b"/") {
                has_lost_folder |= is_gone;
            } else if let Some(&new_path) = older_files.get(inode) {
                if !unseen_after.contains_key(new_path) {
                    work.moved_in.insert(new_path.clone());
                }
            } else if is_gone {
                work.vanished.insert(path.clone());
            }
        }

        let mut deleted_lines = None;
        for (path, content) in self.new_files() {
            let found = self.look(path);
            let is_from_before = match &found {
                Some(file) if self.is_untouched(file) => true,
                // An old file that was edited under a new name may well be one that the snapshot has.
                Some(file) if self.is_older(file) => {
                    let deleted_lines = match &deleted_lines {
                        Some(lines) => lines,
                        None => deleted_lines.insert(self.lines_of_deleted_files()?),
                    };
                    !is_mostly_among(&self.store.read(content)?, deleted_lines)
                }
                _ => false,
            };
            if is_from_before || (has_lost_folder && self.is_in_moved_folder(path)?) {
                work.moved_in.insert(path.clone());
            } else if !work.vanished.is_empty() && !work.moved_in.contains(path) {
                // Many editors write a file anew, and then nothing shows where it came from.
                work.perhaps_moved_in.insert(path.clone());
            }
        }

        for path in unseen_after.keys() {
            if unseen_before.contains_key(path) || is_in_folder_of(&unseen_before, path) {
                continue;
            }
            let was_in_sight = self.changes_at(path).any(|change| change.before.is_some());
            if !was_in_sight && !self.after.leaves_out(path) && self.holds_anything(path) {
                work.new_ignored.insert(path.clone());
            }
        }
        Ok(work)
    }

    /// The change of a file, or those inside a folder whose path ends in a slash.
    fn changes_at(&self, path: &[u8]) -> impl Iterator<Item = &Change> {
        let first = self.changes.partition_point(|change| change.path[..] < *path);
        let is_folder = path.ends_with(b"/");
        self.changes[first..]
            .iter()
            .take_while(move |change| change.path == path || (is_folder && change.path.starts_with(path)))
    }

    /// The new files with their contents, but for those that the earlier snapshot has under another name.
    fn new_files(&self) -> Vec<(&FilePath, Id)> {
        let replaced: BTreeSet<Id> =
            self.changes.iter().filter_map(|change| Some(change.before?.content)).collect();
        let mut files = Vec::new();
        for Change { path, before, after } in self.changes {
            if let (None, Some(new)) = (before, after)
                && !replaced.contains(&new.content)
            {
                files.push((path, new.content));
            }
        }
        files
    }

    /// The places to which a file may have been moved. A younger file has only been given a used inode.
    fn older_files_by_inode<'a>(&'a self, unseen_after: &'a Unseen) -> HashMap<u64, &'a FilePath> {
        let changed = self.changes.iter().map(|change| &change.path);
        let mut files = HashMap::new();
        for path in changed.chain(unseen_after.keys()) {
            if let Some(file) = self.look(path)
                && self.is_older(&file)
            {
                files.insert(file.ino(), path);
            }
        }
        files
    }

    fn lines_of_deleted_files(&self) -> io::Result<HashSet<Vec<u8>>> {
        let mut lines = HashSet::new();
        for Change { before, after, .. } in self.changes {
            if let (Some(deleted), None) = (before, after) {
                lines.extend(lines_in(&self.store.read(deleted.content)?).map(Vec::from));
            }
        }
        Ok(lines)
    }

    /// Whether a folder above it is older than the response, though the earlier snapshot has nothing in it.
    fn is_in_moved_folder(&self, path: &[u8]) -> io::Result<bool> {
        for folder in folders_above(path) {
            let is_older = self.look(folder).is_some_and(|found| self.is_older(&found));
            if is_older && self.store.node(self.before.tree, folder)?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn holds_anything(&self, path: &[u8]) -> bool {
        if path.ends_with(b"/") {
            return fs::read_dir(place(self.top, path)).is_ok_and(|mut entries| entries.next().is_some());
        }
        self.look(path).is_some()
    }

    fn look(&self, path: &[u8]) -> Option<Metadata> {
        place(self.top, path).symlink_metadata().ok()
    }

    fn start(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_millis(self.began_at.since(Time(0)))
    }

    /// Some file systems do not say when a file was made. Its last edit then has to do.
    fn is_older(&self, file: &Metadata) -> bool {
        file.created().or_else(|_| file.modified()).is_ok_and(|made_at| made_at < self.start())
    }

    fn is_untouched(&self, file: &Metadata) -> bool {
        self.is_older(file) && file.modified().is_ok_and(|edited_at| edited_at < self.start())
    }
}

fn is_in_folder_of(unseen: &Unseen, path: &[u8]) -> bool {
    folders_above(path).any(|folder| unseen.contains_key(&[folder, b"/"].concat()))
}

fn lines_in(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty())
}

/// Half of the lines are enough, much as they are for git to see a rename.
fn is_mostly_among(text: &[u8], lines: &HashSet<Vec<u8>>) -> bool {
    let shared = lines_in(text).filter(|line| lines.contains(*line)).count();
    2 * shared >= lines_in(text).count()
}
