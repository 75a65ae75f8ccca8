//! The user's `notify` command, so that a phone can ring with no browser open.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use abide_core::Thread;
use abide_core::model::clip;
use abide_core::view::{Alert, Viewer};
use abide_journal::ThreadNumber;
use abide_keeper::Mask;
use abide_sys as sys;
use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::environment::{self, MARKER};
use crate::host::{Host, now};
use abide_core::problem::Result;

const PATIENCE: Duration = Duration::from_secs(60);
const TEXT_CHARS: usize = 1000;

impl Host {
    /// The event is put into words at once, while the thread stands as it says.
    pub fn notify(self: &Arc<Self>, number: ThreadNumber, alert: Alert) -> Result<()> {
        let config = self.config()?;
        let Some(command) = config.notify() else { return Ok(()) };
        let describe = |viewer: Viewer, thread: &Thread| (thread.clone(), viewer.about(alert, thread));
        let (thread, text) = self.state().engine.view(now(), number, false, describe)?;
        let event = json!({
            "event": alert, "id": thread.id, "title": thread.title, "agent": thread.agent, "dir": thread.dir,
            "text": clip(&text, TEXT_CHARS),
            "url": format!("{}/t/{}", config.public_origin().as_ref().unwrap_or(&self.url), thread.id),
        });
        let host = self.clone();
        tokio::spawn(async move {
            if let Err(error) = host.run_notify(number, &thread, &command, &format!("{event}\n")).await {
                tracing::warn!("thread {}: the notify command failed: {error}", thread.id);
            }
        });
        Ok(())
    }

    async fn run_notify(
        &self,
        number: ThreadNumber,
        thread: &Thread,
        words: &[String],
        event: &str,
    ) -> std::io::Result<()> {
        // A thread that is paused for want of an environment is news too.
        let env = self
            .environment_of(number, thread)
            .await
            .map_or_else(|_| environment::bare(), |env| env.variables());
        let secrets = environment::secrets(&env);
        let mut command = std::process::Command::new(&words[0]);
        sys::detach(&mut command)
            .args(&words[1..])
            .current_dir(&self.home.dir)
            .env_clear()
            .envs(env)
            .env_remove(MARKER);
        let stderr = tempfile::NamedTempFile::new_in(&self.home.dir)?;
        let mut child = tokio::process::Command::from(command)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(stderr.reopen()?)
            .spawn()?;
        // It need not read it.
        let _ = child.stdin.take().expect("stdin is piped").write_all(event.as_bytes()).await;
        let status = tokio::time::timeout(PATIENCE, child.wait()).await;
        child.id().into_iter().for_each(|group| sys::signal_group(group, sys::Signal::KILL));
        let status = status??;
        if status.success() {
            return Ok(());
        }
        let said = Mask::all(&secrets, &String::from_utf8_lossy(&std::fs::read(stderr)?));
        Err(std::io::Error::other(format!("{status}: {:?}", clip(said.trim(), TEXT_CHARS))))
    }
}
