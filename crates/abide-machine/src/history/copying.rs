//! Claude Code deletes its transcripts after 30 days, and with them the model's memory. So abide keeps a copy.

use std::fs::{DirBuilder, File};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::Path;

use abide_core::problem::{Code, Result};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::bookmark::Bookmark;
use super::files::{Session, SessionFiles, length_of};
use super::lines::star_out;
use crate::environment::Secrets;
use crate::serving::{Serving, files_under};

/// For a session of which abide's own agent wrote all that is new: copies it, and moves the bookmark past it.
#[derive(Serialize, Deserialize)]
pub struct CopyHistory {
    pub session: Session,
    /// If they are not known, no copy is made.
    pub secrets: Option<Secrets>,
}

#[derive(Serialize, Deserialize)]
pub struct HistoryCopied {
    /// It has moved even if the copy failed, or the same turns would later be imported.
    pub bookmark: Bookmark,
    pub problem: Option<String>,
}

impl CopyHistory {
    pub(crate) fn serve(self, serving: &Serving) -> Result<HistoryCopied> {
        let mut files = SessionFiles::of(self.session, serving.home)?;
        let copied = self.secrets.map_or(Ok(()), |secrets| update_copies(&mut files, &secrets.values()));
        for (owner, path) in files.transcripts() {
            let place = files.bookmark.places.entry(owner).or_default();
            place.position = length_of(&path);
            if let Some(reader) = &mut place.reader {
                reader.skip();
            }
        }
        Ok(HistoryCopied { bookmark: files.bookmark, problem: copied.err().map(|error| error.to_string()) })
    }
}

/// Readies a session for an agent that is about to resume it.
#[derive(Serialize, Deserialize)]
pub struct RestoreHistory {
    pub session: Session,
    /// The agent's name, for the error if it has the session open elsewhere.
    pub agent: String,
}

impl RestoreHistory {
    /// Two processes on one session would each write a history that lacks the other's work.
    pub fn still_open(agent: &str) -> abide_core::Problem {
        Code::Setup.problem(
            format!("this conversation is still open in {agent} itself"),
            "close it there, and try again",
        )
    }

    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let mut files = SessionFiles::of(self.session, serving.home)?;
        if files.is_open() {
            return Err(Self::still_open(&self.agent));
        }
        Ok(restore_missing(&mut files)?)
    }
}

pub fn update_copies(session: &mut SessionFiles, secrets: &[String]) -> io::Result<()> {
    for file in session.files() {
        if let Ok(place) = file.strip_prefix(&session.agent_home) {
            update_copy(&file, &session.copies.join(place), secrets)?;
        }
    }
    Ok(())
}

/// Puts back the files that are missing, and changes none that is there.
pub fn restore_missing(session: &mut SessionFiles) -> io::Result<()> {
    let present = session.transcripts();
    for copy in files_under(&session.copies, usize::MAX) {
        let path = session.agent_home.join(copy.strip_prefix(&session.copies).unwrap_or(&copy));
        let is_elsewhere =
            (session.format.session_of)(&path).is_some_and(|owner| present.contains_key(owner));
        if !path.exists() && !is_elsewhere {
            let mut restored = new_file_beside(&path)?;
            io::copy(&mut File::open(&copy)?, &mut restored)?;
            restored.as_file().sync_data()?;
            restored.persist_noclobber(&path)?;
        }
    }
    Ok(())
}

/// A transcript only grows, so what is new is appended. One that is shorter than its copy has lost something.
fn update_copy(source_path: &Path, copy: &Path, secrets: &[String]) -> io::Result<()> {
    let mut source = File::open(source_path)?;
    let is_transcript = source_path.extension().is_some_and(|extension| extension == "jsonl");
    let length = source.metadata()?.len();
    let copied = length_of(copy);
    if length == copied || is_transcript && length < copied {
        return Ok(());
    }
    let can_append = is_transcript
        && ends_line_at(&source, copied)
        && File::open(copy).is_ok_and(|copy| ends_line_at(&copy, copied));
    if can_append {
        source.seek(SeekFrom::Start(copied))?;
        return copy_lines(source, &File::options().append(true).open(copy)?, is_transcript, secrets);
    }
    let whole = new_file_beside(copy)?;
    copy_lines(source, whole.as_file(), is_transcript, secrets)?;
    whole.persist(copy)?;
    Ok(())
}

fn ends_line_at(file: &File, position: u64) -> bool {
    let mut last = [0];
    file.read_exact_at(&mut last, position.saturating_sub(1)).is_ok() && last == *b"\n"
}

fn copy_lines(source: File, to: &File, is_transcript: bool, secrets: &[String]) -> io::Result<()> {
    let mut source = BufReader::new(source);
    let mut to = BufWriter::new(to);
    let mut line = Vec::new();
    while source.read_until(b'\n', &mut line)? > 0 {
        // A line that is still being written could end in half a secret.
        if is_transcript && !line.ends_with(b"\n") {
            break;
        }
        star_out(&mut line, secrets);
        to.write_all(&line)?;
        line.clear();
    }
    to.into_inner()?.sync_data()
}

fn new_file_beside(path: &Path) -> io::Result<NamedTempFile> {
    let dir = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
    NamedTempFile::new_in(dir)
}
