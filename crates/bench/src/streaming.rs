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

/// The real Claude Code is abide's agent here. Both have one client, and a first turn to warm up.
pub fn burst(abide: &Path, scale: usize) {
    let (deltas, runs) = (20_000 * scale, if scale == 1 { 5 } else { 1 });
    let words = || text((0..deltas).map(|number| format!("w{} ", number % 1000)).collect::<String>());

    let sandbox = Sandbox::new(abide, testkit::Agent::Claude);
    let thread = &sandbox.start("warm up");
    sandbox.ok(&["wait", thread]);
    let (ours, agent) = ([sandbox.host_pid(), sandbox.keeper_pid(thread)], [sandbox.agent_pid(thread)]);
    let run = |_| {
        let hold = Hold::default();
        sandbox.model.replies([hold.step(), words()]);
        sandbox.ok(&["send", thread, "--detach", "burst"]);
        hold.await_reached();
        let mut events = Client::of(&sandbox).events(&format!("/api/threads/{thread}/events"), None);
        let before = (cpu(&ours), cpu(&agent));
        hold.release();
        events.find(is_settled);
        (cpu(&ours) - before.0, cpu(&agent) - before.1)
    };
    let (abides, claudes): (Vec<_>, Vec<_>) = (0..runs).map(run).unzip();
    let claudes = format!("{}, {}", figure(median_ms(claudes), "ms"), figure(pss_mib(agent[0]), "MiB"));
    let answer = sandbox.ok(&["wait", thread]);
    assert_eq!(answer.split_whitespace().count(), deltas);
    drop(sandbox);

    let sandbox = peer::sandbox(abide);
    let peer = Peer::start(&sandbox);
    peer.turn().for_each(drop);
    let peers = median_ms((0..runs).map(|_| {
        sandbox.model.replies([words()]);
        let before = cpu(&[peer.pid()]);
        assert_eq!(peer.turn().count(), deltas);
        cpu(&[peer.pid()]) - before
    }));
    table::beside(
        &format!("CPU for a burst of {} deltas", many(deltas)),
        "ms",
        median_ms(abides),
        peers,
        10.0,
    );
    table::plain("Claude Code's own CPU for it and its memory, on top of abide's", &claudes, "included");
}

fn median_delay_ms(texts: impl Iterator<Item = String>) -> f64 {
    median_ms(texts.flat_map(|text| {
        let received = clock_micros();
        stamps(&text).map(|printed| Duration::from_micros(received - printed)).collect::<Vec<_>>()
    }))
}

/// From where each server takes its deltas: abide from an agent, and the peer from the model.
pub fn delay(abide: &Path, scale: usize) {
    let (deltas, gap) = (500 * scale, Duration::from_millis(20) / scale as u32);
    let sandbox = peer::sandbox(abide);
    let script = || _ = sandbox.model.replies((0..deltas).flat_map(|_| [Step::Sleep(gap), Step::Clock]));
    script();
    let direct =
        Client::new(&sandbox.model.url).events("/v1/chat/completions", Some(&json!({"messages": []})));
    let floor = median_delay_ms(
        direct.filter_map(|chunk| Some(chunk["choices"][0]["delta"]["content"].as_str()?.into())),
    );
    let peer = Peer::start(&sandbox);
    sandbox.model.replies([text("warm ".repeat(2000))]);
    peer.turn().for_each(drop);
    script();
    let peers = median_delay_ms(peer.turn());
    drop(peer);

    let home = Home::new(abide);
    agent::install(&home);
    let _host = home.host("/api/threads");
    let updates = home.client.events("/api/events", None);
    Turn { deltas, gap, calls: 0 }.start(&home.client);
    let texts = |update| changes(&update).filter_map(|(_, change)| change["text"].as_str()).collect();
    let ours = median_delay_ms(updates.take_while(|update| !is_settled(update)).map(texts));
    table::beside(
        &format!("Delay added to a delta, at {} a second", 50 * scale),
        "ms",
        ours - floor,
        peers - floor,
        2.0,
    );
}

/// All threads together print 5,000 deltas a second, so the wait for each one's next is in the figure.
pub fn restart(abide: &Path, scale: usize) {
    let limit = median_start_ms(&peer::sandbox(abide)) / 5.0;
    let (threads, home) = (100 * scale, Home::new(abide));
    agent::install(&home);
    let mut host = Some(home.host("/api/threads"));
    let turn = Turn { deltas: usize::MAX, gap: Duration::from_millis(20) * scale as u32, calls: 0 };
    let gate = std::fs::File::create(agent::gate(&home.sandbox.home)).unwrap();
    gate.lock().unwrap();
    (0..threads).for_each(|_| _ = turn.start(&home.client));
    drop(gate);
    let await_all = |since: u64| {
        let mut heard = BTreeSet::new();
        let all = home.client.events("/api/events", None).any(|update| {
            let is_new = |text: &str| stamps(text).any(|printed| printed > since);
            let new = changes(&update).filter(|(_, change)| change["text"].as_str().is_some_and(is_new));
            heard.extend(new.map(|(thread, _)| thread.to_owned()));
            heard.len() == threads
        });
        assert!(all, "the feed ended");
    };
    await_all(clock_micros());
    let took = median_ms((0..5).map(|_| {
        std::thread::sleep(Duration::from_secs(1));
        let (began, since) = (Instant::now(), clock_micros());
        host.take();
        host = Some(home.host("/api/openapi.json"));
        await_all(since);
        began.elapsed()
    }));
    let measure = format!("Host killed with {} threads streaming, until all stream again", many(threads));
    table::at_most(&measure, "ms", took, limit, &format!("1/5 of the peer's start, {}", figure(limit, "ms")));
}
