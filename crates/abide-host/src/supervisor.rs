//! Starts a runner and a job runner for each thread that becomes live.

use std::collections::BTreeSet;
use std::sync::Arc;

use abide_machine::{DismissKeeper, KeeperId, ListKeepers};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;

use crate::host::Host;
use crate::jobs;
use crate::runner::{Limits, Runner};
use crate::store::PlanWatch;

/// It returns once the host is leaving, and all that it started has ended.
///
/// `needed_keepers` are those of the threads that were live at the start. It is `None` if one of these could not
/// be read, since that one may own any keeper.
pub async fn run(
    host: Arc<Host>,
    mut live_threads: UnboundedReceiver<PlanWatch>,
    needed_keepers: Option<BTreeSet<KeeperId>>,
) {
    let mut tasks = JoinSet::new();
    // This comes before any runner, so that no keeper of this host's own is among those listed.
    if let Some(needed) = needed_keepers {
        for stray in stray_keepers(&host, &needed).await {
            tasks.spawn(dismiss(Arc::clone(&host), stray));
        }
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

/// A host that died just after it recorded a death leaves such a keeper behind.
async fn stray_keepers(host: &Host, needed: &BTreeSet<KeeperId>) -> Vec<KeeperId> {
    match host.machine.ask(ListKeepers).await {
        Ok(keepers) => keepers.into_iter().filter(|keeper| !needed.contains(keeper)).collect(),
        Err(problem) => {
            tracing::warn!("cannot list the keepers: {problem}");
            Vec::new()
        }
    }
}

async fn dismiss(host: Arc<Host>, keeper: KeeperId) {
    if let Err(problem) = host.machine.ask(DismissKeeper(keeper.clone())).await {
        tracing::warn!("cannot dismiss {keeper:?}: {problem}");
    }
}
