//! `in-cluster COMMAND…` runs a command beside a new Kubernetes, in a network of their own, and then ends both.

use std::process::{Command, ExitCode};
use std::thread;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use testkit::{Network, agents, cluster};

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let Some((program, args)) = words.split_first() else {
        eprintln!("usage: in-cluster COMMAND…");
        return ExitCode::FAILURE;
    };
    agents::install();
    cluster::prepare();

    let network = Network::enter_new();
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM]).unwrap();
    let same_network = network.clone();
    thread::spawn(move || {
        signals.forever().next();
        same_network.end_processes();
        std::process::exit(1);
    });

    let passed = std::panic::catch_unwind(|| {
        cluster::start();
        Command::new(program).args(args).status().unwrap().success()
    });
    network.end_processes();
    if passed.unwrap_or(false) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
