//! The conversations that an agent has on a machine.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use abide_agents::{HistoryFormat, ParsedEntry};
use abide_core::model::{Author, HistoryEntry, Time, headline};
use abide_core::problem::Result;
use serde::{Deserialize, Serialize};

use super::files::{AgentHistories, all_transcripts, format_of};
use super::lines::{next_line, star_out};
use crate::environment::Secrets;
use crate::serving::Serving;

#[derive(Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    pub file: String,
    pub title: String,
    pub dir: String,
    pub began_at: Time,
    pub updated_at: Time,
    pub bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct ListConversations {
    pub histories: AgentHistories,
    pub secrets: Secrets,
}

impl ListConversations {
    pub(crate) fn serve(self, _: &Serving) -> Result<Vec<Conversation>> {
        let format = format_of(self.histories.protocol)?;
        let secrets = self.secrets.values();
        let transcripts = all_transcripts(format, &self.histories.home);
        Ok(transcripts.filter_map(|transcript| describe(format, &transcript.path, &secrets)).collect())
    }
}

/// Gives nothing if the file is no conversation of this agent's.
#[derive(Serialize, Deserialize)]
pub struct DescribeConversation {
    pub histories: AgentHistories,
    pub file: PathBuf,
    pub secrets: Secrets,
}

impl DescribeConversation {
    pub(crate) fn serve(self, _: &Serving) -> Result<Option<Conversation>> {
        if !self.file.starts_with(&self.histories.home) {
            return Ok(None);
        }
        Ok(describe(format_of(self.histories.protocol)?, &self.file, &self.secrets.values()))
    }
}

/// It reads up to the first prompt. A subagent's transcript gives `None`, and so does one in which the user never spoke.
fn describe(format: HistoryFormat, path: &Path, secrets: &[String]) -> Option<Conversation> {
    let id = (format.session_of)(path)?;
    let file = File::open(path).ok()?;
    let about = file.metadata().ok()?;
    let modified = about.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;

    let mut file = BufReader::new(file);
    let mut reader = (format.new_reader)();
    let mut dir = None;
    loop {
        let mut line = next_line(&mut file).ok()??.bytes.unwrap_or_default();
        star_out(&mut line, secrets);
        let parsed = reader.read(&line, &Author::Agent);
        if parsed.session.is_subagent {
            return None;
        }
        dir = dir.or(parsed.session.dir);
        if let Some(ParsedEntry::Conversation(HistoryEntry::Turn(Some(prompt)))) = parsed.entries.last() {
            return Some(Conversation {
                id: id.into(),
                file: path.to_str()?.into(),
                title: headline(prompt, 80),
                dir: dir?,
                began_at: parsed.at.unwrap_or_default(),
                updated_at: Time(modified.as_millis() as i64),
                bytes: about.len(),
            });
        }
    }
}
