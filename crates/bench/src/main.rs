//! Measures the binary that is named on the command line, beside the real `opencode serve`. Further arguments
//! choose among the benchmarks. It reads /proc, so it runs on Linux alone.

mod agent;
mod client;
mod daily;
mod fork;
mod heavy;
mod history;
mod home;
mod machines;
mod peer;
mod process;
mod prose;
mod shell;
mod snapshots;
mod start;
mod streaming;
mod table;
mod terminal;

use std::path::Path;

struct Bench {
    name: &'static str,
    run: fn(abide: &Path, scale: usize),
    scales: &'static [usize],
}

/// Most run at the size of their target, and at ten times that.
const BOTH_SIZES: &[usize] = &[1, 10];

const BENCHES: [Bench; 16] = [
    Bench { name: "start", run: start::start_and_memory, scales: BOTH_SIZES },
    Bench { name: "keepers", run: start::keepers, scales: BOTH_SIZES },
    Bench { name: "burst", run: streaming::burst, scales: BOTH_SIZES },
    Bench { name: "delay", run: streaming::delay, scales: BOTH_SIZES },
    Bench { name: "restart", run: streaming::restart, scales: BOTH_SIZES },
    Bench { name: "history", run: history::pages_and_disk, scales: BOTH_SIZES },
    Bench { name: "recovery", run: history::recovery, scales: BOTH_SIZES },
    Bench { name: "import", run: daily::import, scales: BOTH_SIZES },
    Bench { name: "fork", run: fork::long_thread, scales: &[1] },
    Bench { name: "day", run: daily::traffic, scales: BOTH_SIZES },
    Bench { name: "snapshots", run: snapshots::time_and_room, scales: BOTH_SIZES },
    Bench { name: "terminal", run: terminal::opening_and_idling, scales: BOTH_SIZES },
    Bench { name: "shell", run: shell::beside_tmux, scales: &[1] },
    Bench { name: "heavy", run: heavy::list_during_heavy_calls, scales: &[1] },
    Bench { name: "move", run: machines::pause_of_move, scales: BOTH_SIZES },
    Bench { name: "machines", run: machines::many_streaming, scales: &[1, 3] },
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (abide, chosen) = arguments.split_first().expect("usage: bench PATH-TO-ABIDE [NAME…]");
    if abide == agent::ARGUMENT {
        return agent::run();
    }
    let is_small_only = std::env::var_os("SMALL_ONLY").is_some();
    let names = BENCHES.map(|bench| bench.name);
    assert!(chosen.iter().all(|name| names.contains(&name.as_str())), "the benchmarks are {names:?}");

    abide_sys::allow_many_files();
    table::head();
    for bench in BENCHES {
        if chosen.is_empty() || chosen.iter().any(|name| name == bench.name) {
            for &scale in bench.scales.iter().filter(|&&scale| scale == 1 || !is_small_only) {
                (bench.run)(abide.as_ref(), scale);
            }
        }
    }
}
