//! Directories for one request's temporary files. Those that a killed process left are removed by the next.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use tempfile::TempDir;

/// Only one process at a time works in a home, so a name that starts otherwise is a dead one's.
static OWN_PREFIX: LazyLock<String> =
    LazyLock::new(|| format!("{}-{}-", std::process::id(), abide_sys::now_ms()));

pub fn new_in(dir: &Path) -> io::Result<TempDir> {
    fs::create_dir_all(dir)?;
    remove_leftovers(dir);
    tempfile::Builder::new().prefix(&*OWN_PREFIX).tempdir_in(dir)
}

pub fn remove_leftovers(dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        if !entry.file_name().to_string_lossy().starts_with(&*OWN_PREFIX) {
            // A git that outlived its host may still write there. The next try gets the rest.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
