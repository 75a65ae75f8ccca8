//! What must stay cheap, however large a thread grows.

use abide_core::Death;
use abide_core::model::{SubagentState, Time};
use abide_core::view::Content;
use abide_engine::Start;
use abide_journal::Journal;
use simulator::{Scribe, new_engine, whole_page};

#[test]
fn recovering_a_huge_thread_loses_no_entry_and_its_live_state_stays_small() {
    let mut old_engine = new_engine(Journal::in_memory(None).unwrap());
    let number = Scribe::begin(&mut old_engine, 0, "go").sprawl(200, 100, 100_000).number;

    let mut engine = new_engine(Journal::in_memory(Some(&old_engine.journal)).unwrap());
    let live_state = engine.look(number, |thread| serde_json::to_string(thread).unwrap()).unwrap();
    assert!(live_state.len() < 3000);
    let now = Time(abide_sys::now_ms());
    assert_eq!(engine.take_over(now, Start::Look).unwrap(), []);
    engine.died(now, number, Death::default(), true).unwrap();

    let page = whole_page(&engine, now, number, false);
    let items: Vec<_> = page.responses.iter().flat_map(|response| &response.items).collect();
    let mut states = Vec::new();
    for item in &items {
        if let Content::Roster(roster) = &item.content {
            states.extend(roster.subagents.iter().map(|entry| entry.state));
        }
    }
    assert_eq!(states, [vec![SubagentState::Completed; 199], vec![SubagentState::Unverifiable]].concat());
    assert_eq!(items.len(), 100_000);
    assert_eq!(page.thread.roster.as_ref().unwrap().subagents.len(), 100);
}

#[test]
fn a_host_that_has_adopted_an_agent_does_not_flush_for_each_delta() {
    let mut engine = new_engine(Journal::in_memory(None).unwrap());
    let number = Scribe::begin(&mut engine, 0, "go").say("word").commit().number;
    let orders = engine.orders(number, 0).unwrap();
    assert_eq!(orders.lines, []);
    assert_eq!(orders.last_line, 1);
    assert!(!engine.journal.is_flushed());
}
