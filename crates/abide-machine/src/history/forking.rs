//! Making a new session that has the first turns of another.
//!
//! It is written as abide's copy of a session that the agent lacks. So the agent is given it when it is next
//! started, as it is given any history that it has lost, and the source is only read.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};

use abide_agents::{Forking, SessionFork, time_of_line};
use abide_core::model::{SessionCut, Time};
use abide_core::problem::Result;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::bookmark::Bookmark;
use super::copies::{append, write_whole};
use super::copying::update_copies;
use super::files::{Session, SessionFiles};
use super::transcript::open_at;
use crate::environment::Secrets;
use crate::folder::read_text;
use crate::serving::{Serving, files_under};

/// Gives the new session's id, or `None` if the source has nothing to give it. It is safe to repeat.
#[derive(Serialize, Deserialize)]
pub struct ForkHistory {
    pub source: Session,
    pub secrets: Secrets,
    pub cut: SessionCut,
    /// The thread that is to have the new session, and that thread's directory.
    pub thread: String,
    pub dir: String,
    /// The new session's id is made from this.
    pub uuid: String,
}

/// Makes a new session of all of one whose copy has just come from another machine. The agent here may have an
/// older state of the old session, or an abandoned agent's, so that one is never resumed.
#[derive(Serialize, Deserialize)]
pub struct AdoptHistory {
    pub source: Session,
    pub dir: String,
    pub uuid: String,
}

/// The session that is to be written.
struct NewSession {
    cut: SessionCut,
    thread: String,
    dir: String,
    uuid: String,
}

struct ForkWriter<'a> {
    forking: Forking,
    fork: SessionFork,
    cut: &'a SessionCut,
    /// The source's other files that no line so far has named. They are of the turns that are left out.
    unnamed_files: BTreeSet<PathBuf>,
}

impl ForkHistory {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Option<String>> {
        let mut source = SessionFiles::of(self.source.clone(), serving.home);
        let Some(forking) = source.format.forking else { return Ok(None) };
        update_copies(&mut source, &self.secrets.values())?;
        let new = NewSession { cut: self.cut, thread: self.thread, dir: self.dir, uuid: self.uuid };
        new.write(self.source, forking, serving)
    }
}

impl AdoptHistory {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Option<String>> {
        let source = SessionFiles::of(self.source.clone(), serving.home);
        let cut = SessionCut { at: Time(i64::MAX), wake_ups: Vec::new() };
        let new = NewSession { cut, thread: self.source.thread.clone(), dir: self.dir, uuid: self.uuid };
        let Some(id) = new.write(self.source.clone(), source.format.moving, serving)? else {
            return Ok(None);
        };

        // The transcripts of subagents that lie outside the session's directory come along as they are.
        let target = SessionFiles::of(Session { id: id.clone(), ..self.source }, serving.home);
        let copies = source.copied_transcripts();
        let taken = target.copied_transcripts();
        for subagent in source.subagents.iter().filter(|subagent| taken.of_owner(subagent).is_none()) {
            if let Some(file) = copies.of_owner(subagent)
                && let Ok(place) = file.strip_prefix(&source.copies)
                && source.format.database.is_none()
            {
                write_whole(&target.copies.join(place), |to| io::copy(&mut File::open(file)?, to).map(drop))?;
            }
        }
        Ok(Some(id))
    }
}

impl NewSession {
    fn write(self, session: Session, forking: Forking, serving: &Serving) -> Result<Option<String>> {
        let source = SessionFiles::of(session.clone(), serving.home);
        let copies = source.copied_transcripts();
        let Some(source_path) = copies.of_owner(source.owner()) else { return Ok(None) };

        let id = (forking.new_id)(&self.uuid);
        let session =
            Session { id: id.clone(), thread: self.thread, bookmark: Bookmark::default(), ..session };
        let target = SessionFiles::of(session, serving.home);
        let fork = SessionFork {
            source_id: source.id.clone(),
            id: id.clone(),
            dir: self.dir,
            agent_home: target.agent_home.clone(),
            read: read_text,
            lines_written: 0,
        };
        let place = source_path.strip_prefix(&source.copies).unwrap_or(source_path);
        let path = target.copies.join((forking.place)(place, &fork));

        let source_dir = (source.format.session_dir)(source_path);
        let other_files: Vec<PathBuf> =
            source_dir.iter().flat_map(|dir| files_under(dir, usize::MAX)).collect();
        let (subagents, plain_files): (Vec<_>, Vec<_>) =
            other_files.into_iter().partition(|file| (source.format.name_of)(file).is_some());
        let unnamed_files = plain_files.iter().cloned().collect();
        let mut writer = ForkWriter { forking, fork, cut: &self.cut, unnamed_files };

        if !writer.write_turns(copies.transcript_ending_in(source_path).read_from(0)?, &path)? {
            fs::remove_dir_all(&target.copies)?;
            return Ok(None);
        }
        if let Some(wake_ups) = source.format.wake_ups
            && !self.cut.wake_ups.is_empty()
        {
            let mut lines = open_at(&path, 0)?.split(b'\n').map_while(io::Result::ok);
            let closing = (wake_ups.closing_line)(&mut lines, &self.cut.wake_ups, &self.uuid);
            append(&path, closing.into_iter().map(|line| Ok(format!("{line}\n").into_bytes())))?;
        }
        if let (Some(from), Some(to)) = (source_dir, (source.format.session_dir)(&path)) {
            let counterpart = |file: &Path| to.join(file.strip_prefix(&from).unwrap_or(file));
            for file in &subagents {
                writer.write_subagent(file, &counterpart(file))?;
            }
            for file in plain_files.iter().filter(|file| !writer.unnamed_files.contains(*file)) {
                write_whole(&counterpart(file), |to| io::copy(&mut File::open(file)?, to).map(drop))?;
            }
        }

        // The journal is about to name this session, which exists nowhere else.
        let files: Vec<PathBuf> = files_under(&target.copies, usize::MAX).collect();
        let dirs: BTreeSet<&Path> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        for dir in dirs.into_iter().filter(|dir| dir.starts_with(&serving.home.dir)) {
            File::open(dir)?.sync_all()?;
        }
        Ok(Some(id))
    }
}

impl ForkWriter<'_> {
    /// Writes all the lines before the cut. Returns whether they hold any turn.
    fn write_turns(&mut self, source: impl BufRead, path: &Path) -> io::Result<bool> {
        let mut has_turn = false;
        write_whole(path, |to| {
            for line in source.split(b'\n') {
                let line = line?;
                match (self.forking.turn_start)(&line) {
                    Some(at) if at >= self.cut.at => break,
                    Some(_) => has_turn = true,
                    None => {}
                }
                self.write_line(&line, to)?;
            }
            Ok(())
        })?;
        Ok(has_turn)
    }

    /// A subagent may have worked on past the cut, or have begun only after it.
    fn write_subagent(&mut self, source: &Path, path: &Path) -> io::Result<()> {
        let mut has_work = false;
        write_whole(path, |to| {
            for line in open_at(source, 0)?.split(b'\n') {
                let line = line?;
                match time_of_line(&line) {
                    Some(at) if at >= self.cut.at => break,
                    Some(_) => has_work = true,
                    None => {}
                }
                self.write_line(&line, to)?;
            }
            Ok(())
        })?;
        if has_work { Ok(()) } else { fs::remove_file(path) }
    }

    fn write_line(&mut self, line: &[u8], to: &mut dyn Write) -> io::Result<()> {
        let Some(line) = (self.forking.rewrite)(line, &self.fork) else { return Ok(()) };
        self.unnamed_files.retain(|file| memmem::find(&line, id_in_name(file).as_bytes()).is_none());
        self.fork.lines_written += 1;
        to.write_all(&line)?;
        to.write_all(b"\n")
    }
}

/// A session's file is named for the call or the subagent that it belongs to, as in `agent-ID.meta.json`.
fn id_in_name(file: &Path) -> &str {
    let stem = file.file_prefix().and_then(|stem| stem.to_str()).unwrap_or_default();
    stem.rsplit('-').next().unwrap_or_default()
}
