//! Measures the binary that is named on the command line, beside the real `opencode serve`. Further arguments
//! choose among the benchmarks. It reads /proc, so it runs on Linux alone.

mod agent;
mod client;
mod daily;
mod history;
mod home;
mod peer;
mod process;
mod prose;
mod start;
mod streaming;
mod table;

use std::path::Path;

/// Each runs at the size of its target, and at ten times that.
type Bench = fn(abide: &Path, scale: usize);

const BENCHES: [(&str, Bench); 9] = [
    ("start", start::start_and_memory),
    ("keepers", start::keepers),
    ("burst", streaming::burst),
    ("delay", streaming::delay),
    ("restart", streaming::restart),
    ("history", history::pages_and_disk),
    ("recovery", history::recovery),
    ("import", daily::import),
    ("day", daily::traffic),
];

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (abide, chosen) = arguments.split_first().expect("usage: bench PATH-TO-ABIDE [NAME…]");
    if abide == agent::ARGUMENT {
        return agent::run();
    }
    let names = BENCHES.map(|(name, _)| name);
    assert!(chosen.iter().all(|name| names.contains(&name.as_str())), "the benchmarks are {names:?}");
    abide_sys::allow_many_files();
    table::head();
    for (_, bench) in
        BENCHES.iter().filter(|(name, _)| chosen.is_empty() || chosen.contains(&name.to_string()))
    {
        [1, 10].into_iter().for_each(|scale| bench(abide.as_ref(), scale));
    }
}
