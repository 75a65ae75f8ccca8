//! Starting, and doing nothing.

use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use abide_sys as sys;

use crate::agent::{self, Turn};
use crate::client::is_settled;
use crate::home::{Home, talk};
use crate::peer::{self, Peer};
use crate::process::{cpu, pss_mib};
use crate::prose::Prose;
use crate::table::{self, figure, many, median_ms};

/// The peer's garbage collector takes this long to give back what it used to start.
const SETTLE: Duration = Duration::from_secs(30);

/// The peer has nothing stored, at either size.
pub fn start_and_memory(abide: &Path, scale: usize) {
    let threads = 1000 * scale;
    let home = Home::new(abide);
    let mut prose = Prose::new();
    home.write(|engine| {
        for serial in 0..threads {
            talk(engine, serial, 2, &mut prose);
        }
    });
    let start = median_ms((0..21).map(|_| home.host("/api/threads").start));
    let host = home.host("/api/threads");

    let sandbox = peer::sandbox(abide);
    let peers_start = median_start_ms(&sandbox);
    table::beside(
        &format!("Spawn to first thread list, {} threads", many(threads)),
        "ms",
        start,
        peers_start,
        50.0,
    );

    let peer = Peer::start(&sandbox);
    sleep(SETTLE);
    let our_cpu = cpu(&[host.pid()]);
    let peers_cpu = cpu(&[peer.pid()]);
    sleep(SETTLE);
    let ms_since = |before, pid| cpu(&[pid]).saturating_sub(before).as_secs_f64() * 1000.0;
    let ours = ms_since(our_cpu, host.pid());
    let peers = ms_since(peers_cpu, peer.pid());
    table::beside("Its memory after an idle minute", "MiB", pss_mib(host.pid()), pss_mib(peer.pid()), 20.0);
    table::plain("Its CPU in the last 30 s of that", &figure(ours, "ms"), &figure(peers, "ms"));
}

/// The first start makes its database, and does not count.
pub fn median_start_ms(sandbox: &testkit::Sandbox) -> f64 {
    drop(Peer::start(sandbox));
    median_ms((0..5).map(|_| Peer::start(sandbox).start))
}

pub fn keepers(abide: &Path, scale: usize) {
    let count = 10 * scale;
    let home = Home::new(abide);
    agent::install(&home);
    let host = home.host("/api/threads");
    let before = pss_mib(host.pid());
    let mut events = home.client.events("/api/events", None);
    for _ in 0..count {
        Turn { deltas: 100, ..Turn::default() }.start(&home.client);
        events.find(is_settled);
    }
    let keepers = sys::children(host.pid());
    assert_eq!(keepers.len(), count);
    let added = keepers.iter().map(|keeper| pss_mib(keeper.pid)).sum::<f64>() + pss_mib(host.pid()) - before;
    let measure = format!("Memory that each of {count} keepers adds, with the host's share");
    table::at_most(&measure, "MiB", added / count as f64, 1.5, "1.5 MiB");
}
