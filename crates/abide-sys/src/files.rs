//! Writing files so that they survive a power cut.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Replaces a small file whole, readable by its owner alone.
pub fn write_private(path: &Path, content: &str) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(content.as_bytes())?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    fs::File::open(path.parent().unwrap_or(path))?.sync_all()
}
