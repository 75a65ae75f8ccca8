//! The lines of a transcript.

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use memchr::memmem;

const MAX_LINE_BYTES: u64 = 32 << 20;
const CHUNK_BYTES: u64 = 8 << 10;

pub struct Line {
    /// It is `None` for a line that is too long to read.
    pub bytes: Option<Vec<u8>>,
    /// How much of the file it takes up.
    pub length: u64,
}

/// `None` at the end of the file.
pub fn next_line(file: &mut impl BufRead) -> io::Result<Option<Line>> {
    let mut bytes = Vec::new();
    let length = file.take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? as u64;
    if length == 0 {
        return Ok(None);
    }
    if length == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
        let rest = file.skip_until(b'\n')? as u64;
        return Ok(Some(Line { bytes: None, length: length + rest }));
    }
    Ok(Some(Line { bytes: Some(bytes), length }))
}

/// Setting up the search for a secret takes longer than searching a line, so it is done once.
pub struct SecretFinders(Vec<memmem::Finder<'static>>);

impl SecretFinders {
    pub fn new(secrets: &[String]) -> Self {
        Self(secrets.iter().map(|secret| memmem::Finder::new(secret).into_owned()).collect())
    }

    /// Stars out each secret. The line keeps its length, so that a copy's length says how far it has got.
    pub fn star_out(&self, line: &mut [u8]) {
        for secret in &self.0 {
            let starts: Vec<usize> = secret.find_iter(line).collect();
            for start in starts {
                line[start..start + secret.needle().len()].fill(b'*');
            }
        }
    }
}

/// Whether `copied` is `original`, with some of it starred out.
pub fn is_copy_of(copied: &[u8], original: &[u8]) -> bool {
    copied.len() == original.len()
        && copied.iter().zip(original).all(|(ours, theirs)| ours == theirs || *ours == b'*')
}

/// Where the last whole line ends that lies before `end`. It is 0 if there is none.
pub fn line_end_before(file: &File, mut end: u64) -> io::Result<u64> {
    while end > 0 {
        let start = end.saturating_sub(CHUNK_BYTES);
        if let Some(index) = memchr::memrchr(b'\n', &read_range(file, start, end)?) {
            return Ok(start + index as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

pub fn read_range(file: &File, start: u64, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (end - start) as usize];
    file.read_exact_at(&mut bytes, start)?;
    Ok(bytes)
}

/// Adds a line to a transcript whose agent is not running.
pub fn append_line(path: &Path, line: &str) -> io::Result<()> {
    let mut transcript = File::options().read(true).append(true).open(path)?;
    let length = transcript.metadata()?.len();
    // An agent that was killed may have left half a line.
    let separator = if line_end_before(&transcript, length)? == length { "" } else { "\n" };
    transcript.write_all(format!("{separator}{line}\n").as_bytes())?;
    transcript.sync_data()
}
