//! One feed for the whole host. Each commit is encoded at most once, for any number of clients.

use std::sync::OnceLock;

use abide_core::view::Change;
use abide_engine::{Commit, ThreadChanges};
use abide_journal::{Cursor, ThreadNumber};
use serde::Serialize;

pub struct Published {
    pub cursor: Cursor,
    /// It is false for news that the journal does not hold. The cursor is then that of the last commit.
    pub is_stored: bool,
    /// If it is `None`, a client has to catch up from the journal.
    pub threads: Option<Vec<PublishedThread>>,
}

pub struct PublishedThread {
    pub number: ThreadNumber,
    id: String,
    pub changes: Vec<Change>,
    whole: OnceLock<String>,
    summary: OnceLock<String>,
}

/// The same JSON as an [`abide_api::ThreadUpdate`], without a copy of the changes.
#[derive(Serialize)]
struct BorrowedUpdate<'a> {
    id: &'a str,
    changes: &'a [Change],
}

impl From<Commit> for Published {
    fn from(Commit { cursor, is_stored, changes, .. }: Commit) -> Self {
        let threads = changes.map(|threads| threads.into_iter().map(PublishedThread::from).collect());
        Self { cursor, is_stored, threads }
    }
}

impl From<ThreadChanges> for PublishedThread {
    fn from(ThreadChanges { number, id, changes }: ThreadChanges) -> Self {
        Self { number, id, changes, whole: OnceLock::new(), summary: OnceLock::new() }
    }
}

impl PublishedThread {
    /// The change of the thread's summary, which always comes last, or else nothing.
    pub fn summary_changes(&self) -> &[Change] {
        match self.changes.last() {
            Some(summary @ Change::Thread { .. }) => std::slice::from_ref(summary),
            _ => &[],
        }
    }

    pub fn whole_json(&self) -> &str {
        self.whole.get_or_init(|| self.json_of(&self.changes))
    }

    pub fn summary_json(&self) -> &str {
        self.summary.get_or_init(|| self.json_of(self.summary_changes()))
    }

    pub fn json_of(&self, changes: &[Change]) -> String {
        serde_json::to_string(&BorrowedUpdate { id: &self.id, changes }).expect("views are plain data")
    }
}
