//! The copy of one file. A copy is only ever replaced by one that contains it, or else is set aside first.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufWriter, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use abide_agents::time_of_line;
use serde::de::IgnoredAny;
use tempfile::NamedTempFile;

use super::lines::{SecretFinders, is_copy_of, line_end_before, read_range};
use super::transcript::{is_compressed, length_of, open_at, open_plain};

/// A transcript is taken to go on from its copy if they agree in this many bytes before the copy's end.
const COMPARED_BYTES: u64 = 4096;

pub struct Copier {
    pub secrets: SecretFinders,
    /// While an agent has the session, a last line with no end may yet get one.
    pub is_session_open: bool,
    /// Where a copy is moved whose transcript the agent has rewritten.
    pub replaced_dir: PathBuf,
}

impl Copier {
    /// For a file that is no transcript, and is written once.
    pub fn copy_other_file(&self, source: &Path, copy: &Path) -> io::Result<()> {
        if copy.exists() && length_of(source) <= length_of(copy) {
            return Ok(());
        }
        write_whole(copy, |to| {
            let mut source = open_at(source, 0)?;
            let mut line = Vec::new();
            while source.read_until(b'\n', &mut line)? > 0 {
                self.secrets.star_out(&mut line);
                to.write_all(&line)?;
                line.clear();
            }
            Ok(())
        })
    }

    pub fn copy_transcript(&self, source: &Path, copy: &Path) -> io::Result<()> {
        if !copy.exists() {
            return self.copy_anew(source, copy);
        }
        let copied = drop_torn_line(copy)?;
        if goes_on_from(source, copy)? {
            return append(copy, self.masked_lines(open_at(source, copied)?));
        }
        self.merge(source, copy)
    }

    fn copy_anew(&self, source: &Path, copy: &Path) -> io::Result<()> {
        write_whole(copy, |to| {
            self.masked_lines(open_plain(source)?).try_for_each(|line| to.write_all(&line?))
        })
    }

    /// The transcript has been cut short, and may have been added to since. The copy gets what was added, and
    /// is then whole. But an old line after the first difference shows that the file was edited on purpose.
    fn merge(&self, source: &Path, copy: &Path) -> io::Result<()> {
        let shared = shared_bytes(source, copy)?;
        let hasher = RandomState::new();
        let mut copied_lines = HashSet::new();
        let mut newest_time = None;
        for line in self.masked_lines(open_at(copy, shared)?) {
            let line = line?;
            copied_lines.insert(hasher.hash_one(&line));
            newest_time = newest_time.max(time_of_line(&line));
        }
        // Lines with no time hold nothing of the conversation, so their loss is no cut to be mended.
        if newest_time.is_none() && !copied_lines.is_empty() {
            self.set_aside(copy)?;
            return self.copy_anew(source, copy);
        }
        let is_copied = |line: &Vec<u8>| copied_lines.contains(&hasher.hash_one(line));
        let later_lines = || {
            let mut source = open_plain(source)?;
            io::copy(&mut io::Read::take(&mut source, shared), &mut io::sink())?;
            io::Result::Ok(self.masked_lines(source))
        };

        let marker = cut_marker(&self.replaced_dir, copy);
        let was_merged_before = marker.exists();
        for line in later_lines()? {
            let line = line?;
            let Some(at) = time_of_line(&line) else { continue };
            let is_old = if is_copied(&line) { !was_merged_before } else { Some(at) < newest_time };
            if is_old {
                let _ = fs::remove_file(&marker);
                self.set_aside(copy)?;
                return self.copy_anew(source, copy);
            }
        }
        if !copied_lines.is_empty() {
            write_whole(&marker, |_| Ok(()))?;
        }
        let is_new = |line: &Vec<u8>| !is_copied(line) && !is_torn(line);
        append(copy, later_lines()?.filter(|line| line.as_ref().map_or(true, is_new)))
    }

    fn set_aside(&self, copy: &Path) -> io::Result<()> {
        make_private_dir(&self.replaced_dir)?;
        let name = copy.file_name().unwrap_or_default().to_string_lossy();
        fs::rename(copy, self.replaced_dir.join(format!("{}-{name}", abide_sys::now_ms())))?;
        File::open(&self.replaced_dir)?.sync_all()
    }

    /// Each ends in a line break.
    fn masked_lines(&self, mut source: impl BufRead) -> impl Iterator<Item = io::Result<Vec<u8>>> {
        let mut next = move || {
            let mut line = Vec::new();
            source.read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                if line.is_empty() || self.is_session_open {
                    return Ok(None);
                }
                // A torn line could end in half a secret.
                if is_torn(&line) {
                    line.fill(b'*');
                }
                line.push(b'\n');
            }
            self.secrets.star_out(&mut line);
            Ok(Some(line))
        };
        std::iter::from_fn(move || next().transpose())
    }
}

/// This file says that the copy's transcript was found cut short, and has not been mended yet.
pub fn cut_marker(replaced_dir: &Path, copy: &Path) -> PathBuf {
    replaced_dir.join(copy.file_name().unwrap_or_default()).with_extension("cut")
}

fn is_torn(line: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(line).is_err()
}

/// Whether the transcript has all that its copy has, as far as a look at the copy's end can tell.
pub fn goes_on_from(source: &Path, copy: &Path) -> io::Result<bool> {
    let end = length_of(copy);
    if is_compressed(source) || length_of(source) < end {
        return Ok(false);
    }
    let start = end.saturating_sub(COMPARED_BYTES);
    let copied = read_range(&File::open(copy)?, start, end)?;
    Ok(is_copy_of(&copied, &read_range(&File::open(source)?, start, end)?))
}

/// How much of their start a transcript and its copy have in common, in whole lines.
pub fn shared_bytes(source: &Path, copy: &Path) -> io::Result<u64> {
    let mut source = open_plain(source)?;
    let mut copy = open_plain(copy)?;
    let mut shared = 0;
    loop {
        let mut original = Vec::new();
        let mut copied = Vec::new();
        if source.read_until(b'\n', &mut original)? == 0 {
            return Ok(shared);
        }
        // The copy gives an end to a last line that has none.
        if !original.ends_with(b"\n") {
            original.push(b'\n');
        }
        copy.read_until(b'\n', &mut copied)?;
        if !is_copy_of(&copied, &original) {
            return Ok(shared);
        }
        shared += copied.len() as u64;
    }
}

/// A crash can leave half a line at the end of a copy. Returns the length of the rest.
pub fn drop_torn_line(copy: &Path) -> io::Result<u64> {
    let file = File::options().read(true).write(true).open(copy)?;
    let length = file.metadata()?.len();
    let whole = line_end_before(&file, length)?;
    if whole < length {
        file.set_len(whole)?;
    }
    Ok(whole)
}

pub fn append(copy: &Path, lines: impl Iterator<Item = io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut lines = lines.peekable();
    if lines.peek().is_none() {
        return Ok(());
    }
    let mut to = BufWriter::new(File::options().append(true).open(copy)?);
    lines.try_for_each(|line| to.write_all(&line?))?;
    to.into_inner()?.sync_data()
}

/// The file appears, or is replaced, only once it is whole and on the disk.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    make_private_dir(dir)?;
    let mut to = BufWriter::with_capacity(64 << 10, NamedTempFile::new_in(dir)?);
    write(&mut to)?;
    let whole = to.into_inner()?;
    whole.as_file().sync_data()?;
    whole.persist(path)?;
    Ok(())
}

fn make_private_dir(dir: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(second: u32, text: &str) -> String {
        format!("{{\"timestamp\":\"2026-01-01T00:00:{second:02}Z\",\"text\":\"{text}\"}}\n")
    }

    /// Copies each version of a transcript in turn. Returns the copy, and the copies that were set aside.
    fn copy_each(versions: &[String]) -> (String, Vec<String>) {
        let dir = tempfile::tempdir().unwrap();
        let source = dir.path().join("source.jsonl");
        let copy = dir.path().join("copy.jsonl");
        let secrets = SecretFinders::new(&["secret".to_owned()]);
        let copier = Copier { secrets, is_session_open: false, replaced_dir: dir.path().join("old") };
        for version in versions {
            fs::write(&source, version).unwrap();
            copier.copy_transcript(&source, &copy).unwrap();
        }
        let replaced =
            crate::files_under(&copier.replaced_dir, 1).map(|path| fs::read_to_string(path).unwrap());
        let replaced = replaced.filter(|text| !text.is_empty());
        (fs::read_to_string(copy).unwrap(), replaced.collect())
    }

    #[test]
    fn a_transcript_that_is_cut_short_and_then_grows_past_its_copy_only_adds_to_it() {
        let [a, b, c, d, e] =
            [(1, "secret"), (2, "b"), (3, "longer"), (4, "d"), (5, "e")].map(|(at, text)| row(at, text));
        let versions = [format!("{a}{b}"), a.clone(), format!("{a}{c}{d}"), format!("{a}{c}{d}{e}")];
        assert_eq!(copy_each(&versions), (format!("{}{b}{c}{d}{e}", row(1, "******")), Vec::new()));
    }

    #[test]
    fn a_copy_is_set_aside_if_its_transcript_is_rewritten() {
        let before = row(1, "a") + &row(2, "b");
        let after = row(1, "A") + &row(2, "B") + &row(3, "C");
        assert_eq!(copy_each(&[before.clone(), after.clone()]), (after, vec![before]));
    }

    #[test]
    fn a_line_that_the_user_has_removed_stays_out() {
        let before = row(1, "a") + &row(2, "b") + &row(3, "c");
        let after = row(1, "a") + &row(3, "c");
        assert_eq!(copy_each(&[before.clone(), after.clone()]), (after, vec![before]));
    }

    #[test]
    fn a_torn_last_line_is_starred_out_and_a_whole_one_is_kept() {
        let whole = row(1, "a");
        assert_eq!(copy_each(&[whole.trim_end().into()]).0, whole);
        assert_eq!(copy_each(&[format!("{whole}{{\"secr")]).0, format!("{whole}******\n"));
    }
}
