//! Starts a runner and a job runner for each thread that becomes live.

use std::collections::BTreeSet;
use std::sync::Arc;

use abide_core::Thread;
use abide_core::problem::Result;
use abide_machine::{DismissKeeper, KeeperId, ListKeepers};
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
    match stray_keepers(&host).await {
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

/// A host that died just after it recorded a death leaves such a keeper behind. It fails if any live thread cannot
/// be read, since that one may own any keeper.
async fn stray_keepers(host: &Host) -> Result<BTreeSet<KeeperId>> {
    let mut strays = BTreeSet::from_iter(host.machine.ask(ListKeepers).await?);
    let keeper_of = |thread: &Thread| Some(KeeperId::new(&thread.id, thread.process.as_ref()?.id));
    let found = host.store.change(move |engine, _| {
        for number in engine.journal.reader().live()? {
            if let Some(keeper) = engine.look(number, keeper_of)? {
                strays.remove(&keeper);
            }
        }
        Ok(strays)
    });
    found.await
}

async fn dismiss(host: Arc<Host>, keeper: KeeperId) {
    if let Err(problem) = host.machine.ask(DismissKeeper(keeper.clone())).await {
        tracing::warn!("cannot dismiss {keeper:?}: {problem}");
    }
}
