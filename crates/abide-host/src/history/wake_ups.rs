//! Removing cancelled wake-ups from an agent's own files, so that no later process restores them.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use abide_agents::WakeUpFiles;
use abide_core::{Input, Thread};
use abide_journal::ThreadNumber;
use tempfile::NamedTempFile;

use crate::folder::read_settings;
use crate::host::{Host, blocking, now};
use abide_core::problem::Result;

impl Host {
    /// It does nothing while the thread's agent runs, and is safe to repeat after a crash.
    pub async fn remove_cancelled_wake_ups(self: &Arc<Self>, number: ThreadNumber) -> Result<()> {
        let ids = self.state().engine.look(number, |thread| thread.cancelled_wake_ups.clone())?;
        if ids.is_empty() || self.state().engine.link(number)?.is_some() {
            return Ok(());
        }
        let thread = self.state().engine.look(number, Thread::clone)?;
        let agent = self.config()?.agent(&thread.agent)?;
        if let Some(mut session) = self.session_of(number, &agent)?
            && let Some(files) = session.shelf.archive.wake_ups
        {
            let copies = self.copies_of(&thread.id, &session);
            let ids = ids.clone();
            blocking(move || {
                remove_saved(files, &Path::new(&thread.dir).join(files.saved_in), &ids)?;
                // A transcript that was put back from our copy later would bring them back with it.
                session.restore_from(&copies)?;
                if let Some(transcript) = session.transcript() {
                    close_in_transcript(files, &transcript, &ids)?;
                }
                Ok(())
            })
            .await?;
        }
        self.commit(|engine| engine.input(now(), number, Input::WakeUpsRemoved(ids)))
    }
}

fn remove_saved(files: WakeUpFiles, path: &Path, ids: &[String]) -> io::Result<()> {
    let Some(rest) = read_settings(path).and_then(|text| (files.saved_without)(&text, ids)) else {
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
    let mut transcript = File::options().read(true).append(true).open(path)?;
    let uuid = uuid::Uuid::new_v4().to_string();
    let mut lines = BufReader::new(&transcript).split(b'\n').map_while(io::Result::ok);
    let Some(line) = (files.closing_line)(&mut lines, ids, &uuid) else { return Ok(()) };

    // An agent that was killed may have left half a line.
    let mut last_byte = [0];
    transcript.read_exact_at(&mut last_byte, transcript.metadata()?.len() - 1)?;
    let separator = if last_byte == *b"\n" { "" } else { "\n" };
    transcript.write_all(format!("{separator}{line}\n").as_bytes())?;
    transcript.sync_data()
}
