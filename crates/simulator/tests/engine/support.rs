//! What these tests share.

use std::path::{Path, PathBuf};

use abide_core::model::{Draft, Time};
use abide_core::{NewThread, UserCall};
use abide_engine::Engine;
use abide_journal::{Journal, ThreadNumber};
use simulator::new_engine;
use tempfile::TempDir;

pub const NOW: Time = Time(1_800_000_000_000);

/// A directory with a journal in a real file.
pub struct Home {
    dir: TempDir,
}

impl Home {
    pub fn new() -> Self {
        Self { dir: tempfile::tempdir().unwrap() }
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn journal_path(&self) -> PathBuf {
        self.dir().join("journal.sqlite")
    }

    pub fn open(&self) -> Engine {
        new_engine(Journal::open(&self.journal_path()).unwrap())
    }

    /// What the next host would find if the one that has this home open were killed now.
    pub fn copy(&self) -> Self {
        let copy = Self::new();
        for entry in self.dir().read_dir().unwrap() {
            let entry = entry.unwrap();
            std::fs::copy(entry.path(), copy.dir().join(entry.file_name())).unwrap();
        }
        copy
    }
}

pub fn engine_in_memory() -> Engine {
    new_engine(Journal::in_memory(None).unwrap())
}

pub fn draft(text: &str) -> Draft {
    Draft { text: text.into(), ..Draft::default() }
}

pub fn new_thread(id: &str) -> NewThread<'_> {
    NewThread { id, agent: "demo", dir: "/project", draft: draft("go"), ..NewThread::default() }
}

pub fn call(engine: &mut Engine, number: ThreadNumber, call: UserCall) {
    engine.call(NOW, number, vec![call], None).unwrap();
}

pub fn finish_chores(engine: &mut Engine) {
    for _ in 0..10_000 {
        if !engine.has_chores() {
            return;
        }
        engine.do_chore(|| false).unwrap();
    }
    panic!("the chores never end");
}

pub fn assert_check_passes(engine: &Engine) {
    assert_eq!(engine.journal.check().unwrap().problems, [""; 0]);
}

/// The thread of each hit.
pub fn search(engine: &Engine, query: &str) -> Vec<ThreadNumber> {
    let hits = engine.journal.reader().search(query, 10).unwrap();
    hits.iter().map(|hit| hit.thread).collect()
}
