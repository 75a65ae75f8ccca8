//! `SEED=7 cargo test -p simulator --test histories -- --nocapture` replays one history and prints it.

use simulator::{Tally, play, run_seeds};

#[test]
fn every_history_keeps_the_promise() {
    let (tallies, mut tally) = (run_seeds(1, play), Tally::new());
    let histories = tallies.len() as u64;
    if histories == 1 {
        return;
    }
    tallies.into_iter().flatten().for_each(|(what, times)| *tally.entry(what).or_default() += times);
    println!("{histories} histories: {tally:#?}");
    for what in [
        "host is killed",
        "host is stopped",
        "keeper is killed",
        "keeper is told to exit",
        "agent goes deaf",
        "machine sleeps",
        "agent is signalled",
        "power is cut",
        "disk is full",
        "clock steps",
        "work is continued",
        "a result is delivered",
    ] {
        assert!(tally.get(what) >= Some(&(histories / 20)), "the histories are too quiet: {what}");
    }
    // Each kind of agent has a fifth of the histories.
    let resumed: Vec<_> = tally.iter().filter(|(what, _)| what.ends_with("subagent is resumed")).collect();
    assert!(
        resumed.len() == 4 && resumed.iter().all(|(_, times)| **times >= histories / 400),
        "too quiet: {resumed:?}"
    );
}

#[test]
fn a_seed_replays_the_same_history() {
    assert_eq!(play(1), play(1));
}
