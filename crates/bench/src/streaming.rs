//! What depends on agents at work.

use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use abide_core::agent::{Command, Observation};
use abide_core::model::{Author, TextKind};
use testkit::Sandbox;
use testkit::model::{Hold, text};

use crate::measure::{cpu, median_ms, pss_mib};
use crate::row;

/// The argument that makes this program an agent, whose deltas say when they were printed.
pub const AGENT: &str = "--agent";

const BURST: usize = 20_000;

fn since_epoch() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap()
}

pub fn agent() {
    let emit = |observation: Observation| println!("{}", serde_json::to_string(&observation).unwrap());
    emit(Observation::Ready);
    for line in std::io::stdin().lines() {
        let Ok(Command::Send { id, texts, .. }) = serde_json::from_str(&line.unwrap()) else { continue };
        emit(Observation::InputTaken(id));
        for _ in 0..texts[0].parse().unwrap() {
            std::thread::sleep(Duration::from_millis(20));
            let text = format!("{} ", since_epoch().as_micros());
            emit(Observation::Text { key: id.to_string(), by: Author::Agent, kind: TextKind::Message, text });
        }
        emit(Observation::TurnCompleted);
    }
}

fn with_paced_agent(abide: &Path) -> Sandbox {
    let (sandbox, program) = (Sandbox::new(abide, testkit::Agent::Claude), std::env::current_exe().unwrap());
    sandbox.configure(&format!(
        "default_agent = 'paced'\n[agents.paced]\nprotocol = 'demo'\ncommand = [{program:?}, '{AGENT}']"
    ));
    sandbox
}

pub fn keepers(abide: &Path) {
    let sandbox = with_paced_agent(abide);
    sandbox.ok(&["host", "start"]);
    let (host, mut keepers) = (sandbox.host_pid(), Vec::new());
    let before = pss_mib(host);
    for _ in 0..10 {
        keepers.push(sandbox.keeper_pid(sandbox.json(&["run", "--json", "5"])["id"].as_str().unwrap()));
    }
    let added = keepers.iter().map(|&pid| pss_mib(pid)).sum::<f64>() + pss_mib(host) - before;
    row(
        "Memory that each of 10 keepers adds, the host's share included (PSS)",
        format!("{:.2} MiB", added / 10.0),
    );
}

pub fn burst(abide: &Path) {
    let sandbox = Sandbox::new(abide, testkit::Agent::Claude);
    let thread = &sandbox.start("warm up");
    sandbox.ok(&["wait", thread]);
    let (ours, agent) = ([sandbox.host_pid(), sandbox.keeper_pid(thread)], [sandbox.agent_pid(thread)]);
    let (abides, claudes): (Vec<_>, Vec<_>) = (0..5)
        .map(|_| {
            let hold = Hold::default();
            sandbox.model.replies([hold.step(), text("word ".repeat(BURST))]);
            sandbox.ok(&["send", thread, "--detach", "burst"]);
            hold.await_reached();
            let mut events = sandbox.http().events(&format!("/api/threads/{thread}/events"));
            let before = (cpu(&ours), cpu(&agent));
            hold.release();
            events.find(|(_, update)| {
                update["threads"][0]["changes"].as_array().is_some_and(|changes| {
                    changes.iter().any(|change| change["summary"]["settled"].is_string())
                })
            });
            (cpu(&ours) - before.0, cpu(&agent) - before.1)
        })
        .unzip();
    let ms = median_ms(abides);
    row(
        "CPU of host and keeper for 20,000 deltas from Claude Code, with one client",
        format!("{ms:.0} ms ({:.1} µs each)", ms * 1000.0 / BURST as f64),
    );
    row(
        "Claude Code's own CPU for those, and its memory (PSS)",
        format!("{:.0} ms, {:.0} MiB", median_ms(claudes), pss_mib(agent[0])),
    );
}

pub fn delay(abide: &Path) {
    let sandbox = with_paced_agent(abide);
    let thread = &sandbox.start("500");
    let mut delays = Vec::new();
    for (_, update) in sandbox.http().events(&format!("/api/threads/{thread}/events")) {
        let (received, change) = (since_epoch(), &update["threads"][0]["changes"][0]);
        if change["response"]["label"].is_string() {
            break;
        }
        let printed = change["text"].as_str().into_iter().flat_map(str::split_whitespace);
        delays.extend(printed.map(|micros| received - Duration::from_micros(micros.parse().unwrap())));
    }
    row(
        "From an agent printing a delta to a client having it, at 50 a second",
        format!("{:.2} ms", median_ms(delays)),
    );
}
