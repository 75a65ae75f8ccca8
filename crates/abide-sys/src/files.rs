//! Writing files so that they survive a power cut.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Replaces a small file in one step. Only its owner can read the new one.
pub fn write_private(path: &Path, content: &str) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    let mut file = NamedTempFile::new_in(dir)?;
    file.write_all(content.as_bytes())?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    File::open(dir)?.sync_all()
}

/// Returns where a write to `path` would land. The file need not be there yet.
pub fn resolve(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    Some(existing.canonicalize().ok()?.components().chain(rest.components()).collect())
}

/// Opens the program that this process runs. On Linux that is so even after an upgrade has replaced its file.
pub fn open_own_program() -> io::Result<File> {
    if cfg!(target_os = "linux") {
        File::open("/proc/self/exe")
    } else {
        File::open(std::env::current_exe()?)
    }
}
