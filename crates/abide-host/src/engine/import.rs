//! Commits of what agents did outside abide.

use abide_core::model::{EnvironmentRecord, HistoryEntry, Time};
use abide_core::{Input, NewThread, Thread};
use abide_journal::ThreadNumber;
use serde::Serialize;

use super::Engine;
use abide_core::problem::Result;

impl Engine {
    /// Makes a thread, as of `at`, for a session whose history is yet to be taken in.
    pub fn adopt(
        &mut self,
        at: Time,
        new: &NewThread,
        footprint: EnvironmentRecord,
        session: &str,
        bookmark: &impl Serialize,
    ) -> Result<ThreadNumber> {
        self.transact(at, None, |work| {
            work.begin_thread(Thread::create(at, new))?;
            work.handle(at, Input::Launching(footprint))?;
            work.handle(at, Input::SessionImported(session.into()))?;
            work.batch.save_bookmark(session, bookmark)?;
            Ok(work.number)
        })
    }

    /// Returns how many prompts and items that has added.
    pub fn take_in(
        &mut self,
        number: ThreadNumber,
        told: Vec<(Time, HistoryEntry)>,
        session: &str,
        bookmark: &impl Serialize,
    ) -> Result<usize> {
        let added = told
            .iter()
            .filter(|(_, told)| {
                matches!(
                    told,
                    HistoryEntry::Turn(_)
                        | HistoryEntry::Steer(_)
                        | HistoryEntry::Text(..)
                        | HistoryEntry::Tool(..)
                )
            })
            .count();
        let now = self.look(number, |thread| thread.updated_at)?;
        self.transact(now, Some(number), |work| {
            told.into_iter().try_for_each(|(at, told)| work.handle(at, Input::Imported(told)))?;
            Ok(work.batch.save_bookmark(session, bookmark)?)
        })?;
        self.flush().map(|()| added)
    }
}
