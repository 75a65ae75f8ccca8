//! The conversations that the agents have on a machine, and which of them have threads.

use std::cmp::Reverse;

use abide_api::Conversation;
use abide_core::problem::Result;
use abide_engine::accepts_import;
use abide_journal::Reader;
use abide_machine::{Bookmark, ListConversations};

use super::{Histories, histories_of};
use crate::environment::Environment;

impl Histories {
    /// The newest come first.
    pub async fn list(&self, environment: &Environment) -> Result<Vec<Conversation>> {
        let mut agents = self.config.load().await?.agents();
        // Agents that share a directory have its conversations listed once, under the built-in one.
        agents.sort_by_key(|agent| agent.built_in().is_none_or(|built_in| built_in.name != agent.name));
        let mut listed_homes = Vec::new();
        let mut conversations = Vec::new();
        for agent in agents {
            let Some((histories, secrets)) = histories_of(&agent, environment) else { continue };
            if listed_homes.contains(&histories.home) {
                continue;
            }
            listed_homes.push(histories.home.clone());
            let found = self.machine.ask(ListConversations { histories, secrets }).await?;
            let described = self.store.read(move |views| {
                found
                    .into_iter()
                    .map(|found| describe(views.reader, &agent.name, found))
                    .collect::<Result<Vec<_>>>()
            });
            conversations.extend(described.await?);
        }
        conversations.sort_by_key(|conversation| Reverse(conversation.updated_at));
        Ok(conversations)
    }
}

fn describe(reader: Reader, agent: &str, found: abide_machine::Conversation) -> Result<Conversation> {
    let abide_machine::Conversation { id, file, title, dir, updated_at, bytes, .. } = found;
    let thread = reader.thread_of_session(&id)?.map(|number| reader.thread(number)).transpose()?;
    let has_new = match &thread {
        Some(thread) => {
            let bookmark: Bookmark = reader.bookmark(&id)?.unwrap_or_default();
            accepts_import(thread, &id) && bookmark.position_in(&id) < bytes
        }
        // A session that is known and has no thread had one, which the user deleted.
        None => !reader.knows_session(&id)?,
    };
    let thread = thread.map(|thread| thread.id);
    Ok(Conversation { id, agent: agent.into(), file, title, dir, updated_at, bytes, thread, has_new })
}
