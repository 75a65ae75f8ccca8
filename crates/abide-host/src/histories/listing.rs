//! The conversations that the agents have on a machine, and which of them have threads.

use std::cmp::Reverse;

use abide_api::Conversation;
use abide_core::problem::Result;
use abide_journal::{Reader, ThreadNumber};
use abide_machine::{Bookmark, CopyHistory, ListConversations};

use super::{Histories, histories_of};
use crate::agent::Agent;
use crate::environment::Environment;

struct Listed {
    conversation: Conversation,
    /// Its thread, if the conversation has changed since that last read it. It may have been the thread's own work.
    changed_thread: Option<ThreadNumber>,
}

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
            let found = self.machines.local.ask(ListConversations { histories, secrets }).await?;
            let name = agent.name.clone();
            let all_listed = self.store.read(move |views| {
                found
                    .into_iter()
                    .map(|found| describe(views.reader, &name, found))
                    .collect::<Result<Vec<_>>>()
            });
            for Listed { mut conversation, changed_thread } in all_listed.await? {
                if let Some(number) = changed_thread {
                    conversation.has_new =
                        self.has_unread(number, &agent, &conversation.file, environment).await?;
                }
                conversations.push(conversation);
            }
        }
        conversations.sort_by_key(|conversation| Reverse(conversation.updated_at));
        Ok(conversations)
    }

    async fn has_unread(
        &self,
        number: ThreadNumber,
        agent: &Agent,
        file: &str,
        callers: &Environment,
    ) -> Result<bool> {
        let _alone = self.locks.lock(number).await;
        let thread = self.store.thread(number).await?;
        // What is here of a thread that has moved away is from before that.
        if !thread.is_local() {
            return Ok(false);
        }
        let Some(mut session) = self.session_of(number, &thread, agent).await? else { return Ok(false) };
        session.bookmark.set_transcript(file.as_ref());
        let secrets = self.secrets_of(number, &thread, agent, Some(callers)).await?;
        Ok(self.machines.local.ask(CopyHistory { session, secrets }).await?.has_unread)
    }
}

fn describe(reader: Reader, agent: &str, found: abide_machine::Conversation) -> Result<Listed> {
    let abide_machine::Conversation { id, file, title, dir, updated_at, bytes, .. } = found;
    let mut thread_id = None;
    let mut changed_thread = None;
    if let Some(number) = reader.thread_of_session(&id)? {
        let thread = reader.thread(number)?;
        let bookmark: Bookmark = reader.bookmark(&id)?.unwrap_or_default();
        if thread.accepts_import(&id) && !bookmark.has_read(bytes) {
            changed_thread = Some(number);
        }
        thread_id = Some(thread.id);
    }
    // A session that is known and has no thread had one, which the user deleted.
    let has_new = !reader.knows_session(&id)?;
    let conversation = Conversation {
        id,
        agent: agent.into(),
        file,
        title,
        dir,
        updated_at,
        bytes,
        thread: thread_id,
        has_new,
    };
    Ok(Listed { conversation, changed_thread })
}
