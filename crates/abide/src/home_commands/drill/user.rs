//! The user of one thread in a drill, who sends task after task, approves what is asked, and watches.

use std::path::Path;
use std::time::Duration;

use abide_api::client::{ApiCall, thread_path};
use abide_api::{Accepted, Continue, NewAnswer, NewMessage, NewThread};
use abide_core::model::{Answer, PauseReason, Scope};
use abide_core::view::{Change, Content, Page, ThreadView};
use tokio::sync::mpsc;

use super::agent;
use super::task::Task;
use crate::client::Client;
use crate::client::subscription::{Loading, Subscription, ThreadEvent};
use crate::failure::Result;

/// A thread that shows nothing new for this long is stuck, and its unfinished tasks are lost.
const STUCK_TIMEOUT: Duration = Duration::from_secs(60);

/// What the user sent and saw.
pub struct UserRecord {
    /// How many tasks the host acknowledged.
    pub tasks_sent: u32,
    /// The pages that following the feed showed. There is another each time that the feed said to load
    /// afresh, and the last is the newest.
    pub seen: Vec<Page>,
    /// The whole thread, loaded at the end.
    pub stored: Page,
}

impl UserRecord {
    pub fn continuations(&self) -> usize {
        let items = self.stored.responses.iter().flat_map(|response| &response.items);
        items.filter(|item| matches!(item.content, Content::Restart { .. })).count()
    }
}

struct User<'a> {
    client: &'a Client,
    thread: &'a str,
    tasks_sent: u32,
    seen: Vec<Page>,
}

/// Starts a thread in `dir`, and keeps it busy until the kills are over and its tasks are done.
pub async fn run(client: &Client, dir: &Path, are_kills_over: impl Fn() -> bool) -> Result<UserRecord> {
    std::fs::create_dir(dir)?;
    let body = NewThread {
        prompt: Task(1).prompt(),
        dir: dir.display().to_string(),
        agent: Some(agent::NAME.into()),
        ..NewThread::default()
    };
    let accepted: Accepted = client.call(&ApiCall::post("/api/threads", &body)).await?;
    let thread = &accepted.id;

    let (sender, events) = mpsc::channel(64);
    let subscription = Subscription {
        client,
        thread,
        releases_thread: true,
        back_to_message: None,
        loading: Loading::Unfolded,
    };
    let mut user = User { client, thread, tasks_sent: 1, seen: Vec::new() };
    tokio::select! {
        outcome = subscription.run(sender) => outcome?,
        outcome = user.keep_thread_busy(events, are_kills_over) => outcome?,
    }
    let stored = client.call(&ApiCall::get(thread_path(thread, "/export?json=true"))).await?;
    Ok(UserRecord { tasks_sent: user.tasks_sent, seen: user.seen, stored })
}

impl User<'_> {
    async fn keep_thread_busy(
        &mut self,
        mut events: mpsc::Receiver<ThreadEvent>,
        are_kills_over: impl Fn() -> bool,
    ) -> Result<()> {
        while let Ok(Some(event)) = tokio::time::timeout(STUCK_TIMEOUT, events.recv()).await {
            match event {
                ThreadEvent::Loaded(page) => self.seen.push(*page),
                ThreadEvent::Changed(changes) => {
                    for change in changes {
                        self.apply(change);
                    }
                }
                ThreadEvent::HostAway | ThreadEvent::HostStopped => continue,
            }
            let Some(page) = self.seen.last() else { continue };
            let thread = &page.thread;
            self.unblock(thread).await;

            // One task always waits in the queue behind the one at work, and never more than one.
            if newest_started_task(page) != Some(Task(self.tasks_sent)) {
                continue;
            }
            if !are_kills_over() {
                self.send_next_task().await?;
            } else if thread.settled.is_some() && thread.requests.is_empty() && thread.pause.is_none() {
                break;
            }
        }
        Ok(())
    }

    async fn send_next_task(&mut self) -> Result<()> {
        let body = NewMessage { prompt: Task(self.tasks_sent + 1).prompt(), ..NewMessage::default() };
        self.client.call::<Accepted>(&ApiCall::post(thread_path(self.thread, "/messages"), &body)).await?;
        self.tasks_sent += 1;
        Ok(())
    }

    /// If the change takes text back, the page is also kept as it was, for the audit to find.
    fn apply(&mut self, change: Change) {
        let Some(page) = self.seen.last_mut() else { return };
        if takes_text_back(page, &change) {
            let before = page.clone();
            page.apply(change);
            self.seen.insert(0, before);
        } else {
            page.apply(change);
        }
    }

    /// Approves every request, and continues a thread that abide has given up on. What the user sees may be
    /// out of date, so a refusal means nothing. The audit finds what was not done.
    async fn unblock(&self, thread: &ThreadView) {
        let allow = NewAnswer { answer: Answer::Allow { scope: Scope::Once }, env: None };
        for request in &thread.requests {
            let call = ApiCall::post(thread_path(self.thread, &format!("/requests/{}", request.id)), &allow);
            let _ = self.client.call::<Accepted>(&call).await;
        }
        // abide rightly gives up on an agent that is killed three times in a row.
        if thread.pause.as_ref().is_some_and(|pause| pause.reason == PauseReason::TooManyAttempts) {
            let call = ApiCall::post(thread_path(self.thread, "/continue"), &Continue::default());
            let _ = self.client.call::<Accepted>(&call).await;
        }
    }
}

fn newest_started_task(page: &Page) -> Option<Task> {
    let prompt = page.responses.last()?.prompt.as_ref()?;
    Task::from_prompt(prompt)
}

/// Whether the change replaces a message with a text that does not start with the old one.
fn takes_text_back(page: &Page, change: &Change) -> bool {
    let Change::Item { item: new, .. } = change else { return false };
    let mut items = page.responses.iter().rev().flat_map(|response| &response.items);
    let Some(old) = items.find(|old| old.id == new.id) else { return false };
    match (&old.content, &new.content) {
        (Content::Message { text: old_text, .. }, Content::Message { text: new_text, .. }) => {
            !new_text.starts_with(old_text)
        }
        _ => false,
    }
}
