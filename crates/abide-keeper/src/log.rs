//! The keeper's log. It is a row of files, called segments, each named for the position at which it starts.
//! A segment is removed once a host has released all of it.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// Once a segment is this long, the next write begins a new one.
const SEGMENT_BYTES: u64 = 1 << 20;

pub struct Log {
    dir: PathBuf,
    /// The position at which each segment starts, oldest first. There is always at least one.
    starts: VecDeque<u64>,
    newest: File,
    end: u64,
    /// The log before this position survives a power cut, either on the disk or in a host's journal.
    safe_position: u64,
    /// Whole frames on their way to the disk. They stay here while it is full.
    pub unwritten: Vec<u8>,
}

impl Log {
    pub fn create(dir: &Path) -> io::Result<Self> {
        Ok(Self {
            dir: dir.into(),
            starts: VecDeque::from([0]),
            newest: create_segment(dir, 0)?,
            end: 0,
            safe_position: 0,
            unwritten: Vec::new(),
        })
    }

    pub fn start(&self) -> u64 {
        self.starts[0]
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    fn newest_length(&self) -> u64 {
        self.end - self.starts[self.starts.len() - 1]
    }

    /// Writes the unwritten frames. A write that fails half way is overwritten by the next try.
    pub fn write(&mut self) -> io::Result<()> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        if self.newest_length() >= SEGMENT_BYTES {
            self.newest = create_segment(&self.dir, self.end)?;
            self.starts.push_back(self.end);
        }
        self.newest.write_all_at(&self.unwritten, self.newest_length())?;
        self.end += self.unwritten.len() as u64;
        self.unwritten.clear();
        Ok(())
    }

    /// Reads from `position`, which lies between the start and the end, at most to the end of its segment.
    /// Returns how many bytes it read.
    pub fn read(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let next_index = self.starts.partition_point(|&start| start <= position);
        let segment_start = self.starts[next_index - 1];
        let segment_end = self.starts.get(next_index).copied().unwrap_or(self.end);
        let length = buffer.len().min((segment_end - position) as usize);
        let offset = position - segment_start;

        let is_in_newest = next_index == self.starts.len();
        if is_in_newest {
            self.newest.read_exact_at(&mut buffer[..length], offset)?;
        } else {
            let older = File::open(segment_path(&self.dir, segment_start))?;
            older.read_exact_at(&mut buffer[..length], offset)?;
        }
        Ok(length)
    }

    /// Removes the segments that end at or before `position`, but never the newest.
    pub fn release(&mut self, position: u64) {
        self.safe_position = self.safe_position.max(position);
        while self.starts.get(1).is_some_and(|&oldest_end| oldest_end <= position) {
            // A file that cannot be removed now goes with the directory.
            let _ = fs::remove_file(segment_path(&self.dir, self.starts[0]));
            self.starts.pop_front();
        }
    }

    /// Whether a power cut now could lose something that no journal holds.
    pub fn needs_sync(&self) -> bool {
        self.safe_position < self.end
    }

    pub fn sync(&mut self) -> io::Result<()> {
        let first_unsafe =
            self.starts.partition_point(|&start| start <= self.safe_position).saturating_sub(1);
        for &start in self.starts.range(first_unsafe..) {
            File::open(segment_path(&self.dir, start))?.sync_data()?;
        }
        self.safe_position = self.end;
        File::open(&self.dir)?.sync_all()
    }
}

fn segment_path(dir: &Path, start: u64) -> PathBuf {
    dir.join(format!("{start:020}.log"))
}

/// Returns `None` for a file that is no segment.
fn segment_start(path: &Path) -> Option<u64> {
    let name = path.file_name()?.to_str()?;
    name.strip_suffix(".log")?.parse().ok()
}

fn create_segment(dir: &Path, start: u64) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(true).open(segment_path(dir, start))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Segment {
    pub start: u64,
    pub path: PathBuf,
}

/// Returns the segments that a keeper left in `dir`, oldest first.
pub fn segments(dir: &Path) -> io::Result<Vec<Segment>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if let Some(start) = segment_start(&path) {
            found.push(Segment { start, path });
        }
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

        let starts: Vec<_> = segments(dir.path()).unwrap().iter().map(|segment| segment.start).collect();
        assert_eq!(starts, [SEGMENT_BYTES, 2 * SEGMENT_BYTES]);
        let mut buffer = [0; 2];
        let length = log.read(2 * SEGMENT_BYTES - 1, &mut buffer).unwrap();
        assert_eq!(&buffer[..length], b"b");
        let length = log.read(2 * SEGMENT_BYTES, &mut buffer).unwrap();
        assert_eq!(&buffer[..length], b"cc");
    }
}
