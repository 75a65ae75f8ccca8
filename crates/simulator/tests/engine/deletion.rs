//! A deleted thread leaves no byte behind, wherever its erasing is cut off.

use std::fs;

use abide_core::UserCall;
use abide_core::model::JobKind;
use abide_engine::Engine;
use abide_journal::{Erasing, ThreadNumber};
use simulator::Scribe;

use crate::support::{Home, NOW, assert_check_passes, call, finish_chores, search};

/// The search index leaves out the start that a word shares with the one before it, so this is not at a start.
const SECRET: &str = "xylophonequartz";

fn secret_text(words: usize) -> String {
    (0..words).map(|number| format!("s{number}{SECRET} ")).collect()
}

fn files_with_secret(home: &Home) -> Vec<String> {
    let mut names = Vec::new();
    for entry in home.dir().read_dir().unwrap() {
        let entry = entry.unwrap();
        let content = fs::read(entry.path()).unwrap();
        if memchr::memmem::find(&content, SECRET.as_bytes()).is_some() {
            names.push(entry.file_name().into_string().unwrap());
        }
    }
    names
}

/// The secret is in a title, prompts, answers, commands, outputs, and a text that is stored in parts.
fn write_secret_thread(engine: &mut Engine) -> ThreadNumber {
    let mut scribe = Scribe::begin(engine, 1, &secret_text(1));
    for _ in 0..20 {
        scribe.say(&secret_text(30)).run(&secret_text(2), &secret_text(50)).end_turn();
        scribe.prompt(&secret_text(20));
    }
    scribe.say(&secret_text(15_000)).end_turn().die();
    scribe.number
}

fn delete(engine: &mut Engine, number: ThreadNumber) {
    call(engine, number, UserCall::Delete);
    assert_eq!(engine.plan(NOW, number).unwrap().jobs[0].kind, JobKind::Delete);
    engine.finish_deletion(number).unwrap();
    assert!(engine.journal.is_flushed(), "no power cut brings the thread back");
}

#[test]
fn a_deletion_that_is_cut_off_after_any_step_ends_with_no_byte_left() {
    let home = Home::new();
    let mut engine = home.open();
    let older = Scribe::begin(&mut engine, 0, "aardvark").say("kept").end_turn().number;
    let deleted = write_secret_thread(&mut engine);
    let newer = Scribe::begin(&mut engine, 2, "zebra").say("kept").end_turn().number;
    finish_chores(&mut engine);
    delete(&mut engine, deleted);
    assert_ne!(files_with_secret(&home), [""; 0]);

    for steps in 0.. {
        let crashed = home.copy();
        let mut next_engine = crashed.open();
        assert!(!next_engine.journal.reader().has_thread(deleted).unwrap());
        assert_eq!(search(&next_engine, &secret_text(1)), []);
        assert_check_passes(&next_engine);

        finish_chores(&mut next_engine);
        assert_eq!(next_engine.erasing(), Erasing::Done);
        // The journal is still open, as closing it would empty its log.
        assert_eq!(files_with_secret(&crashed), [""; 0], "cut off after {steps} steps");
        assert_eq!(search(&next_engine, "kept"), [newer, older]);
        assert_check_passes(&next_engine);

        if !engine.has_chores() {
            break;
        }
        engine.do_chore(|| false).unwrap();
    }
    assert_eq!(files_with_secret(&home), [""; 0]);
}

/// The index rewrites by itself only those of its segments of which much has been deleted.
#[test]
fn a_few_deleted_words_among_many_that_are_kept_leave_the_index() {
    let home = Home::new();
    let mut engine = home.open();
    let mut scribe = Scribe::begin(&mut engine, 0, &secret_text(1));
    scribe.end_turn().die();
    let deleted = scribe.number;
    let mut scribe = Scribe::begin(&mut engine, 1, "go");
    for _ in 0..200 {
        scribe.say("kept").commit();
    }

    delete(&mut engine, deleted);
    finish_chores(&mut engine);
    assert_eq!(files_with_secret(&home), [""; 0]);
}
