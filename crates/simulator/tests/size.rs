use abide_core::model::{SubagentState, Time};
use abide_core::view::{Content, Place};
use abide_host::engine::Engine;
use abide_journal::Journal;
use simulator::Scribe;

#[test]
fn recovering_a_huge_thread_loses_no_entry_and_its_live_state_stays_small() {
    let mut engine = Engine::new(Journal::in_memory(None).unwrap(), "/".into());
    let number = Scribe::begin(&mut engine, 0, "go").sprawl(200, 100, 100_000).number;
    let mut engine = Engine::new(Journal::in_memory(Some(&engine.journal)).unwrap(), "/".into());
    assert!(engine.look(number, |thread| serde_json::to_string(thread).unwrap().len()).unwrap() < 3000);
    engine.died(Time(abide_sys::now_ms()), number, Default::default(), true).unwrap();

    let page = engine
        .view(Time(0), number, false, |viewer, thread| viewer.page(thread, Place::END, usize::MAX, false))
        .unwrap();
    let items: Vec<_> = page.responses.iter().flat_map(|response| &response.items).collect();
    let rosters = items
        .iter()
        .filter_map(|item| if let Content::Roster(roster) = &item.content { Some(roster) } else { None });
    let states: Vec<_> = rosters.flat_map(|roster| &roster.subagents).map(|entry| entry.state).collect();
    assert_eq!(states, [vec![SubagentState::Completed; 199], vec![SubagentState::Unverifiable]].concat());
    assert_eq!((items.len(), page.thread.roster.as_ref().unwrap().subagents.len()), (100_000, 100));
}

#[test]
fn a_host_that_has_adopted_an_agent_does_not_flush_for_each_delta() {
    let mut engine = Engine::new(Journal::in_memory(None).unwrap(), "/".into());
    let number = Scribe::begin(&mut engine, 0, "go").say("word").commit().number;
    let orders = engine.orders(number, 0).unwrap();
    assert_eq!((orders.lines, orders.sent, engine.journal.is_flushed()), (Vec::new(), 1, false));
}
