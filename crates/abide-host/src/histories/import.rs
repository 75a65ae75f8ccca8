//! Taking in what an agent did outside abide, a piece to a commit.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use abide_api::Imported;
use abide_core::model::{Draft, HistoryEntry, OwnTurns, Time};
use abide_core::problem::{Code, Result};
use abide_core::{NewThread, Thread};
use abide_journal::ThreadNumber;
use abide_machine::{
    Bookmark, DescribeConversation, HistoryPiece, InspectHistory, Machine, PieceImage, ReadHistory,
    RestoreHistory, Session,
};
use tokio::sync::OwnedMutexGuard;

use super::{Histories, histories_of};
use crate::agent::Agent;
use crate::attachments::Attachments;
use crate::blocking::blocking;
use crate::environment::Environment;

/// A client shows its progress between calls, and other work on the history gets its turn there.
const PIECES_PER_CALL: usize = 6;
const OTHER_MACHINE_PATIENCE: Duration = Duration::from_secs(2);

impl Histories {
    /// The thread of the conversation in `file`. If there is none it is made, with nothing in it yet.
    /// It comes with the conversation's id.
    pub async fn thread_for_file(
        &self,
        agent: Agent,
        file: &Path,
        environment: &Environment,
    ) -> Result<(ThreadNumber, String)> {
        let unknown = || {
            let message = format!("{} is no conversation of {}'s", file.display(), agent.name);
            Code::NotFound.problem(message, "`abide import` lists them")
        };
        let (histories, secrets) = histories_of(&agent, environment).ok_or_else(unknown)?;
        let described =
            self.machines.local.ask(DescribeConversation { histories, file: file.into(), secrets }).await?;
        let conversation = described.ok_or_else(unknown)?;

        // The account that the conversation ran under is not known. Where its history is, is.
        let home_variable = agent.history_kind().map(|kind| kind.format().home.variable);
        let mut record = environment.record(&self.machines.local, &agent, "/", None).await?;
        record.path = None;
        record.variables.retain(|name, _| Some(name.as_str()) == home_variable);

        let bookmark = Bookmark::default();
        self.store
            .change(move |engine, _| {
                let new = NewThread {
                    id: &uuid::Uuid::new_v4().to_string(),
                    agent: &agent.name,
                    dir: &conversation.dir,
                    draft: Draft { text: conversation.title, ..Draft::default() },
                    ..NewThread::default()
                };
                let number = engine.thread_for_session(
                    conversation.began_at,
                    &new,
                    record,
                    &conversation.id,
                    &bookmark,
                )?;
                Ok((number, conversation.id))
            })
            .await
    }

    /// Takes in the next piece of what the thread's agent did outside abide. `file` is the session's transcript,
    /// if the caller has just listed that.
    pub async fn import_piece(
        &self,
        number: ThreadNumber,
        file: Option<&Path>,
        callers: Option<&Environment>,
    ) -> Result<Imported> {
        let lock = self.locks.lock(number).await;
        let thread = self.store.thread(number).await?;
        let agent = self.config.load().await?.agent(&thread.agent)?;
        let nothing_new = Imported { thread: thread.id.clone(), done: true, ..Imported::default() };
        let Some(mut session) = self.session_of(number, &thread, &agent).await? else {
            return Ok(nothing_new);
        };
        if !thread.accepts_import(&session.id) {
            return Ok(nothing_new);
        }
        let machine = self.machines.of(&thread).await?;
        if let Some(file) = file {
            session.bookmark.set_transcript(file);
        } else {
            let state = machine.ask(InspectHistory(session.clone())).await?;
            // Finding the secrets may take a login shell, which a message should not wait for with nothing to mask.
            if state.is_unchanged {
                return Ok(nothing_new);
            }
            if let Some(file) = state.transcript {
                session.bookmark.set_transcript(&file);
            }
        }

        let secrets = self.secrets_of(number, &thread, &agent, callers).await?;
        let first = ReadHistory { session, secrets };
        Ok(self.store_pieces(&machine, number, first, Arc::new(lock)).await?.unwrap_or(nothing_new))
    }

    /// Stores a few pieces, and reads each while the one before it is being committed. Returns `None` if the
    /// thread has been set to work before it took any.
    async fn store_pieces(
        &self,
        machine: &Arc<dyn Machine>,
        number: ThreadNumber,
        first: ReadHistory,
        lock: Arc<OwnedMutexGuard<()>>,
    ) -> Result<Option<Imported>> {
        let ReadHistory { session, secrets } = first.clone();
        let mut piece = machine.ask(first).await?;
        let mut own_turns = session.own_turns;
        let mut stored: Option<Imported> = None;
        for count in 1.. {
            let goes_on = !piece.is_last && count < PIECES_PER_CALL;
            // The first piece has passed over the thread's own turns.
            let bookmark = piece.bookmark.clone();
            let rest = Session { bookmark, own_turns: OwnTurns::default(), ..session.clone() };
            let read_next = async {
                let request = ReadHistory { session: rest, secrets: secrets.clone() };
                if goes_on { Some(machine.ask(request).await) } else { None }
            };
            let mut imported = summary_of(&piece, &session.thread);
            let store = self.store_piece(number, &session, piece, own_turns, lock.clone());
            let (own_turns_after, next) = tokio::join!(store, read_next);

            let Some(own_turns_after) = own_turns_after? else { break };
            own_turns = own_turns_after;
            if let Some(earlier) = stored.take() {
                imported.count_in(earlier);
            }
            stored = Some(imported);
            match next {
                Some(next) => piece = next?,
                None => break,
            }
        }
        Ok(stored)
    }

    async fn store_piece(
        &self,
        number: ThreadNumber,
        session: &Session,
        piece: HistoryPiece,
        own_turns: OwnTurns,
        lock: Arc<OwnedMutexGuard<()>>,
    ) -> Result<Option<OwnTurns>> {
        let HistoryPiece { entries, images, is_last, bookmark, .. } = piece;
        let attachments = self.attachments.clone();
        let thread = session.thread.clone();
        let entries = blocking(move || with_images(entries, images, &attachments, &thread)).await?;
        let session_id = session.id.clone();
        let own_turns_after = self.store.change(move |engine, _| {
            // This step runs even if the caller has gone, and nobody may read the old bookmark meanwhile.
            let _lock = lock;
            let must_flush = is_last && !entries.is_empty();
            let own_turns_after = engine.import(number, entries, own_turns, &session_id, &bookmark)?;
            if must_flush {
                engine.flush()?;
            }
            if is_last {
                engine.retry_chores();
            } else {
                engine.begin_flush();
            }
            Ok(own_turns_after)
        });
        own_turns_after.await
    }

    /// The same as [`Histories::import_all`], for a call of the user's, which does not wait long for another machine.
    pub async fn import_for_call(
        &self,
        number: ThreadNumber,
        thread: &Thread,
        agent: &Agent,
        callers: Option<&Environment>,
    ) -> Result<()> {
        if thread.lost_contact().is_some() || self.machines.is_asleep(thread) {
            return Ok(());
        }
        let import = self.import_all(number, thread, agent, callers);
        if thread.is_local() {
            return import.await;
        }
        // A launch imports too.
        match tokio::time::timeout(OTHER_MACHINE_PATIENCE, import).await {
            Ok(Err(problem)) if problem.code == Code::Setup => Err(problem),
            _ => Ok(()),
        }
    }

    /// Before a model is given anything, the transcript gets whatever that model has seen meanwhile.
    pub async fn import_all(
        &self,
        number: ThreadNumber,
        thread: &Thread,
        agent: &Agent,
        callers: Option<&Environment>,
    ) -> Result<()> {
        let Some(session) = self.session_of(number, thread, agent).await? else { return Ok(()) };
        if !thread.accepts_import(&session.id) || session.histories.kind.format().new_reader.is_none() {
            return Ok(());
        }
        if thread.process.is_none()
            && self
                .machines
                .of(thread)
                .await?
                .ask(InspectHistory(session))
                .await
                .is_ok_and(|state| state.is_open)
        {
            // Another call may have started abide's own agent meanwhile.
            let has_own_agent = self.store.thread(number).await?.process.is_some();
            return if has_own_agent { Ok(()) } else { Err(RestoreHistory::still_open(&agent.name)) };
        }
        loop {
            match self.import_piece(number, None, callers).await {
                Ok(imported) if imported.done => return Ok(()),
                Ok(_) => {}
                // The agent may well read what abide cannot. The next copy fails too, and says so on the thread.
                Err(problem) => {
                    tracing::warn!("thread {}: cannot read its agent's history: {problem}", thread.id);
                    return Ok(());
                }
            }
        }
    }
}

fn summary_of(piece: &HistoryPiece, thread: &str) -> Imported {
    Imported {
        thread: thread.into(),
        done: piece.is_last,
        read_bytes: piece.bookmark.read_bytes(),
        total_bytes: piece.total_bytes,
        added: piece.entries.iter().filter(|(_, entry)| is_counted(entry)).count(),
        skipped: piece.skipped.clone(),
    }
}

/// Stores each image as an attachment of its message.
fn with_images(
    mut entries: Vec<(Time, HistoryEntry)>,
    images: Vec<PieceImage>,
    attachments: &Attachments,
    thread: &str,
) -> Result<Vec<(Time, HistoryEntry)>> {
    for PieceImage { entry, bytes } in images {
        if let Some((_, HistoryEntry::Turn(Some(message)) | HistoryEntry::Steer(message))) =
            entries.get_mut(entry)
        {
            let number = message.attachments.len() + 1;
            message.attachments.push(attachments.attach_image(thread, number, &bytes)?);
        }
    }
    Ok(entries)
}

/// Users are told how many prompts, messages and tool calls an import has added.
fn is_counted(entry: &HistoryEntry) -> bool {
    matches!(
        entry,
        HistoryEntry::Turn(_) | HistoryEntry::Steer(_) | HistoryEntry::Text(..) | HistoryEntry::Tool(..)
    )
}
