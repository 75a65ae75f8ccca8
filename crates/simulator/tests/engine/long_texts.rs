//! A text that is too long to be indexed in its own commit is indexed later, in parts.

use abide_engine::Engine;
use abide_journal::ThreadNumber;
use simulator::{Scribe, new_engine};

use crate::support::{engine_in_memory, finish_chores, search};

/// A text is stored, and indexed, in parts of about this size.
const PART_BYTES: usize = 256 << 10;
/// Each word has seven bytes and a space.
const WORDS_PER_PART: usize = PART_BYTES / 8;
const WORDS: usize = 3 * WORDS_PER_PART + 100;

fn words(range: std::ops::Range<usize>) -> String {
    range.map(|number| format!("w{number:06} ")).collect()
}

/// The chores are done first, so that only the text can make any due.
fn write_long_text(engine: &mut Engine) -> ThreadNumber {
    finish_chores(engine);
    Scribe::begin(engine, 0, "go").say(&words(0..WORDS)).end_turn().number
}

fn assert_all_of_it_is_found(engine: &Engine, number: ThreadNumber) {
    assert!(!engine.journal.reader().is_indexing().unwrap());
    for boundary in [WORDS_PER_PART, 2 * WORDS_PER_PART, 3 * WORDS_PER_PART] {
        let phrase = format!("\"{}\"", words(boundary - 8..boundary + 8));
        assert_eq!(search(engine, &phrase), [number], "{phrase}");
    }
    let first_and_last = words(0..1) + &words(WORDS - 1..WORDS);
    assert_eq!(search(engine, &first_and_last), [number]);
    assert_eq!(search(engine, &format!("\"{first_and_last}\"")), []);
    assert_eq!(search(engine, &(words(0..1) + "absent")), []);
}

#[test]
fn a_long_text_is_found_once_the_chores_are_done() {
    let mut engine = engine_in_memory();
    let number = write_long_text(&mut engine);
    assert!(engine.journal.reader().is_indexing().unwrap());
    assert_eq!(search(&engine, &words(0..1)), []);

    finish_chores(&mut engine);
    assert_all_of_it_is_found(&engine, number);
}

#[test]
fn the_next_host_goes_on_with_a_text_that_is_half_indexed() {
    let mut engine = engine_in_memory();
    let number = write_long_text(&mut engine);
    engine.do_chore(|| false).unwrap();
    assert_eq!(search(&engine, &words(0..1)), [number]);
    assert_eq!(search(&engine, &words(WORDS - 1..WORDS)), []);

    let mut engine = new_engine(engine.journal.reopen().unwrap());
    finish_chores(&mut engine);
    assert_all_of_it_is_found(&engine, number);
}
