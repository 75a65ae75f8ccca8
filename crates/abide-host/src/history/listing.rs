//! The conversations that agents have on this machine.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::time::UNIX_EPOCH;

use abide_agents::ParsedEntry;
use abide_core::model::{Author, HistoryEntry, Time, headline};

use super::reading::next_line;
use super::{Bookmark, Shelf};
use crate::environment::{Environment, secrets};
use crate::host::{Host, blocking};
use abide_api::Conversation;
use abide_core::problem::Result;

/// How a conversation begins.
pub struct Opening {
    pub title: String,
    pub dir: String,
    pub at: Time,
}

impl Shelf {
    /// `None` for a subagent's transcript, and for one in which the user never spoke.
    pub(super) fn opening(&self, path: &Path, secrets: &[String]) -> Option<Opening> {
        let (mut file, mut teller, mut dir) =
            (BufReader::new(File::open(path).ok()?), (self.archive.new_reader)(), None);
        loop {
            let (line, _) = next_line(&mut file).ok().filter(|(_, length)| *length > 0)?;
            let mut line = line.unwrap_or_default();
            super::copy::mask(&mut line, secrets);
            let heard =
                Some(teller.read(&line, &Author::Agent)).filter(|heard| !heard.session.is_subagent)?;
            dir = dir.or(heard.session.dir);
            if let Some(ParsedEntry::Conversation(HistoryEntry::Turn(Some(prompt)))) = heard.entries.last() {
                return Some(Opening {
                    title: headline(prompt, 80),
                    dir: dir?,
                    at: heard.at.unwrap_or_default(),
                });
            }
        }
    }
}

impl Host {
    /// Newest first. Agents that share a directory of histories have them listed under the built-in one.
    pub async fn conversations(&self, environment: &Environment) -> Result<Vec<Conversation>> {
        let (mut agents, mut roots, mut found) = (self.config()?.agents(), Vec::new(), Vec::new());
        agents.sort_by_key(|agent| agent.kind().is_none_or(|kind| kind.name != agent.name));
        for agent in agents {
            let Some(shelf) = agent.shelf(environment).filter(|shelf| !roots.contains(&shelf.root)) else {
                continue;
            };
            roots.push(shelf.root.clone());
            let secrets = secrets(&environment.for_agent(&agent, "/"));
            let conversation = move |shelf: &Shelf, (id, file): (String, std::path::PathBuf)| {
                let (Opening { title, dir, .. }, about) =
                    (shelf.opening(&file, &secrets)?, file.metadata().ok()?);
                let updated_at =
                    Time(about.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis() as i64);
                let (agent, file, bytes) = (agent.name.clone(), file.to_str()?.into(), about.len());
                Some(Conversation {
                    id,
                    agent,
                    file,
                    title,
                    dir,
                    updated_at,
                    bytes,
                    thread: None,
                    has_new: true,
                })
            };
            found.extend(
                blocking(move || {
                    Ok(shelf
                        .transcripts()
                        .filter_map(|found| conversation(&shelf, found))
                        .collect::<Vec<_>>())
                })
                .await?,
            );
        }
        let engine = &self.state().engine;
        for conversation in &mut found {
            conversation.has_new = !engine.journal.reader().is_deleted(&conversation.id)?;
            if let Some((number, bookmark)) = engine.journal.reader().session::<Bookmark>(&conversation.id)? {
                let (thread, may_grow) = engine.look(number, |thread| {
                    (thread.id.clone(), super::import::takes(thread, &conversation.id))
                })?;
                (conversation.thread, conversation.has_new) =
                    (Some(thread), may_grow && bookmark.own_bytes(&conversation.id) < conversation.bytes);
            }
        }
        found.sort_by_key(|conversation| std::cmp::Reverse(conversation.updated_at));
        Ok(found)
    }
}
