//! Commits of what agents did outside abide.

use abide_core::model::{Footprint, Time, Told};
use abide_core::{Input, NewThread, Thread};
use abide_journal::Number;
use serde::Serialize;

use super::Engine;
use crate::problem::Result;

impl Engine {
    /// Makes a thread, as of `at`, for a session whose history is yet to be taken in.
    pub fn adopt(
        &mut self,
        at: Time,
        new: &NewThread,
        footprint: Footprint,
        session: &str,
        bookmark: &impl Serialize,
    ) -> Result<Number> {
        self.transact(at, None, |work| {
            work.begin_thread(Thread::create(at, new))?;
            work.handle(at, Input::Launching(footprint))?;
            work.handle(at, Input::Adopt(session.into()))?;
            work.batch.save_bookmark(session, bookmark)?;
            Ok(work.number)
        })
    }

    /// Returns how many prompts and items that has added.
    pub fn take_in(
        &mut self,
        number: Number,
        told: Vec<(Time, Told)>,
        session: &str,
        bookmark: &impl Serialize,
    ) -> Result<usize> {
        let added = told
            .iter()
            .filter(|(_, told)| {
                matches!(told, Told::Turn(_) | Told::Steer(_) | Told::Text(..) | Told::Tool(..))
            })
            .count();
        let now = self.look(number, |thread| thread.updated_at)?;
        self.transact(now, Some(number), |work| {
            told.into_iter().try_for_each(|(at, told)| work.handle(at, Input::Told(told)))?;
            Ok(work.batch.save_bookmark(session, bookmark)?)
        })?;
        self.flush().map(|()| added)
    }
}
