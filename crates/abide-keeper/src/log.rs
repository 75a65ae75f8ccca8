//! The keeper's log: files named for the position at which they start, dropped once released.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const SEGMENT_BYTES: u64 = 1 << 20;

pub struct Log {
    dir: PathBuf,
    /// Where each file starts, oldest first. Never empty.
    starts: VecDeque<u64>,
    newest: File,
    end: u64,
    synced: u64,
    /// Whole frames on their way to the disk. They stay here while it is full.
    pub unwritten: Vec<u8>,
}

impl Log {
    pub fn create(dir: &Path) -> io::Result<Self> {
        let newest = create(dir, 0)?;
        Ok(Self { dir: dir.into(), starts: [0].into(), newest, end: 0, synced: 0, unwritten: Vec::new() })
    }

    pub fn start(&self) -> u64 {
        self.starts[0]
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    fn newest_start(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    /// A write that fails half way is overwritten by the next try.
    pub fn write(&mut self) -> io::Result<()> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        if self.end - self.newest_start() >= SEGMENT_BYTES {
            self.newest = create(&self.dir, self.end)?;
            self.starts.push_back(self.end);
        }
        self.newest.write_all_at(&self.unwritten, self.end - self.newest_start())?;
        self.end += self.unwritten.len() as u64;
        self.unwritten.clear();
        Ok(())
    }

    /// Reads from `position`, which lies between the start and the end, up to the end of its file.
    pub fn read(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let next = self.starts.partition_point(|&start| start <= position);
        let start = self.starts[next - 1];
        let length = buffer.len().min((self.starts.get(next).unwrap_or(&self.end) - position) as usize);
        if next == self.starts.len() {
            self.newest.read_exact_at(&mut buffer[..length], position - start)?;
        } else {
            File::open(path(&self.dir, start))?.read_exact_at(&mut buffer[..length], position - start)?;
        }
        Ok(length)
    }

    pub fn release(&mut self, position: u64) {
        self.synced = self.synced.max(position);
        while self.starts.get(1).is_some_and(|&next| next <= position) {
            // A file that will not go is removed with the directory.
            let _ = fs::remove_file(path(&self.dir, self.starts[0]));
            self.starts.pop_front();
        }
    }

    /// Whether a power cut now could lose something that no journal holds.
    pub fn at_risk(&self) -> bool {
        self.synced < self.end
    }

    pub fn sync(&mut self) -> io::Result<()> {
        let first = self.starts.partition_point(|&start| start <= self.synced).saturating_sub(1);
        for &start in self.starts.range(first..) {
            File::open(path(&self.dir, start))?.sync_data()?;
        }
        self.synced = self.end;
        File::open(&self.dir)?.sync_all()
    }
}

fn path(dir: &Path, start: u64) -> PathBuf {
    dir.join(format!("{start:020}.log"))
}

fn create(dir: &Path, start: u64) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(true).open(path(dir, start))
}

/// The files that a keeper left in `dir`, oldest first, each with the position at which it starts.
pub fn segments(dir: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        let start = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".log")?.parse().ok());
        found.extend(start.map(|start| (start, path)));
    }
    found.sort();
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_that_are_wholly_released_are_dropped() {
        let dir = tempfile::tempdir().unwrap();
        let mut log = Log::create(dir.path()).unwrap();
        for byte in [b'a', b'b', b'c'] {
            log.unwritten = vec![byte; SEGMENT_BYTES as usize];
            log.write().unwrap();
        }
        log.release(2 * SEGMENT_BYTES - 1);

        let starts: Vec<_> = segments(dir.path()).unwrap().into_iter().map(|(start, _)| start).collect();
        assert_eq!(starts, [SEGMENT_BYTES, 2 * SEGMENT_BYTES]);
        let mut buffer = [0; 2];
        assert_eq!((log.read(2 * SEGMENT_BYTES - 1, &mut buffer).unwrap(), buffer[0]), (1, b'b'));
        assert_eq!((log.read(2 * SEGMENT_BYTES, &mut buffer).unwrap(), &buffer), (2, b"cc"));
    }
}
