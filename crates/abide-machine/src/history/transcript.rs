//! A transcript as one stream of lines, though its file may be compressed, or go on from a point in another.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use abide_agents::HistoryFormat;
use sha2::{Digest, Sha256};

use super::lines::next_line;
use crate::serving::files_under;

const BUFFER_BYTES: usize = 64 << 10;
/// A place in a transcript is known by this many bytes before it.
const DIGESTED_BYTES: u64 = 1024;

/// Some files, of which it keeps the transcripts.
pub struct TranscriptFiles {
    format: HistoryFormat,
    by_file_id: BTreeMap<String, PathBuf>,
    /// The newest file of each session and subagent.
    by_owner: BTreeMap<String, PathBuf>,
}

/// The start of a file.
pub struct Part {
    pub path: PathBuf,
    bytes: u64,
}

/// Its parts are in the order in which they are read.
pub struct Transcript(Vec<Part>);

impl TranscriptFiles {
    pub fn in_agent_home(format: HistoryFormat, home: &Path) -> Self {
        let dirs = format.transcript_dirs.iter();
        Self::among(format, dirs.flat_map(|dir| files_under(&home.join(dir), format.transcripts_depth)))
    }

    pub fn among(format: HistoryFormat, files: impl Iterator<Item = PathBuf>) -> Self {
        let mut found = Self { format, by_file_id: BTreeMap::new(), by_owner: BTreeMap::new() };
        let mut files: Vec<PathBuf> = files.collect();
        // The last one counts. A file may be there both plain and compressed, and the plain one is then the newer.
        files.sort_by_cached_key(|path| (plain_name(path), !is_compressed(path)));
        for path in files {
            if let Some(name) = (format.name_of)(&path) {
                found.by_file_id.insert(name.file_id.into(), path.clone());
                found.by_owner.insert(name.owner.into(), path.clone());
            }
        }
        found
    }

    pub fn of_owner(&self, owner: &str) -> Option<&Path> {
        self.by_owner.get(owner).map(PathBuf::as_path)
    }

    pub fn owners(&self) -> impl Iterator<Item = (&String, &PathBuf)> {
        self.by_owner.iter()
    }

    /// The one among these that is the same transcript as `path`, wherever it lies.
    pub fn same_as(&self, path: &Path) -> Option<&Path> {
        let name = (self.format.name_of)(path)?;
        self.by_file_id.get(name.file_id).map(PathBuf::as_path)
    }

    pub fn goes_on_from_another(&self, path: &Path) -> bool {
        self.base_named_in(path).is_some()
    }

    fn base_named_in(&self, path: &Path) -> Option<abide_agents::Base> {
        let base_of = self.format.base_of?;
        let first_line = next_line(&mut open_plain(path).ok()?).ok()??;
        base_of(&first_line.bytes?)
    }

    /// The parts of other files that come before this one, oldest first.
    pub fn bases_of(&self, path: &Path) -> Vec<Part> {
        let mut bases: Vec<Part> = Vec::new();
        let mut later = path;
        while let Some(base) = self.base_named_in(later)
            && let Some(earlier) = self.by_file_id.get(&base.file_id)
            && earlier != path
            && bases.iter().all(|part| part.path != *earlier)
        {
            bases.push(Part { path: earlier.clone(), bytes: base.bytes });
            later = earlier;
        }
        bases.reverse();
        bases
    }

    pub fn transcript_of(&self, owner: &str) -> Option<Transcript> {
        Some(self.transcript_ending_in(self.of_owner(owner)?))
    }

    pub fn transcript_ending_in(&self, path: &Path) -> Transcript {
        let mut parts = self.bases_of(path);
        parts.push(Part { path: path.into(), bytes: u64::MAX });
        for part in parts.iter_mut().filter(|part| !is_compressed(&part.path)) {
            part.bytes = part.bytes.min(length_of(&part.path));
        }
        Transcript(parts)
    }
}

/// Only a transcript with no compressed part has a length, and can be read from the middle. A copy is always such.
impl Transcript {
    pub fn length(&self) -> u64 {
        self.0.iter().map(|part| part.bytes).sum()
    }

    pub fn has_base(&self) -> bool {
        self.0.len() > 1
    }

    pub fn read_from(&self, mut position: u64) -> io::Result<Box<dyn BufRead>> {
        let mut stream: Box<dyn BufRead> = Box::new(io::empty());
        for part in &self.0 {
            if position == 0 {
                stream = Box::new(stream.chain(open_plain(&part.path)?.take(part.bytes)));
            } else if position < part.bytes {
                stream = Box::new(open_at(&part.path, position)?.take(part.bytes - position));
            }
            position = position.saturating_sub(part.bytes);
        }
        Ok(stream)
    }

    pub fn digest_before(&self, position: u64) -> io::Result<String> {
        let start = position.saturating_sub(DIGESTED_BYTES);
        let mut digest = Sha256::new();
        io::copy(&mut self.read_from(start)?.take(position - start), &mut digest)?;
        Ok(format!("{:.16x}", digest.finalize()))
    }
}

pub fn length_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// The path that the file has, or would have, when it is not compressed.
pub fn plain_path(path: &Path) -> PathBuf {
    if is_compressed(path) { path.with_extension("") } else { path.into() }
}

fn plain_name(path: &Path) -> Option<std::ffi::OsString> {
    plain_path(path).file_name().map(Into::into)
}

pub fn open_plain(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let file = open_at(path, 0)?;
    if !is_compressed(path) {
        return Ok(Box::new(file));
    }
    let decoder = ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?;
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder)))
}

pub fn open_at(path: &Path, position: u64) -> io::Result<BufReader<File>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(position))?;
    Ok(BufReader::with_capacity(BUFFER_BYTES, file))
}
