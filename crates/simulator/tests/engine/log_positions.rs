//! How far a keeper's log has been read is stored with a delta, if nothing else of the link has changed.
//! A position that went back would have lines read twice, and one that was too far would have them skipped.

use abide_core::model::{Id, TextChange, Time};
use abide_journal::{AgentLink, Journal, ThreadNumber};

const ITEM: Id = Id(7);

fn link_at(position: u64) -> AgentLink {
    AgentLink { position, last_sign: Some(Time(position.cast_signed())), written: 1, adapter: "{}".into() }
}

/// The log has been read to 100 with the link, and to 200 and 300 with a delta each.
fn journal_with_deltas() -> (Journal, ThreadNumber) {
    let mut journal = Journal::in_memory(None).unwrap();
    let mut batch = journal.batch().unwrap();
    let thread = batch.add_thread("thread").unwrap();
    batch.save_link(thread, &link_at(100)).unwrap();
    batch.commit().unwrap();
    for position in [200, 300] {
        let mut batch = journal.batch().unwrap();
        batch.write(thread, TextChange::Append { id: ITEM, text: "word ".into() }).unwrap();
        batch.save_position(thread, &link_at(position)).unwrap();
        batch.commit().unwrap();
    }
    (journal, thread)
}

#[test]
fn the_link_has_the_position_of_the_newest_delta() {
    let (journal, thread) = journal_with_deltas();
    assert_eq!(journal.reader().link(thread).unwrap(), Some(link_at(300)));
}

#[test]
fn a_position_that_comes_with_no_delta_is_stored_too() {
    let (mut journal, thread) = journal_with_deltas();
    let mut batch = journal.batch().unwrap();
    batch.save_position(thread, &link_at(400)).unwrap();
    batch.commit().unwrap();
    assert_eq!(journal.reader().link(thread).unwrap(), Some(link_at(400)));
}

#[test]
fn the_position_stays_when_a_text_is_ended_without_a_line_from_the_agent() {
    let (mut journal, thread) = journal_with_deltas();
    let mut batch = journal.batch().unwrap();
    batch.write(thread, TextChange::Seal { id: ITEM, whole: None }).unwrap();
    batch.commit().unwrap();
    assert_eq!(journal.reader().link(thread).unwrap(), Some(link_at(300)));
}

#[test]
fn the_next_agent_does_not_get_the_position_of_the_last() {
    let (mut journal, thread) = journal_with_deltas();
    let mut batch = journal.batch().unwrap();
    batch.drop_link(thread).unwrap();
    batch.save_link(thread, &link_at(0)).unwrap();
    batch.commit().unwrap();
    assert_eq!(journal.reader().link(thread).unwrap(), Some(link_at(0)));
}
