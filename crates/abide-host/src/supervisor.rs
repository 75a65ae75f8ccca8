//! Starts a runner and a job runner for each thread that becomes live.

use std::sync::Arc;

use abide_machine::{DismissKeeper, KeeperId};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;

use crate::host::Host;
use crate::jobs;
use crate::runner::{Limits, Runner};
use crate::store::PlanWatch;

/// It returns once the host is leaving, and all that it started has ended.
pub async fn run(host: Arc<Host>, mut live_threads: UnboundedReceiver<PlanWatch>) {
    let mut tasks = JoinSet::new();
    // This comes before any runner, so that no keeper of this host's own is among those listed.
    // A host that died just after it recorded a death leaves such a keeper behind.
    match host.machines.stray_keepers(&host.machines.local).await {
        Ok(strays) => {
            for stray in strays {
                tasks.spawn(dismiss(Arc::clone(&host), stray));
            }
        }
        Err(problem) => tracing::warn!("cannot look for keepers that no thread needs: {problem}"),
    }
    let limits = Arc::new(Limits::default());
    loop {
        tokio::select! {
            Some(plan) = live_threads.recv() => {
                tasks.spawn(jobs::run(Arc::clone(&host), plan.clone()));
                tasks.spawn(Runner::new(Arc::clone(&host), Arc::clone(&limits), plan).run());
            }
            Some(_) = tasks.join_next() => {}
            () = host.phase.until_leaving() => break,
        }
    }
    while tasks.join_next().await.is_some() {}
}

async fn dismiss(host: Arc<Host>, keeper: KeeperId) {
    if let Err(problem) = host.machines.local.ask(DismissKeeper(keeper.clone())).await {
        tracing::warn!("cannot dismiss {keeper:?}: {problem}");
    }
}
