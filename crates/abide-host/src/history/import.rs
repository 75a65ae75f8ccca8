//! Importing, a piece to a commit. Each has its bookmark with it, so any call goes on where the last one ended.

use std::path::Path;
use std::sync::Arc;

use abide_core::model::{Draft, EnvironmentRecord};
use abide_core::{NewThread, Thread};
use abide_journal::ThreadNumber;

use super::listing::Opening;
use super::{Bookmark, Shelf};
use crate::Agent;
use crate::environment::{Environment, secrets};
use crate::host::{Host, blocking};
use abide_api::Imported;
use abide_core::problem::{Code, Result};

/// Whether the thread can take what is new in this session. While abide's own agent has it, nothing is.
pub(super) fn takes(thread: &Thread, session: &str) -> bool {
    thread.session.as_deref() == Some(session) && thread.process.is_none() && thread.is_at_rest()
}

impl Agent {
    pub(super) fn shelf(&self, environment: &Environment) -> Option<Shelf> {
        let archive = self.protocol.history_format()?;
        Some(Shelf { archive, root: archive.home.path(&environment.for_agent(self, "/"), "/") })
    }
}

impl Host {
    /// The thread of the conversation in `file`, which is made if there is none.
    pub async fn adopt(
        self: &Arc<Self>,
        agent: &Agent,
        file: &Path,
        environment: &Environment,
    ) -> Result<ThreadNumber> {
        let unknown = || {
            Code::NotFound.problem(
                format!("{} is no conversation of {}'s", file.display(), agent.name),
                "`abide import` lists them",
            )
        };
        let shelf =
            agent.shelf(environment).filter(|shelf| file.starts_with(&shelf.root)).ok_or_else(unknown)?;
        let session = (shelf.archive.session_of)(file).ok_or_else(unknown)?;
        if let Some((number, _)) = self.state().engine.journal.reader().session::<Bookmark>(session)? {
            return Ok(number);
        }
        let variables = environment.for_agent(agent, "/");
        let Opening { title, dir, at } = shelf.opening(file, &secrets(&variables)).ok_or_else(unknown)?;
        // The account that it ran under is not known. Where its history is, is.
        let mut footprint =
            EnvironmentRecord { path: None, ..environment.footprint(agent, &variables, None)? };
        footprint.variables.retain(|name, _| name == shelf.archive.home.variable);
        let (id, draft) = (uuid::Uuid::new_v4().to_string(), Draft { text: title, ..Draft::default() });
        let new = NewThread { id: &id, agent: &agent.name, dir: &dir, draft, ..NewThread::default() };
        self.commit(|engine| engine.adopt(at, &new, footprint, session, &Bookmark::at(file)))
    }

    /// Takes in the next piece of what the thread's agent did outside abide.
    pub async fn import_piece(
        self: &Arc<Self>,
        number: ThreadNumber,
        environment: Option<&Environment>,
    ) -> Result<Imported> {
        let _alone = self.importing.lock().await;
        let thread = self.state().engine.look(number, Thread::clone)?;
        let agent = self.config()?.agent(&thread.agent)?;
        let mut imported = Imported { thread: thread.id.clone(), done: true, ..Imported::default() };
        let Some(mut session) =
            self.session_of(number, &agent)?.filter(|session| takes(&thread, &session.id))
        else {
            return Ok(imported);
        };
        let copies = self.copies_of(&thread.id, &session);
        // Finding the secrets may take a login shell, which a message should not wait for with nothing to mask.
        let has_copies = copies.exists();
        let (mut session, has_unread) = blocking(move || {
            let has_unread = session.has_unread();
            Ok((session, has_unread))
        })
        .await?;
        if !has_unread && has_copies && environment.is_none() {
            return Ok(imported);
        }
        let secrets = self.secrets_of(number, &thread, &agent, environment).await?;
        let (session, piece) = blocking(move || {
            let before = session.bookmark.read_bytes();
            let piece = session.read_on(&secrets)?;
            if piece.is_last && (piece.read_bytes != before || !copies.exists()) {
                session.copy_to(&copies, &secrets)?;
            }
            Ok((session, piece))
        })
        .await?;
        (imported.done, imported.read_bytes, imported.total_bytes) =
            (piece.is_last, piece.read_bytes, piece.total_bytes);
        imported.skipped = piece.skipped;
        imported.added = self.commit(|engine| {
            if !engine.look(number, |thread| takes(thread, &session.id))? {
                return Err(Code::Conflict.problem(
                    "the thread was set to work during its import",
                    "import it again once it is idle",
                ));
            }
            engine.take_in(number, piece.told, &session.id, &session.bookmark)
        })?;
        Ok(imported)
    }

    /// All that is masked in the thread's history: the secrets of its own environment, and of a caller's.
    pub(super) async fn secrets_of(
        &self,
        number: ThreadNumber,
        thread: &Thread,
        agent: &Agent,
        callers: Option<&Environment>,
    ) -> Result<Vec<String>> {
        let own = match callers {
            Some(_) => self.state().environment(number)?,
            None => Some(self.environment_of(number, thread).await?),
        };
        let mut found = vec![self.token.clone()];
        for environment in own.iter().chain(callers) {
            found.extend(secrets(&environment.for_agent(agent, &thread.dir)));
        }
        Ok(found)
    }

    /// Before an agent resumes a session, the transcript gets whatever its model has seen meanwhile.
    pub async fn catch_up_with_history(
        self: &Arc<Self>,
        number: ThreadNumber,
        agent: &Agent,
        environment: Option<&Environment>,
    ) -> Result<()> {
        if self.state().engine.look(number, |thread| thread.process.is_some())? {
            return Ok(());
        }
        self.session_of(number, agent)?.iter().try_for_each(|session| session.require_closed(&agent.name))?;
        while !self.import_piece(number, environment).await?.done {}
        Ok(())
    }
}
