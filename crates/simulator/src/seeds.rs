//! Runs a seeded trial many times, on every core. `SEED=7` runs that one alone. Otherwise `HISTORIES` says
//! how many, from `FIRST_SEED` on.

use std::ops::Range;
use std::thread;

const DEFAULT_HISTORIES: u64 = 100;

/// Runs `trial` once for every `divisor` histories that are asked for, and returns what each run gave.
/// Panics with the seeds that failed.
pub fn run_seeds<T: Send>(divisor: u64, trial: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let seeds = chosen_seeds(divisor);
    let cores = thread::available_parallelism().unwrap().get();
    let trial = &trial;

    let mut results = Vec::new();
    let mut failed_seeds = Vec::new();
    thread::scope(|scope| {
        let mut workers = Vec::new();
        for core in 0..cores {
            let share = seeds.clone().skip(core).step_by(cores);
            workers.push(scope.spawn(move || share.map(|seed| run_seed(seed, trial)).collect::<Vec<_>>()));
        }
        for outcome in workers.into_iter().flat_map(|worker| worker.join().unwrap()) {
            match outcome {
                Ok(result) => results.push(result),
                Err(seed) => failed_seeds.push(seed),
            }
        }
    });
    assert!(
        failed_seeds.is_empty(),
        "replay any of these {} with SEED=…: {failed_seeds:?}",
        failed_seeds.len()
    );
    results
}

fn chosen_seeds(divisor: u64) -> Range<u64> {
    if let Some(seed) = number_from_environment("SEED") {
        return seed..seed + 1;
    }
    let first = number_from_environment("FIRST_SEED").unwrap_or(0);
    let histories = number_from_environment("HISTORIES").unwrap_or(DEFAULT_HISTORIES);
    first..first + histories / divisor
}

fn number_from_environment(name: &str) -> Option<u64> {
    let value = std::env::var(name).ok()?;
    Some(value.parse().unwrap())
}

/// The error is the seed. The trial gets a thread that is named for it, as a panic's message has that name.
fn run_seed<T: Send>(seed: u64, trial: &(impl Fn(u64) -> T + Sync)) -> Result<T, u64> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().name(format!("SEED={seed}"));
        let running = builder.spawn_scoped(scope, || trial(seed)).unwrap();
        running.join().map_err(|_| seed)
    })
}
