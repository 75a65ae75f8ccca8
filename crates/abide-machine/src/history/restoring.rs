//! Giving an agent back, from abide's copy, what it has lost of a session.

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use abide_agents::{Database, Variables};
use abide_core::problem::{Code, Problem, Result};
use abide_sys::Signal;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::clean_up::{remove_empty_files, renew};
use super::copies::{cut_marker, goes_on_from, shared_bytes, write_whole};
use super::copying::update_copies;
use super::files::{Session, SessionFiles};
use super::lines::line_end_before;
use super::transcript::{TranscriptFiles, is_compressed, length_of, open_at};
use crate::environment::Secrets;
use crate::serving::{Serving, files_under};

/// Readies a session for an agent that is about to resume it.
#[derive(Serialize, Deserialize)]
pub struct RestoreHistory {
    pub session: Session,
    pub secrets: Secrets,
    /// The agent's name, for the error if it has the session open elsewhere.
    pub agent: String,
    /// How to run the agent, if it has to take a session back itself.
    pub command: Vec<String>,
    pub dir: String,
    pub env: Variables,
}

#[derive(Serialize, Deserialize)]
pub struct Restored {
    /// Whether the session's transcript was there, and lacked some of what it once had.
    pub was_cut_short: bool,
}

impl RestoreHistory {
    /// Two processes on one session would each write a history that lacks the other's work.
    pub fn still_open(agent: &str) -> Problem {
        Code::Setup.problem(
            format!("this conversation is still open in {agent} itself"),
            "close it there, and try again",
        )
    }

    pub(crate) fn time_limit(&self) -> (Duration, Problem) {
        let message = format!("{}'s history was not put back in 5 minutes", self.agent);
        (Duration::from_secs(300), Code::Setup.problem(message, "see that the agent starts by itself"))
    }

    pub(crate) fn serve(self, serving: &Serving) -> Result<Restored> {
        let mut session = SessionFiles::of(self.session.clone(), serving.home);
        if session.is_open() {
            return Err(Self::still_open(&self.agent));
        }
        if let Some(database) = session.format.database {
            self.restore_to_database(&session, database, serving)?;
            return Ok(Restored { was_cut_short: false });
        }
        if let Some(clean_up) = session.format.clean_up {
            remove_empty_files(&session, clean_up)?;
        }
        restore_missing(&mut session)?;
        // Only a copy that has all of a transcript may take its place.
        let is_copied = update_copies(&mut session, &self.secrets.values()).is_ok();
        let was_cut_short = is_copied && mend_transcripts(&mut session)?;
        if let Some(clean_up) = session.format.clean_up {
            renew(&mut session, clean_up)?;
        }
        Ok(Restored { was_cut_short })
    }

    /// If the agent does not take the session back, its launch finds that missing, and the thread says so.
    fn restore_to_database(
        &self,
        session: &SessionFiles,
        format: Database,
        serving: &Serving,
    ) -> io::Result<()> {
        for (id, copy) in session.copied_transcripts().owners() {
            // A database that cannot be read may still have the session.
            let is_missing = match session.database() {
                Ok(Some(database)) => matches!(database.size(id), Ok(None)),
                Ok(None) => true,
                Err(_) => false,
            };
            if !is_missing || length_of(copy) == 0 {
                continue;
            }
            let mut lines = open_at(copy, 0)?.split(b'\n').map_while(io::Result::ok);
            let mut file = NamedTempFile::with_suffix_in(".json", &session.copies)?;
            file.write_all((format.restore_text)(&mut lines).as_bytes())?;

            let mut command = Command::new(&self.command[0]);
            command.args(&self.command[1..]).args(format.restore_args).arg(file.path());
            command.current_dir(&self.dir).env_clear().envs(&self.env);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            let status =
                serving.cancellation.run(&mut command, Signal::KILL, Child::wait_with_output)?.status;
            if !status.success() {
                tracing::warn!("{} did not take back its session {id}: {status}", self.agent);
            }
        }
        Ok(())
    }
}

/// Puts back the files that are missing, and changes none that is there.
pub fn restore_missing(session: &mut SessionFiles) -> io::Result<()> {
    let place_of = |copy: &Path| session.agent_home.join(copy.strip_prefix(&session.copies).unwrap_or(copy));
    let mut missing: Vec<PathBuf> = files_under(&session.copies, usize::MAX).collect();
    missing.retain(|copy| !place_of(copy).exists() && !is_temporary(copy));
    if missing.is_empty() {
        return Ok(());
    }
    // The agent may only have moved or compressed a transcript.
    let everywhere = TranscriptFiles::in_agent_home(session.format, &session.agent_home);
    for copy in missing.iter().filter(|copy| everywhere.same_as(copy).is_none()) {
        write_whole(&place_of(copy), |to| io::copy(&mut File::open(copy)?, to).map(drop))?;
    }
    Ok(())
}

fn is_temporary(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".tmp"))
}

/// Returns whether any had to be mended. The part that is still there stays as it is, with its secrets.
fn mend_transcripts(session: &mut SessionFiles) -> io::Result<bool> {
    let copies = session.copied_transcripts();
    let present = TranscriptFiles::among(session.format, session.files().into_iter());
    let mut has_mended = false;
    for (owner, source) in present.owners() {
        // A base is another session's, and may be in use.
        let is_ours = owner == session.owner() || session.subagents.contains(owner);
        let Some(copy) = copies.same_as(source) else { continue };
        if !is_ours || is_compressed(source) || goes_on_from(source, copy)? {
            continue;
        }
        let shared = shared_bytes(source, copy)?;
        if shared == length_of(copy) {
            continue;
        }
        // A last line that lacks its end comes from the copy too.
        let kept = shared.min(line_end_before(&File::open(source)?, length_of(source))?);
        write_whole(source, |to| {
            io::copy(&mut open_at(source, 0)?.take(kept).chain(open_at(copy, kept)?), to).map(drop)
        })?;
        let _ = std::fs::remove_file(cut_marker(&session.replaced_dir(), copy));
        has_mended = true;
    }
    Ok(has_mended)
}
