//! Puts a new worktree on the disk for good, so that no agent goes on in one that a power cut has emptied.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use abide_core::problem::Result;
use walkdir::WalkDir;

use crate::git::{Git, fields, path_list, path_of};

/// With more, it is quicker to flush the whole file system.
const MAX_FLUSHED_ONE_BY_ONE: usize = 200;

pub(crate) fn flush(dir: &Path) -> io::Result<()> {
    let entries: Vec<_> = WalkDir::new(dir).into_iter().take(MAX_FLUSHED_ONE_BY_ONE + 1).flatten().collect();
    let mut places = entries.iter().filter(|entry| entry.file_type().is_file() || entry.file_type().is_dir());
    let flush_one = |place: &Path| File::open(place)?.sync_all();
    if entries.len() <= MAX_FLUSHED_ONE_BY_ONE && places.all(|entry| flush_one(entry.path()).is_ok()) {
        return flush_one(dir.parent().unwrap_or(dir));
    }
    abide_sys::flush_file_system(&File::open(dir)?)
}

/// A power cut leaves the files that were not flushed yet empty. This checks those out again.
pub(crate) fn refill_empty_files(inside: &Git) -> Result<()> {
    let changed = inside.run(&["diff-files", "-z", "--name-only"], &[])?;
    let is_empty = |path: &Path| {
        let file = fs::symlink_metadata(Path::new(&inside.dir).join(path));
        file.is_ok_and(|file| file.is_file() && file.len() == 0)
    };
    let emptied = path_list(fields(&changed).map(path_of).filter(|path| is_empty(path)));
    if !emptied.is_empty() {
        inside.run(&["checkout-index", "--force", "--index", "-z", "--stdin"], &emptied)?;
    }
    for submodule in inside.checked_out_submodules()? {
        refill_empty_files(&inside.in_submodule(&submodule))?;
    }
    Ok(())
}
