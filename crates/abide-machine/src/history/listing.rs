//! The conversations that an agent has on a machine.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use abide_agents::{HistoryFormat, HistoryReader, ParsedLine};
use abide_core::model::{Author, HistoryEntry, Time, headline};
use abide_core::problem::Result;
use abide_keeper::Mask;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::database::AgentDatabase;
use super::files::AgentHistories;
use super::lines::{SecretFinders, next_line, read_range};
use super::transcript::{Transcript, TranscriptFiles, is_compressed};
use crate::environment::Secrets;
use crate::folder::read_text;
use crate::serving::Serving;

const TITLE_CHARS: usize = 80;
/// A name that the user gave is looked for this far from a transcript's end. An import finds it anywhere.
const TAIL_BYTES: u64 = 64 << 10;

#[derive(Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    /// For a session in a database, this is the database's path with the id added.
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
        let AgentHistories { kind, home } = &self.histories;
        let secrets = self.secrets.values();
        if let Some(database) = AgentDatabase::open(kind.format(), home)? {
            return Ok(in_database(&database, None, &secrets)?);
        }
        let Some(describer) = Describer::new(kind.format(), home, secrets) else { return Ok(Vec::new()) };
        let all = TranscriptFiles::in_agent_home(kind.format(), home);
        Ok(all.owners().filter_map(|(_, path)| describer.describe(path, &all)).collect())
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
        let AgentHistories { kind, home } = &self.histories;
        let secrets = self.secrets.values();
        if !self.file.starts_with(home) {
            return Ok(None);
        }
        if let Some(database) = AgentDatabase::open(kind.format(), home)? {
            let id = self.file.strip_prefix(&database.path).ok().and_then(Path::to_str);
            return Ok(in_database(&database, Some(id.unwrap_or_default()), &secrets)?.pop());
        }
        let Some(describer) = Describer::new(kind.format(), home, secrets) else { return Ok(None) };
        let mut files = TranscriptFiles::among(kind.format(), std::iter::empty());
        if files.goes_on_from_another(&self.file) {
            files = TranscriptFiles::in_agent_home(kind.format(), home);
        }
        Ok(describer.describe(&self.file, &files))
    }
}

fn in_database(
    database: &AgentDatabase,
    only: Option<&str>,
    secrets: &[String],
) -> io::Result<Vec<Conversation>> {
    let mut conversations = Vec::new();
    for session in database.sessions(only)? {
        conversations.push(Conversation {
            file: database.path.join(&session.id).display().to_string(),
            title: headline(&Mask::all(secrets, &session.title), TITLE_CHARS),
            dir: session.dir,
            began_at: session.began_at,
            updated_at: session.updated_at,
            bytes: database.size(&session.id)?.unwrap_or_default(),
            id: session.id,
        });
    }
    Ok(conversations)
}

struct Describer {
    format: HistoryFormat,
    new_reader: fn() -> HistoryReader,
    secrets: SecretFinders,
    /// The names that the agent keeps outside the transcripts, by session.
    titles: BTreeMap<String, String>,
}

/// What the start of a transcript says.
struct Opening {
    dir: String,
    prompt: String,
    began_at: Time,
}

impl Describer {
    /// It is `None` if abide cannot read that agent's transcripts.
    fn new(format: HistoryFormat, home: &Path, secrets: Vec<String>) -> Option<Self> {
        let mut titles = BTreeMap::new();
        if let Some(index) = format.titles {
            for line in read_text(&home.join(index.file)).unwrap_or_default().lines() {
                let entry: Value = serde_json::from_str(line).unwrap_or_default();
                if let (Some(session), Some(title)) =
                    (entry[index.session_field].as_str(), entry[index.title_field].as_str())
                {
                    titles.insert(session.into(), Mask::all(&secrets, title));
                }
            }
        }
        Some(Self { format, new_reader: format.new_reader?, secrets: SecretFinders::new(&secrets), titles })
    }

    /// A subagent's transcript gives `None`, and so does one in which the user never spoke.
    fn describe(&self, path: &Path, files: &TranscriptFiles) -> Option<Conversation> {
        let name = (self.format.name_of)(path).filter(|name| !name.is_subagent)?;
        let about = path.metadata().ok()?;
        let modified = about.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        let opening = self.read_opening(&files.transcript_ending_in(path))?;
        let given_title =
            self.titles.get(name.owner).cloned().or_else(|| self.title_near_end(path, about.len()));
        let title = given_title.filter(|title| !title.trim().is_empty());
        Some(Conversation {
            id: name.owner.into(),
            file: path.to_str()?.into(),
            title: headline(&title.unwrap_or_else(|| title_from(&opening.prompt)), TITLE_CHARS),
            dir: opening.dir,
            began_at: opening.began_at,
            updated_at: Time(modified.as_millis() as i64),
            bytes: about.len(),
        })
    }

    /// It reads up to the first prompt for the model. A command such as `/status` counts only if there is none.
    fn read_opening(&self, transcript: &Transcript) -> Option<Opening> {
        let mut lines = transcript.read_from(0).ok()?;
        let mut reader = (self.new_reader)();
        let mut dir = None;
        let mut began_at = None;
        let mut prompt = None;
        let mut is_for_model = false;
        while !(is_for_model && dir.is_some())
            && let Some(line) = next_line(&mut lines).ok()?
        {
            let parsed = self.parse(&mut reader, line.bytes.unwrap_or_default());
            if parsed.session.is_subagent {
                return None;
            }
            for entry in parsed.conversation() {
                match entry {
                    _ if is_for_model => {}
                    HistoryEntry::Turn(Some(message)) => {
                        began_at = began_at.or(parsed.at);
                        is_for_model = !message.text.starts_with(['/', '!', '#']);
                        prompt = Some(message.text.clone());
                    }
                    HistoryEntry::Text(..) | HistoryEntry::Used(_) => is_for_model = prompt.is_some(),
                    _ => {}
                }
            }
            dir = dir.or(parsed.session.dir);
        }
        Some(Opening { dir: dir?, prompt: prompt?, began_at: began_at.unwrap_or_default() })
    }

    fn title_near_end(&self, path: &Path, length: u64) -> Option<String> {
        if self.format.titles.is_some() || is_compressed(path) {
            return None;
        }
        let tail = read_range(&File::open(path).ok()?, length.saturating_sub(TAIL_BYTES), length).ok()?;
        // Nearly all lines can be passed over without being parsed.
        let may_name = |line: &&[u8]| memchr::memmem::find(line, b"title").is_some();
        tail.rsplit(|byte| *byte == b'\n').filter(may_name).find_map(|line| {
            match self.parse(&mut (self.new_reader)(), line.into()).conversation().next()? {
                HistoryEntry::Title(title) => Some(title.clone()),
                _ => None,
            }
        })
    }

    fn parse(&self, reader: &mut HistoryReader, mut line: Vec<u8>) -> ParsedLine {
        self.secrets.star_out(&mut line);
        reader.read(&line, &Author::Agent)
    }
}

/// The agents' terminals write `[Image #1]` where the user pastes one.
fn title_from(prompt: &str) -> String {
    let mut words = prompt.trim_start();
    while let Some((_, rest)) = words.strip_prefix("[Image #").and_then(|rest| rest.split_once(']')) {
        words = rest.trim_start();
    }
    if words.is_empty() { "An image".into() } else { words.into() }
}
