//! What depends on agents at work.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::json;
use testkit::Sandbox;
use testkit::model::{Hold, Step, clock_micros, text};

use crate::agent::{self, Turn, stamps};
use crate::client::{Client, changes, is_settled};
use crate::home::Home;
use crate::peer::{self, Peer};
use crate::process::{cpu, pss_mib};
use crate::start::median_start_ms;
use crate::table::{self, figure, many, median_ms};

/// The real Claude Code is abide's agent here. Both sides have one client, and a first turn to warm up.
pub fn burst(abide: &Path, scale: usize) {
    let deltas = 20_000 * scale;
    let runs = if scale == 1 { 5 } else { 1 };
    let ours = our_burst(abide, deltas, runs);
    let peers_ms = peers_burst_ms(abide, deltas, runs);
    table::beside(
        &format!("CPU for a burst of {} deltas", many(deltas)),
        "ms",
        ours.abide_ms,
        peers_ms,
        10.0,
    );
    let agents = format!("{}, {}", figure(ours.agent_ms, "ms"), figure(ours.agent_mib, "MiB"));
    table::plain("Claude Code's own CPU for it and its memory, on top of abide's", &agents, "included");
}

struct BurstCost {
    abide_ms: f64,
    agent_ms: f64,
    agent_mib: f64,
}

/// The model streams each word as a delta.
fn words(count: usize) -> Step {
    text((0..count).map(|number| format!("w{} ", number % 1000)).collect::<String>())
}

fn our_burst(abide: &Path, deltas: usize, runs: usize) -> BurstCost {
    let sandbox = Sandbox::new(abide, testkit::Agent::Claude);
    let thread = &sandbox.start("warm up");
    sandbox.ok(&["wait", thread]);
    let host_and_keeper = [sandbox.host_pid(), sandbox.keeper_pid(thread)];
    let agent = sandbox.agent_pid(thread);

    let mut abide_costs = Vec::new();
    let mut agent_costs = Vec::new();
    for _ in 0..runs {
        let hold = Hold::default();
        sandbox.model.replies([hold.step(), words(deltas)]);
        sandbox.ok(&["send", thread, "--detach", "burst"]);
        hold.await_reached();
        let mut events = Client::of(&sandbox).events(&format!("/api/threads/{thread}/events"), None);
        let abide_before = cpu(&host_and_keeper);
        let agent_before = cpu(&[agent]);
        hold.release();
        events.find(is_settled);
        abide_costs.push(cpu(&host_and_keeper) - abide_before);
        agent_costs.push(cpu(&[agent]) - agent_before);
    }
    let agent_mib = pss_mib(agent);
    assert_eq!(sandbox.ok(&["wait", thread]).split_whitespace().count(), deltas);
    BurstCost { abide_ms: median_ms(abide_costs), agent_ms: median_ms(agent_costs), agent_mib }
}

fn peers_burst_ms(abide: &Path, deltas: usize, runs: usize) -> f64 {
    let sandbox = peer::sandbox(abide);
    let peer = Peer::start(&sandbox);
    peer.turn().for_each(drop);
    median_ms((0..runs).map(|_| {
        sandbox.model.replies([words(deltas)]);
        let before = cpu(&[peer.pid()]);
        assert_eq!(peer.turn().count(), deltas);
        cpu(&[peer.pid()]) - before
    }))
}

fn median_delay_ms(texts: impl Iterator<Item = String>) -> f64 {
    let mut delays = Vec::new();
    for text in texts {
        let received = clock_micros();
        delays.extend(stamps(&text).map(|printed| Duration::from_micros(received - printed)));
    }
    median_ms(delays)
}

/// The delay counts from where each server takes its deltas: abide from an agent, and the peer from the model.
pub fn delay(abide: &Path, scale: usize) {
    let deltas = 500 * scale;
    let gap = Duration::from_millis(20) / scale as u32;
    let paced_reply = || (0..deltas).flat_map(|_| [Step::Sleep(gap), Step::Clock]);

    // The floor is the delay of a client that reads the model itself.
    let sandbox = peer::sandbox(abide);
    sandbox.model.replies(paced_reply());
    let chunks =
        Client::new(&sandbox.model.url).events("/v1/chat/completions", Some(&json!({"messages": []})));
    let floor = median_delay_ms(
        chunks.filter_map(|chunk| Some(chunk["choices"][0]["delta"]["content"].as_str()?.into())),
    );

    let peer = Peer::start(&sandbox);
    sandbox.model.replies([text("warm ".repeat(2000))]);
    peer.turn().for_each(drop);
    sandbox.model.replies(paced_reply());
    let peers = median_delay_ms(peer.turn());
    drop(peer);

    let home = Home::new(abide);
    agent::install(&home);
    let _host = home.host("/api/threads");
    let updates = home.client.events("/api/events", None);
    Turn { deltas, gap, ..Turn::default() }.start(&home.client);
    let text_in = |update| changes(&update).filter_map(|(_, change)| change["text"].as_str()).collect();
    let ours = median_delay_ms(updates.take_while(|update| !is_settled(update)).map(text_in));

    let measure = format!("Delay added to a delta, at {} a second", 50 * scale);
    table::beside(&measure, "ms", ours - floor, peers - floor, 2.0);
}

/// All threads together print 5,000 deltas a second, so the wait for each one's next is in the figure.
pub fn restart(abide: &Path, scale: usize) {
    let limit = median_start_ms(&peer::sandbox(abide)) / 5.0;
    let threads = 100 * scale;
    let home = Home::new(abide);
    agent::install(&home);
    let mut host = home.host("/api/threads");

    let turn = Turn { deltas: usize::MAX, gap: Duration::from_millis(20) * scale as u32, ..Turn::default() };
    let gate = std::fs::File::create(agent::gate(&home.sandbox.home)).unwrap();
    gate.lock().unwrap();
    for _ in 0..threads {
        turn.start(&home.client);
    }
    drop(gate);
    await_all_streaming(&home, threads, clock_micros());

    let mut times = Vec::new();
    for _ in 0..5 {
        std::thread::sleep(Duration::from_secs(1));
        let began = Instant::now();
        let killed_at = clock_micros();
        drop(host);
        host = home.host("/api/openapi.json");
        await_all_streaming(&home, threads, killed_at);
        times.push(began.elapsed());
    }
    let measure = format!("Host killed with {} threads streaming, until all stream again", many(threads));
    let target = format!("1/5 of the peer's start, {}", figure(limit, "ms"));
    table::at_most(&measure, "ms", median_ms(times), limit, &target);
}

/// Follows the feed until each thread has had a delta that was printed after `since`.
pub fn await_all_streaming(home: &Home, threads: usize, since: u64) {
    let mut heard = BTreeSet::new();
    for update in home.client.events("/api/events", None) {
        for (thread, change) in changes(&update) {
            if stamps(change["text"].as_str().unwrap_or_default()).any(|printed| printed > since) {
                heard.insert(thread.to_owned());
            }
        }
        if heard.len() == threads {
            return;
        }
    }
    panic!("the feed ended");
}
