//! `SEED=7 cargo test -p simulator --test histories -- --nocapture` replays one history and prints it.
//! `HISTORIES` says how many to play otherwise.

use simulator::{Tally, play};

fn number(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

/// Plays on a thread that is named for the seed, so that a failure says which it was.
fn play_named(seed: u64) -> Result<Tally, u64> {
    std::thread::Builder::new()
        .name(format!("SEED={seed}"))
        .spawn(move || play(seed))
        .unwrap()
        .join()
        .map_err(|_| seed)
}

#[test]
fn every_history_keeps_the_promise() {
    if let Some(seed) = number("SEED") {
        return drop(play(seed));
    }
    let (histories, cores) =
        (number("HISTORIES").unwrap_or(500), std::thread::available_parallelism().unwrap().get());
    let share = |core: usize| {
        (core as u64..histories).step_by(cores).map(|seed| play_named(seed)).collect::<Vec<_>>()
    };
    let results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|core| scope.spawn(move || share(core))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });

    let failed: Vec<_> = results.iter().filter_map(|result| result.as_ref().err()).collect();
    assert!(failed.is_empty(), "replay any of these {} with SEED=…: {failed:?}", failed.len());
    let mut tally = Tally::new();
    results
        .into_iter()
        .flatten()
        .flatten()
        .for_each(|(what, times)| *tally.entry(what).or_default() += times);
    println!("{histories} histories: {tally:#?}");
    for what in [
        "host is killed",
        "keeper is killed",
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
