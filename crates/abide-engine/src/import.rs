//! Commits of what agents did outside abide. Each has its bookmark with it, so an import goes on where it ended.

use abide_core::model::{EnvironmentRecord, HistoryEntry, Time};
use abide_core::problem::{Code, Result};
use abide_core::{Input, NewThread, Thread};
use abide_journal::ThreadNumber;
use serde::Serialize;

use crate::Engine;

/// Whether the thread can take what is new in this session. While abide's own agent has it, nothing is new.
pub fn accepts_import(thread: &Thread, session: &str) -> bool {
    thread.session.as_deref() == Some(session)
        && thread.process.is_none()
        && thread.is_at_rest()
        && !thread.is_copying_history()
        && !thread.is_being_deleted
}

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

    /// Takes the next entries of a session's history. It does not flush.
    pub fn import(
        &mut self,
        number: ThreadNumber,
        entries: Vec<(Time, HistoryEntry)>,
        session: &str,
        bookmark: &impl Serialize,
    ) -> Result<()> {
        let last_activity = self.look(number, |thread| thread.updated_at)?;
        self.commit(last_activity, Some(number), |change| {
            if !accepts_import(change.thread(), session) {
                let message = "the thread was set to work during its import";
                return Err(Code::Conflict.problem(message, "import it again once it is idle"));
            }
            for (at, entry) in entries {
                change.handle(at, Input::Imported(entry))?;
            }
            Ok(change.batch.save_bookmark(session, bookmark)?)
        })
    }
}
