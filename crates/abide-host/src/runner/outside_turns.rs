//! Looking out for turns that are made in the agent's own program, while abide's agent may go to work unasked.
//! Once it has, such a turn could no longer be told from its own.

use std::time::Duration;

use abide_core::model::Id;
use abide_core::problem::Result;
use abide_journal::ThreadNumber;
use abide_machine::InspectHistory;

use crate::host::Host;
use crate::store::PlanWatch;

const INTERVAL: Duration = Duration::from_secs(1);

/// It never returns.
pub async fn watch<T>(host: &Host, mut plan: PlanWatch) -> T {
    let mut changed_after = None;
    loop {
        while !plan.latest().watches_history {
            plan.changed().await;
        }
        tokio::time::sleep(INTERVAL).await;
        // A history that cannot be read is reported by the job that copies it.
        changed_after = look(host, plan.number, changed_after).await.unwrap_or_default();
    }
}

/// If the history has changed, this returns the thread's last event. A change may be the agent's own turn, of which
/// the keeper's lines are still on their way. So it is imported only at the next look, if no event has come since.
async fn look(host: &Host, number: ThreadNumber, changed_after: Option<Id>) -> Result<Option<Id>> {
    let thread = host.store.thread(number).await?;
    let agent = host.config.last_good().await?.agent(&thread.agent)?;
    if changed_after == Some(thread.last_event) {
        host.histories.import_all(number, &thread, &agent, None).await?;
        return Ok(None);
    }
    let Some(session) = host.histories.session_of(number, &thread, &agent).await? else { return Ok(None) };
    let is_unchanged = host.machines.of(&thread).await?.ask(InspectHistory(session)).await?.is_unchanged;
    Ok(if is_unchanged { None } else { Some(thread.last_event) })
}
