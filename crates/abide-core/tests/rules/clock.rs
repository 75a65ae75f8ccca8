//! A roster's clock, against a count of every millisecond.

use abide_core::model::{Id, Run, Subagent, SubagentState, Time, clock_ms};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const NOW: i64 = 60;

fn run() -> impl Strategy<Value = Run> {
    let outages = prop::collection::vec(0..=NOW, 0..5).prop_map(|mut times| {
        times.sort();
        times.chunks_exact(2).map(|pair| (Time(pair[0]), Time(pair[1]))).collect()
    });
    // A stop may come before its start, as when the clock steps back.
    (0..=NOW, prop::option::weighted(0.95, 0..=NOW), outages).prop_map(|(start, stop, outages)| Run {
        result: None,
        delivered: false,
        key: String::new(),
        started_at: Time(start),
        stopped_at: stop.map(Time),
        outages,
    })
}

fn subagent() -> impl Strategy<Value = Subagent> {
    use SubagentState::*;
    let runs = prop::collection::vec(run(), 1..3);
    let states = prop::sample::select(vec![Working, Waiting, Completed, Failed, Stopped]);
    (runs, states).prop_map(|(runs, state)| Subagent {
        child: None,
        barred: false,
        id: String::new(),
        name: String::new(),
        first: Id(1),
        roster: None,
        response: Id(1),
        parent: None,
        call: None,
        state,
        stopped_by: None,
        background: true,
        resumer: Default::default(),
        runs,
    })
}

fn works_at(entry: &Subagent, moment: Time) -> bool {
    let run = entry.latest();
    let end = if entry.is_at_work() { Time(NOW) } else { run.stopped_at.unwrap() };
    let is_in_outage = run.outages.iter().any(|&(from, to)| (from..to).contains(&moment));
    (run.started_at..end).contains(&moment) && !is_in_outage
}

fn count_working_moments(roster: &[Subagent]) -> Option<u64> {
    let has_unknown_end =
        roster.iter().any(|entry| !entry.is_at_work() && entry.latest().stopped_at.is_none());
    if has_unknown_end {
        return None;
    }
    let working = (0..NOW).filter(|&moment| roster.iter().any(|entry| works_at(entry, Time(moment))));
    Some(working.count() as u64)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
    #[test]
    fn the_clock_is_the_count_of_moments_in_which_some_latest_run_worked(roster in prop::collection::vec(subagent(), 0..6)) {
        prop_assert_eq!(clock_ms(&roster, Time(NOW)), count_working_moments(&roster));
    }
}
