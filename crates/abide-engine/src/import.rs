//! Commits of what agents did outside abide. Each has its bookmark with it, so an import goes on where it ended.

use abide_core::model::{EnvironmentRecord, HistoryEntry, OwnTurns, Time};
use abide_core::problem::Result;
use abide_core::{Input, NewThread, Thread};
use abide_journal::{ThreadNumber, Workload};
use serde::Serialize;

use crate::Engine;

impl Engine {
    /// The thread that has this session. If there is none, it is made as of `at`, with nothing in it yet.
    pub fn thread_for_session(
        &mut self,
        at: Time,
        new: &NewThread,
        environment: EnvironmentRecord,
        session: &str,
        bookmark: &impl Serialize,
    ) -> Result<ThreadNumber> {
        if let Some(number) = self.journal.reader().thread_of_session(session)? {
            return Ok(number);
        }
        self.commit(at, None, |change| {
            let (thread, outcome) = Thread::create(at, new);
            change.add_thread(thread, outcome)?;
            change.handle(at, Input::Launching(environment))?;
            change.handle(at, Input::SessionImported(session.into()))?;
            change.batch.save_bookmark(session, bookmark)?;
            Ok(change.number)
        })
    }

    /// Takes the next entries of a session's history, which were told from the thread's `own_turns`. It does
    /// not flush. Returns what those are afterwards, or takes nothing if the thread has been set to work since.
    pub fn import(
        &mut self,
        number: ThreadNumber,
        entries: Vec<(Time, HistoryEntry)>,
        own_turns: OwnTurns,
        session: &str,
        bookmark: &impl Serialize,
    ) -> Result<Option<OwnTurns>> {
        let last_activity = self.look(number, |thread| thread.changed_at)?;
        self.journal.prepare_for(Workload::Bulk)?;
        let own_turns_after = self.commit(last_activity, Some(number), |change| {
            if !change.thread().accepts_import(session) || change.thread().own_turns() != own_turns {
                return Ok(None);
            }
            change.is_import = true;
            for (at, entry) in entries {
                change.handle(at, Input::Imported(entry))?;
            }
            change.batch.save_bookmark(session, bookmark)?;
            Ok(Some(change.thread().own_turns()))
        });
        self.journal.prepare_for(Workload::Usual)?;
        own_turns_after
    }

    /// Has the disk start on what has been imported so far, so that the flush at the end has little to wait for.
    pub fn begin_flush(&self) {
        self.journal.begin_flush();
    }
}
