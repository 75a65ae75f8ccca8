//! Views that another version of abide has stored are never read, and are rebuilt from the events.

use abide_core::UserCall;
use abide_core::view::Page;
use abide_engine::Engine;
use abide_journal::ThreadNumber;
use simulator::{Scribe, whole_page};

use crate::support::{Home, NOW, assert_check_passes, call, finish_chores, search};

/// A home whose threads have views of another version.
struct OldHome {
    home: Home,
    threads: Vec<ThreadNumber>,
    /// What each thread showed while its views were current.
    pages: Vec<Page>,
}

impl OldHome {
    /// The second thread takes several steps to rebuild.
    fn new() -> Self {
        let home = Home::new();
        let mut engine = home.open();
        let threads = vec![
            Scribe::begin(&mut engine, 0, "first").say("aardvark").end_turn().number,
            Scribe::begin(&mut engine, 1, "second").sprawl(3, 2, 1500).number,
            Scribe::begin(&mut engine, 2, "third").run("ls", "zebra").end_turn().number,
        ];
        let pages = pages_of(&engine, &threads);
        drop(engine);

        // The rows are made unreadable too, so that any use of one fails.
        let spoil = "
            UPDATE versions SET version = 0 WHERE name = 'views';
            UPDATE threads SET views_version = 0, state = '[]';
            UPDATE responses SET body = '[]';
            UPDATE items SET body = '[]';
            UPDATE subagents SET body = '[]';
            INSERT INTO items SELECT number, 999999, 3, 0, '[]' FROM threads;
        ";
        rusqlite::Connection::open(home.journal_path()).unwrap().execute_batch(spoil).unwrap();
        Self { home, threads, pages }
    }

    fn which_are_rebuilt(&self, engine: &Engine) -> Vec<bool> {
        let reader = engine.journal.reader();
        self.threads.iter().map(|&number| reader.stored_thread(number).unwrap().is_some()).collect()
    }

    fn assert_reads_as_before(&self, engine: &Engine) {
        assert!(pages_of(engine, &self.threads) == self.pages, "the pages differ");
        assert_check_passes(engine);
    }
}

fn pages_of(engine: &Engine, threads: &[ThreadNumber]) -> Vec<Page> {
    threads.iter().map(|&number| whole_page(engine, NOW, number, true)).collect()
}

#[test]
fn threads_read_whole_before_during_and_after_the_chores_that_rebuild_them() {
    let old = OldHome::new();
    let mut engine = old.home.open();
    assert_eq!(old.which_are_rebuilt(&engine), [false; 3]);
    assert_eq!(search(&engine, "aardvark"), [old.threads[0]]);

    while engine.has_chores() {
        old.assert_reads_as_before(&engine);
        engine.do_chore(|| false).unwrap();
    }
    assert_eq!(old.which_are_rebuilt(&engine), [true; 3]);
    old.assert_reads_as_before(&engine);
}

#[test]
fn a_thread_that_is_changed_first_is_rebuilt_then() {
    let old = OldHome::new();
    let mut engine = old.home.open();
    call(&mut engine, old.threads[0], UserCall::Rename("Renamed".into()));

    assert_eq!(old.which_are_rebuilt(&engine), [true, false, false]);
    let page = whole_page(&engine, NOW, old.threads[0], true);
    assert_eq!(page.thread.title, "Renamed");
    assert_eq!(page.responses, old.pages[0].responses);
    assert_check_passes(&engine);
}

#[test]
fn a_change_in_the_middle_of_a_threads_rebuild_is_kept() {
    let old = OldHome::new();
    let mut engine = old.home.open();
    while old.which_are_rebuilt(&engine) == [false; 3] {
        engine.do_chore(|| false).unwrap();
    }
    for _ in 0..3 {
        engine.do_chore(|| false).unwrap();
    }
    assert_eq!(old.which_are_rebuilt(&engine), [false, false, true]);

    call(&mut engine, old.threads[1], UserCall::Rename("Renamed".into()));
    finish_chores(&mut engine);
    assert_eq!(old.which_are_rebuilt(&engine), [true; 3]);
    assert_eq!(whole_page(&engine, NOW, old.threads[1], true).thread.title, "Renamed");
    assert_check_passes(&engine);
}

#[test]
fn a_rebuild_that_the_disk_refused_is_taken_up_again() {
    let old = OldHome::new();
    let mut engine = old.home.open();
    let other_connection = rusqlite::Connection::open(old.home.journal_path()).unwrap();
    let refuse = "CREATE TRIGGER refuse BEFORE INSERT ON items BEGIN SELECT raise(ABORT, 'no room'); END";
    other_connection.execute_batch(refuse).unwrap();
    while engine.has_chores() {
        // Each thread fails in turn, and is passed over.
        let _ = engine.do_chore(|| false);
    }
    assert_eq!(old.which_are_rebuilt(&engine), [false; 3]);

    other_connection.execute_batch("DROP TRIGGER refuse").unwrap();
    engine.retry_chores();
    finish_chores(&mut engine);
    assert_eq!(old.which_are_rebuilt(&engine), [true; 3]);
}
