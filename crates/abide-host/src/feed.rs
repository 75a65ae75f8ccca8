//! One feed for the whole host. A client that is up to date gets each commit as it is made. One that
//! reconnects, or was too slow, is brought up to date from the journal, and slows nobody.

use abide_core::model::Time;
use abide_core::view::{Change, Viewer};
use abide_journal::{Changed, Cursor, Number};

use crate::api::wire::{ThreadUpdate, Update};
use crate::engine::Engine;
use crate::problem::Result;

/// Past this many changed items in a thread, or changed threads, a fresh load is the shorter way.
const CATCH_UP_LIMIT: usize = 2000;

impl Engine {
    /// Lends `use_viewer` a thread's state and the means to view it.
    pub fn view<T>(
        &self,
        now: Time,
        number: Number,
        whole: bool,
        use_viewer: impl FnOnce(Viewer, &abide_core::Thread) -> T,
    ) -> Result<T> {
        Ok(self.look(number, |thread| {
            let troubled = self.unstored_troubles.get(&number).map(|why| thread.clone().with_activity(why));
            let thread = troubled.as_ref().unwrap_or(thread);
            self.journal
                .reader()
                .past(number, |past| use_viewer(Viewer { thread: &thread.id, past, now, whole }, thread))
        })??)
    }

    /// `changed` must be of the journal as it now stands.
    pub fn thread_update(&self, now: Time, number: Number, changed: Changed) -> Result<ThreadUpdate> {
        self.view(now, number, false, |viewer, thread| {
            let Changed { responses, items, deltas, .. } = changed;
            let responses = responses
                .iter()
                .map(|response| Change::Response { response: viewer.response(response).into() });
            let mut changes: Vec<_> = responses.collect();
            changes.extend(
                items
                    .iter()
                    .map(|item| Change::Item { response: item.response, item: viewer.item(item).into() }),
            );
            // An item that is sent whole has its deltas in it.
            for (id, text) in deltas.into_iter().filter(|(id, _)| items.iter().all(|item| item.id != *id)) {
                changes.extend(viewer.past.item(id).map(|item| Change::Text {
                    response: item.response,
                    item: id,
                    text,
                }));
            }
            changes.extend(changed.thread.then(|| Change::Thread { summary: viewer.summary(thread).into() }));
            ThreadUpdate { id: thread.id.clone(), changes }
        })
    }

    /// All that has changed since `cursor`, in one thread or in all. `None` if the client has to load afresh.
    pub fn catch_up(&self, now: Time, cursor: &Cursor, only: Option<Number>) -> Result<Option<Update>> {
        let reader = self.journal.reader();
        let numbers = only.map_or_else(|| reader.threads_changed(cursor.version), |only| Ok(vec![only]))?;
        if !reader.continues(cursor)? || numbers.len() > CATCH_UP_LIMIT {
            return Ok(None);
        }
        let mut threads = Vec::new();
        for number in numbers {
            let Some(changed) = reader.changed(number, cursor.version, CATCH_UP_LIMIT)? else {
                return Ok(None);
            };
            threads.push(self.thread_update(now, number, changed)?);
        }
        threads.retain(|thread| !thread.changes.is_empty());
        Ok(Some(Update { cursor: self.journal.cursor().to_string(), threads }))
    }
}
