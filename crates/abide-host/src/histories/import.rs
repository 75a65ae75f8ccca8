//! Taking in what an agent did outside abide, a piece to a commit.

use std::path::Path;
use std::time::Duration;

use abide_api::Imported;
use abide_core::model::{Draft, HistoryEntry};
use abide_core::problem::{Code, Result};
use abide_core::{NewThread, Thread};
use abide_engine::accepts_import;
use abide_journal::ThreadNumber;
use abide_machine::{
    Bookmark, DescribeConversation, HistoryPiece, InspectHistory, ReadHistory, RestoreHistory,
};

use super::{Histories, histories_of};
use crate::agent::Agent;
use crate::environment::Environment;

/// A copy may need the login shell, which gets 20 s.
const COPY_PATIENCE: Duration = Duration::from_secs(30);

impl Histories {
    /// The thread of the conversation in `file`. If there is none it is made, with nothing in it yet.
    pub async fn thread_for_file(
        &self,
        agent: Agent,
        file: &Path,
        environment: &Environment,
    ) -> Result<ThreadNumber> {
        let unknown = || {
            let message = format!("{} is no conversation of {}'s", file.display(), agent.name);
            Code::NotFound.problem(message, "`abide import` lists them")
        };
        let (histories, secrets) = histories_of(&agent, environment).ok_or_else(unknown)?;
        let described =
            self.machine.ask(DescribeConversation { histories, file: file.into(), secrets }).await?;
        let conversation = described.ok_or_else(unknown)?;

        // The account that the conversation ran under is not known. Where its history is, is.
        let home_variable = agent.protocol.history_format().map(|format| format.home.variable);
        let mut record = environment.record(&agent, "/", None)?;
        record.path = None;
        record.variables.retain(|name, _| Some(name.as_str()) == home_variable);

        let bookmark = Bookmark::at_start_of(file);
        self.store
            .change(move |engine, _| {
                let new = NewThread {
                    id: &uuid::Uuid::new_v4().to_string(),
                    agent: &agent.name,
                    dir: &conversation.dir,
                    draft: Draft { text: conversation.title, ..Draft::default() },
                    ..NewThread::default()
                };
                engine.thread_for_session(conversation.began_at, &new, record, &conversation.id, &bookmark)
            })
            .await
    }

    /// Takes in the next piece of what the thread's agent did outside abide.
    pub async fn import_piece(
        &self,
        number: ThreadNumber,
        callers: Option<&Environment>,
    ) -> Result<Imported> {
        self.until_copied(number).await;
        let lock = self.locks.lock(number).await;
        let thread = self.store.thread(number).await?;
        let agent = self.config.load().await?.agent(&thread.agent)?;
        let nothing_new = Imported { thread: thread.id.clone(), done: true, ..Imported::default() };
        let Some(session) = self.session_of(number, &thread, &agent).await? else { return Ok(nothing_new) };
        if !accepts_import(&thread, &session.id) {
            return Ok(nothing_new);
        }
        // Finding the secrets may take a login shell, which a message should not wait for with nothing to mask.
        if callers.is_none() {
            let state = self.machine.ask(InspectHistory(session.clone())).await?;
            if state.has_copy && !state.has_unread {
                return Ok(nothing_new);
            }
        }

        let session_id = session.id.clone();
        let secrets = self.secrets_of(number, &thread, &agent, callers).await?;
        let HistoryPiece { entries, skipped, is_last, bookmark, total_bytes } =
            self.machine.ask(ReadHistory { session, secrets }).await?;
        let imported = Imported {
            thread: thread.id,
            done: is_last,
            read_bytes: bookmark.read_bytes(),
            total_bytes,
            added: entries.iter().filter(|(_, entry)| is_counted(entry)).count(),
            skipped,
        };
        self.store
            .change(move |engine, _| {
                // This step runs even if the caller has gone, and nobody may read the old bookmark meanwhile.
                let _lock = lock;
                engine.import(number, entries, &session_id, &bookmark)?;
                engine.flush()
            })
            .await?;
        Ok(imported)
    }

    /// Before an agent resumes a session, the transcript gets whatever its model has seen meanwhile.
    pub async fn import_all(
        &self,
        number: ThreadNumber,
        thread: &Thread,
        agent: &Agent,
        callers: Option<&Environment>,
    ) -> Result<()> {
        if thread.process.is_some() {
            return Ok(());
        }
        let Some(session) = self.session_of(number, thread, agent).await? else { return Ok(()) };
        if self.machine.ask(InspectHistory(session)).await?.is_open {
            // Another call may have started abide's own agent meanwhile.
            let has_own_agent = self.store.thread(number).await?.process.is_some();
            return if has_own_agent { Ok(()) } else { Err(RestoreHistory::still_open(&agent.name)) };
        }
        while !self.import_piece(number, callers).await?.done {}
        Ok(())
    }

    /// Until the copy is made, the bookmark is before turns that the journal has already.
    async fn until_copied(&self, number: ThreadNumber) {
        let is_copied = |thread: &Thread| thread.process.is_some() || !thread.is_copying_history();
        self.store.wait_until_thread(number, COPY_PATIENCE, is_copied).await;
    }
}

/// Users are told how many prompts, messages and tool calls an import has added.
fn is_counted(entry: &HistoryEntry) -> bool {
    matches!(
        entry,
        HistoryEntry::Turn(_) | HistoryEntry::Steer(_) | HistoryEntry::Text(..) | HistoryEntry::Tool(..)
    )
}
