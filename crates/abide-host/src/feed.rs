//! One feed for the whole host. A client that is up to date gets each commit as it is made. One that
//! reconnects, or was too slow, is brought up to date from the journal, and slows nobody.

use abide_core::model::Time;
use abide_core::view::{Change, Viewer};
use abide_journal::{Changed, Cursor, ThreadNumber};

use crate::engine::{Commit, Engine};
use abide_api::{ThreadUpdate, Update};
use abide_core::problem::Result;

/// Past this many changed items in a thread, or changed threads, a fresh load is the shorter way.
const CATCH_UP_LIMIT: usize = 2000;

/// What a client follows.
#[derive(Clone, Copy)]
pub enum Scope {
    All,
    Thread(ThreadNumber),
    /// Of every thread, only what a list shows.
    Summaries,
}

/// A commit, encoded once for any number of clients.
pub struct Published {
    pub cursor: Cursor,
    threads: Vec<Encoded>,
}

struct Encoded {
    number: ThreadNumber,
    whole: String,
    summary: Option<String>,
}

pub fn json(data: &impl serde::Serialize) -> String {
    serde_json::to_string(data).expect("views are plain data")
}

impl Published {
    /// The [`Update`] for a client, as JSON. `None` if there is nothing in it.
    pub fn update(&self, scope: Scope) -> Option<String> {
        let threads: Vec<_> = self
            .threads
            .iter()
            .filter_map(|thread| match scope {
                Scope::All => Some(thread.whole.as_str()),
                Scope::Thread(only) => (only == thread.number).then_some(thread.whole.as_str()),
                Scope::Summaries => thread.summary.as_deref(),
            })
            .collect();
        (!threads.is_empty())
            .then(|| format!(r#"{{"cursor":"{}","threads":[{}]}}"#, self.cursor, threads.join(",")))
    }
}

impl Engine {
    pub fn publish(&self, now: Time, Commit { cursor, threads, .. }: Commit) -> Result<Published> {
        let encode = |(number, changed)| {
            let mut update = self.thread_update(now, number, changed)?;
            let whole = json(&update);
            update.changes.retain(|change| matches!(change, Change::Thread { .. }));
            Ok(Encoded { number, whole, summary: (!update.changes.is_empty()).then(|| json(&update)) })
        };
        Ok(Published { cursor, threads: threads.into_iter().map(encode).collect::<Result<_>>()? })
    }

    /// Lends `use_viewer` a thread's state and the means to view it.
    pub fn view<T>(
        &self,
        now: Time,
        number: ThreadNumber,
        whole: bool,
        use_viewer: impl FnOnce(Viewer, &abide_core::Thread) -> T,
    ) -> Result<T> {
        self.look(number, |thread| {
            let troubled = self.unstored_troubles.get(&number).map(|why| thread.clone().with_activity(why));
            let (thread, asked_below) =
                (troubled.as_ref().unwrap_or(thread), &self.asked_below(now, thread)?);
            Ok(self.journal.reader().past(number, |past| {
                use_viewer(Viewer { thread: &thread.id, past, now, whole, asked_below }, thread)
            })?)
        })?
    }

    /// `changed` must be of the journal as it now stands.
    fn thread_update(&self, now: Time, number: ThreadNumber, changed: Changed) -> Result<ThreadUpdate> {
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

    /// All that has changed since `cursor`. `None` if the client has to load afresh.
    pub fn catch_up(&self, now: Time, cursor: &Cursor, scope: Scope) -> Result<Option<Update>> {
        let reader = self.journal.reader();
        let numbers = if let Scope::Thread(only) = scope {
            vec![only]
        } else {
            reader.threads_changed(cursor.version)?
        };
        if !reader.continues(cursor)? || numbers.len() > CATCH_UP_LIMIT {
            return Ok(None);
        }
        let mut threads = Vec::new();
        for number in numbers {
            let changed = match scope {
                Scope::Summaries => Some(Changed { thread: true, ..Changed::default() }),
                _ => reader.changed(number, cursor.version, CATCH_UP_LIMIT)?,
            };
            let Some(changed) = changed else { return Ok(None) };
            threads.push(self.thread_update(now, number, changed)?);
        }
        threads.retain(|thread| !thread.changes.is_empty());
        Ok(Some(Update { cursor: self.journal.cursor().to_string(), threads }))
    }
}
