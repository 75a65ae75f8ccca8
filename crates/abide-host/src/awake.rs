//! While any thread works on the host's own machine, that does not go to idle sleep.

use std::sync::Arc;
use std::time::Duration;

use abide_core::view::ThreadState;
use abide_engine::Engine;
use abide_machine::{ByteStream, StayAwake};
use tokio::time::sleep;

use crate::host::Host;

/// Work that is over sooner needs no help, and a gap between two turns is no reason to let go.
const DELAY: Duration = Duration::from_secs(1);

pub async fn keep_awake(host: Arc<Host>) {
    loop {
        until_lasting(&host, true).await;
        let hold = hold_awake(&host).await;
        until_lasting(&host, false).await;
        drop(hold);
    }
}

/// The machine stays awake until the stream is dropped.
async fn hold_awake(host: &Host) -> Option<Box<dyn ByteStream>> {
    if !host.config.load().await.ok()?.keeps_awake() {
        return None;
    }
    // A machine without the program that does this has no idle sleep to speak of.
    let ((), stream) =
        host.machines.local.open(StayAwake { path: host.environments.any_path() }).await.ok()?;
    stream
}

/// Waits until some thread works, or none does, and that still holds a moment later.
async fn until_lasting(host: &Host, is_working: bool) {
    loop {
        host.store.wait_for(move |engine| (is_any_working(engine) == is_working).then_some(())).await;
        sleep(DELAY).await;
        if host.store.wait_for(|engine| Some(is_any_working(engine))).await == is_working {
            return;
        }
    }
}

fn is_any_working(engine: &Engine) -> bool {
    engine.live_threads().any(|(_, thread)| thread.is_local() && thread.state() == ThreadState::Working)
}
