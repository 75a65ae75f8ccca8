//! Measures the binary that is named on the command line. It reads /proc, so it runs on Linux alone.

mod measure;
mod stored;
mod streaming;

use std::path::Path;

fn main() {
    let argument = std::env::args().nth(1).expect("usage: bench PATH-TO-ABIDE");
    if argument == streaming::AGENT {
        return streaming::agent();
    }
    let abide = Path::new(&argument);
    println!("| Measure | Result |\n| --- | --- |");
    for bench in [
        stored::start_and_memory,
        streaming::keepers,
        streaming::burst,
        streaming::delay,
        stored::pages,
        stored::disk,
        stored::recovery,
    ] {
        bench(abide);
    }
}

fn row(measure: &str, result: String) {
    println!("| {measure} | {result} |");
}
