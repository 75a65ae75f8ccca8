//! The results, as a Markdown table.

use std::time::Duration;

pub fn median_ms(samples: impl IntoIterator<Item = Duration>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort();
    samples[samples.len() / 2].as_secs_f64() * 1000.0
}

/// A count, with commas.
pub fn many(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", many(number / 1000), number % 1000) }
}

pub fn figure(value: f64, unit: &str) -> String {
    match value {
        100.0.. => format!("{} {unit}", many(value.round() as usize)),
        10.0.. => format!("{value:.1} {unit}"),
        _ => format!("{value:.2} {unit}"),
    }
}

pub fn head() {
    println!("| Measure | abide | `opencode serve` | Target |\n| --- | --- | --- | --- |");
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}

/// abide's figure has to be `times` smaller than the peer's.
pub fn beside(measure: &str, unit: &str, ours: f64, peers: f64, times: f64) {
    let ratio = figure(peers / ours, "×");
    let met = verdict(ours * times <= peers);
    println!(
        "| {measure} | {} | {} | {ratio} less; {times} × {met} |",
        figure(ours, unit),
        figure(peers, unit)
    );
}

pub fn at_most(measure: &str, unit: &str, ours: f64, limit: f64, why: &str) {
    println!("| {measure} | {} | | {why}: {} |", figure(ours, unit), verdict(ours <= limit));
}

pub fn plain(measure: &str, ours: &str, peers: &str) {
    println!("| {measure} | {ours} | {peers} | |");
}
