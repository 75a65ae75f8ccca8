//! Starting the user's `notify` command, so that a phone can ring with no browser open.

use abide_core::model::{Alert, JobOutcome, clip};
use abide_core::problem::Result;
use abide_machine::StartNotifyCommand;
use serde_json::json;

use super::JobRun;
use crate::environment::Environment;

const TEXT_CHARS: usize = 1000;

/// The command cannot be made safe to repeat. So all is made ready, the job is recorded as finished, and only then
/// is the command started.
pub async fn start(job: &JobRun<'_>, alert: &Alert) -> Result<()> {
    let JobRun { host, number, id } = *job;
    let config = host.config.last_good().await?;
    let Some(command) = config.notify_command() else { return job.finish(JobOutcome::Done).await };

    let thread = host.store.thread(number).await?;
    let kind = alert.kind();
    let alert = alert.clone();
    let text = host.store.read(move |views| Ok(clip(&views.alert_text(number, &alert)?, TEXT_CHARS))).await?;
    let origin = config.public_origin().unwrap_or_else(|| host.url.clone());
    let event = json!({
        "agent": thread.agent,
        "dir": thread.dir,
        "event": kind,
        "id": thread.id,
        "text": text,
        "title": thread.title,
        "url": format!("{origin}/t/{}", thread.id),
    });
    // A thread that is paused for want of an environment is news too.
    // The command runs here, so it gets nothing of another machine's.
    let environment = if thread.is_local() {
        host.environments.known_or_login_shell(number, &thread).await
    } else {
        Environment::of_login_shell(&host.machines.local, "/").await
    };
    let env = environment.ok().map(|environment| environment.variables);

    let is_to_start =
        host.store.change(move |engine, now| engine.start_notification(now, number, id)).await?;
    if is_to_start {
        let request =
            StartNotifyCommand { command, env, input: format!("{event}\n"), thread: thread.id.clone() };
        if let Err(problem) = host.machines.local.ask(request).await {
            tracing::warn!("thread {}: the notify command failed: {problem}", thread.id);
        }
    }
    Ok(())
}
