//! Runs a seeded trial many times, on every core. `SEED=7` runs that one alone. Otherwise `HISTORIES` says
//! how many, from `FIRST_SEED` on.

use std::thread;

const USUAL: u64 = 100;

fn number(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

/// Runs one seed in `every`, and returns what each gave. Panics with the seeds that failed.
pub fn run_seeds<T: Send>(every: u64, trial: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let (first, count) = (number("FIRST_SEED").unwrap_or(0), number("HISTORIES").unwrap_or(USUAL) / every);
    let seeds = number("SEED").map_or(first..first + count, |seed| seed..seed + 1);
    let (cores, trial) = (thread::available_parallelism().unwrap().get(), &trial);
    // A panic's message has the name of its thread.
    let named = |seed| {
        thread::scope(|scope| {
            let builder = thread::Builder::new().name(format!("SEED={seed}"));
            builder.spawn_scoped(scope, move || trial(seed)).unwrap().join().map_err(|_| seed)
        })
    };
    let results: Vec<_> = thread::scope(|scope| {
        let share = |core| seeds.clone().skip(core).step_by(cores).map(named).collect::<Vec<_>>();
        let threads: Vec<_> = (0..cores).map(|core| scope.spawn(move || share(core))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let failed: Vec<_> = results.iter().filter_map(|result| result.as_ref().err()).collect();
    assert!(failed.is_empty(), "replay any of these {} with SEED=…: {failed:?}", failed.len());
    results.into_iter().flatten().collect()
}
