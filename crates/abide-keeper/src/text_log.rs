//! A log of text that is kept in two files: the one that is written to, and the one before it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const MAX_FILE_BYTES: u64 = 1 << 20;

pub struct TextLog(pub PathBuf);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct LogText {
    pub text: String,
    /// The position from which to read on.
    pub next: u64,
}

impl TextLog {
    fn older_file(&self) -> PathBuf {
        self.0.with_extension("log.old")
    }

    /// No file is made until there is something to put in it.
    pub(crate) fn append(&self, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        if length_of(&self.0) > MAX_FILE_BYTES {
            fs::rename(&self.0, self.older_file())?;
        }
        if let Some(dir) = self.0.parent() {
            fs::create_dir_all(dir)?;
        }
        File::options().create(true).append(true).open(&self.0)?.write_all(bytes)
    }

    /// Reads all that is kept, or what has come since the read that gave `from`. A log with no file is empty.
    pub fn read(&self, from: Option<u64>) -> io::Result<LogText> {
        let (older, start) = match from {
            Some(from) if from <= length_of(&self.0) => (Vec::new(), from),
            // The file has been set aside since, or this is the first read.
            _ => (read_from(&self.older_file(), from.unwrap_or(0))?, 0),
        };
        let mut newer = read_from(&self.0, start)?;
        // The rest of a character may be yet to come.
        let unfinished_bytes = newer.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        newer.truncate(newer.len() - unfinished_bytes);
        let next = start + newer.len() as u64;
        Ok(LogText { text: String::from_utf8_lossy(&[older, newer].concat()).into_owned(), next })
    }

    pub fn remove(&self) -> io::Result<()> {
        for path in [&self.0, &self.older_file()] {
            match fs::remove_file(path) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

fn length_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

fn read_from(path: &Path, position: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path) {
        Ok(mut file) if position < length_of(path) => {
            file.seek(SeekFrom::Start(position))?;
            file.read_to_end(&mut bytes)?;
        }
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    Ok(bytes)
}

#[test]
fn a_reader_misses_nothing_when_a_file_is_set_aside_or_a_character_is_cut_in_two() {
    let dir = tempfile::tempdir().unwrap();
    let log = TextLog(dir.path().join("logs/thread.log"));
    assert_eq!(log.read(None).unwrap(), LogText { text: String::new(), next: 0 });

    log.append(&vec![b'x'; MAX_FILE_BYTES as usize - 1]).unwrap();
    log.append(b"\xc3").unwrap();
    let first = log.read(None).unwrap();
    log.append(b"\xa9 old").unwrap();
    log.append(b" new").unwrap();

    assert!(first.text.ends_with('x'));
    assert_eq!(log.read(Some(first.next)).unwrap(), LogText { text: "é old new".into(), next: 4 });
    assert!(log.read(None).unwrap().text.ends_with("xé old new"));
}
