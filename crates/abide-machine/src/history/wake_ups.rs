//! Removing cancelled wake-ups from an agent's own files, so that no later process restores them.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use abide_agents::WakeUpFiles;
use abide_core::problem::Result;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::files::{Session, SessionFiles};
use super::lines::append_line;
use super::restoring::restore_missing;
use crate::folder::read_text;
use crate::serving::Serving;

/// The session's agent must not be running.
#[derive(Serialize, Deserialize)]
pub struct RemoveWakeUps {
    pub session: Session,
    pub dir: String,
    pub ids: Vec<String>,
}

impl RemoveWakeUps {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let mut session = SessionFiles::of(self.session, serving.home);
        let Some(files) = session.format.wake_ups else { return Ok(()) };
        remove_saved(files, &Path::new(&self.dir).join(files.saved_in), &self.ids)?;
        // A transcript that was put back from our copy later would bring them back with it.
        restore_missing(&mut session)?;
        if let Some(transcript) = session.transcript() {
            close_in_transcript(files, &transcript, &self.ids)?;
        }
        Ok(())
    }
}

fn remove_saved(files: WakeUpFiles, path: &Path, ids: &[String]) -> io::Result<()> {
    let Some(rest) = read_text(path).and_then(|text| (files.saved_without)(&text, ids)) else {
        return Ok(());
    };
    let dir = path.parent().unwrap_or(path);
    let mut replacement = NamedTempFile::new_in(dir)?;
    replacement.write_all(rest.as_bytes())?;
    fs::set_permissions(&replacement, path.metadata()?.permissions())?;
    replacement.as_file().sync_data()?;
    replacement.persist(path)?;
    File::open(dir)?.sync_all()
}

fn close_in_transcript(files: WakeUpFiles, path: &Path, ids: &[String]) -> io::Result<()> {
    let transcript = File::open(path)?;
    let uuid = uuid::Uuid::new_v4().to_string();
    let mut lines = BufReader::new(&transcript).split(b'\n').map_while(io::Result::ok);
    let Some(line) = (files.closing_line)(&mut lines, ids, &uuid) else { return Ok(()) };
    append_line(path, &line)
}
