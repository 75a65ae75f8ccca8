//! Claude Code deletes its transcripts after 30 days, and with them the model's memory. So abide keeps a copy.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use abide_core::Thread;
use abide_journal::ThreadNumber;
use memchr::memmem;
use tempfile::NamedTempFile;

use super::{Session, files_under};
use crate::host::{Host, blocking};
use abide_core::problem::Result;

/// Stars out each secret. The line keeps its length, so that a copy's length says how far it has got.
pub(super) fn mask(line: &mut [u8], secrets: &[String]) {
    for secret in secrets {
        let starts: Vec<_> = memmem::find_iter(line, secret).collect();
        starts.into_iter().for_each(|start| line[start..][..secret.len()].fill(b'*'));
    }
}

fn beside(path: &Path) -> io::Result<NamedTempFile> {
    let dir = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
    NamedTempFile::new_in(dir)
}

/// A transcript only grows, so what is new is appended. One that is shorter than its copy has lost something.
fn update(source: &Path, copy: &Path, secrets: &[String]) -> io::Result<()> {
    let (mut source, is_lines) = (File::open(source)?, source.extension().is_some_and(|end| end == "jsonl"));
    let (length, copied) = (source.metadata()?.len(), copy.metadata().map_or(0, |copy| copy.len()));
    if length == copied || is_lines && length < copied {
        return Ok(());
    }
    let ends_line = |file: &File| {
        let mut last = [0];
        file.read_exact_at(&mut last, copied.saturating_sub(1)).is_ok() && last == *b"\n"
    };
    let pour = |source: File, to: &File| {
        let (mut lines, mut to, mut line) = (BufReader::new(source), BufWriter::new(to), Vec::new());
        // A line that is still being written could end in half a secret.
        while lines.read_until(b'\n', &mut line)? > 0 && (line.ends_with(b"\n") || !is_lines) {
            mask(&mut line, secrets);
            to.write_all(&std::mem::take(&mut line))?;
        }
        to.into_inner()?.sync_data()
    };
    if is_lines && ends_line(&source) && File::open(copy).is_ok_and(|copy| ends_line(&copy)) {
        source.seek(SeekFrom::Start(copied))?;
        return pour(source, &File::options().append(true).open(copy)?);
    }
    let whole = beside(copy)?;
    pour(source, whole.as_file())?;
    Ok(whole.persist(copy).map(drop)?)
}

impl Session {
    pub(super) fn copy_to(&mut self, dir: &Path, secrets: &[String]) -> io::Result<()> {
        for file in self.files() {
            file.strip_prefix(&self.shelf.root)
                .iter()
                .try_for_each(|place| update(&file, &dir.join(place), secrets))?;
        }
        Ok(())
    }

    /// Puts back the files that are missing, and changes none that is there.
    pub(super) fn restore_from(&mut self, dir: &Path) -> io::Result<()> {
        let present = self.transcripts();
        for copy in files_under(dir, usize::MAX) {
            let path = self.shelf.root.join(copy.strip_prefix(dir).unwrap_or(&copy));
            let is_elsewhere =
                (self.shelf.archive.session_of)(&path).is_some_and(|owner| present.contains_key(owner));
            if !path.exists() && !is_elsewhere {
                let mut restored = beside(&path)?;
                io::copy(&mut fs::File::open(&copy)?, &mut restored)?;
                restored.as_file().sync_data()?;
                restored.persist_noclobber(&path)?;
            }
        }
        Ok(())
    }
}

impl Host {
    pub(super) fn copies_of(&self, thread: &str, session: &Session) -> PathBuf {
        // An id is the agent's word, and no part of a path.
        self.home.histories(thread).join(session.id.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
    }

    /// For a thread whose own agent wrote all that is new: copies it, and moves the bookmark past it.
    pub async fn keep_history(self: &Arc<Self>, number: ThreadNumber) -> Result<()> {
        let thread = self.state().engine.look(number, Thread::clone)?;
        let Ok(agent) = self.config().and_then(|config| config.agent(&thread.agent)) else { return Ok(()) };
        let Some(mut session) = self.session_of(number, &agent)? else { return Ok(()) };
        let dir = self.copies_of(&thread.id, &session);
        let secrets = self.secrets_of(number, &thread, &agent, None).await;
        let session = blocking(move || {
            // With no way to know the secrets, no copy is made.
            if let Err(error) = secrets.and_then(|secrets| Ok(session.copy_to(&dir, &secrets)?)) {
                tracing::warn!("thread {}: cannot copy its agent's history: {error}", thread.id);
            }
            session.skip_to_end();
            Ok(session)
        })
        .await?;
        self.commit(|engine| engine.store(|batch| batch.save_bookmark(&session.id, &session.bookmark)))
    }

    /// Readies a session for an agent that is about to resume it.
    pub async fn restore_history(&self, thread: &Thread, mut session: Session) -> Result<()> {
        let (dir, agent) = (self.copies_of(&thread.id, &session), thread.agent.clone());
        blocking(move || session.require_closed(&agent).and_then(|()| Ok(session.restore_from(&dir)?))).await
    }
}
