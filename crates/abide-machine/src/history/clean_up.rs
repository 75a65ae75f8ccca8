//! Keeping a session from an agent that, as it starts, deletes the histories which it takes for empty or expired.

use std::fs;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use abide_agents::CleanUp;
use abide_core::model::Time;

use super::files::SessionFiles;
use super::lines::append_line;
use super::transcript::open_at;
use crate::serving::files_under;

/// Removes the session's empty files, in the agent's home and in abide's copy. If it has no others, they stay.
pub fn remove_empty_files(session: &SessionFiles, clean_up: CleanUp) -> io::Result<()> {
    let format = session.format;
    let mut files: Vec<PathBuf> = files_under(&session.copies, usize::MAX).collect();
    for dir in format.transcript_dirs {
        files.extend(files_under(&session.agent_home.join(dir), format.transcripts_depth));
    }
    files.retain(|file| (format.name_of)(file).is_some_and(|name| name.owner == session.owner()));

    let (empty, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_empty(file, clean_up));
    if others.is_empty() {
        return Ok(());
    }
    empty.into_iter().try_for_each(fs::remove_file)
}

/// A file that cannot be read may hold anything.
fn is_empty(file: &Path, clean_up: CleanUp) -> bool {
    let Ok(reader) = open_at(file, 0) else { return false };
    let mut has_failed = false;
    let mut lines = reader.split(b'\n').map_while(|line| line.inspect_err(|_| has_failed = true).ok());
    let seems_empty = (clean_up.is_empty)(&mut lines);
    seems_empty && !has_failed
}

/// Marks the session as used just now.
pub fn renew(session: &mut SessionFiles, clean_up: CleanUp) -> io::Result<()> {
    let Some(transcript) = session.transcript() else { return Ok(()) };
    let Some(line) = (clean_up.renewing_line)(Time(abide_sys::now_ms())) else { return Ok(()) };
    append_line(&transcript, &line)
}
