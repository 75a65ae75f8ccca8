//! The user of one thread in a drill, who sends job after job, approves what is asked, and watches.

use std::path::Path;
use std::time::Duration;

use abide_api::{Accepted, Continue, NewAnswer, NewMessage, NewThread};
use abide_core::model::{Answer, PauseReason};
use abide_core::view::{Change, Content, ItemView, Page, ThreadView};
use tokio::sync::mpsc;

use super::agent;
use super::job::Job;
use crate::client::{ApiCall, Client, thread_path};
use crate::failure::Result;
use crate::subscription::{News, Subscription};

/// A thread that shows nothing new for this long is stuck, and its unfinished jobs are lost.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Account {
    /// How many the host acknowledged.
    pub jobs: u32,
    /// What following the feed showed. There is another each time that it said to load afresh, and the last is the newest.
    pub seen: Vec<Page>,
    /// The whole thread, loaded at the end.
    pub stored: Page,
}

impl Account {
    pub fn continuations(&self) -> usize {
        let items = self.stored.responses.iter().flat_map(|response| &response.items);
        items.filter(|item| matches!(item.content, Content::Restart { .. })).count()
    }
}

pub async fn work(client: &Client, dir: &Path, is_over: impl Fn() -> bool) -> Result<Account> {
    std::fs::create_dir(dir)?;
    let (dir, agent) = (dir.display().to_string(), Some(agent::NAME.into()));
    let first = NewThread { prompt: Job(1).prompt(), dir, agent, ..NewThread::default() };
    let Accepted { id, .. } = client.call(&ApiCall::post("/api/threads".into(), &first)).await?;

    let (sender, news) = mpsc::channel(64);
    let subscription = Subscription { client, thread: &id, releases: true, reaching: None };
    let mut user = User { client, thread: &id, jobs: 1, seen: Vec::new() };
    tokio::select! {
        ended = subscription.run(sender) => ended?,
        ended = user.attend(news, is_over) => ended?,
    }
    let stored = client.call(&ApiCall::get(thread_path(&id, "/export?json=true"))).await?;
    Ok(Account { jobs: user.jobs, seen: user.seen, stored })
}

struct User<'a> {
    client: &'a Client,
    thread: &'a str,
    jobs: u32,
    seen: Vec<Page>,
}

impl User<'_> {
    async fn attend(&mut self, mut news: mpsc::Receiver<News>, is_over: impl Fn() -> bool) -> Result<()> {
        while let Ok(Some(latest)) = tokio::time::timeout(PATIENCE, news.recv()).await {
            match (latest, self.seen.last_mut()) {
                (News::Page(page), _) => self.seen.push(*page),
                (News::Changes(changes), Some(_)) => changes.into_iter().for_each(|change| self.see(change)),
                _ => continue,
            }
            let Some(Page { thread, responses, .. }) = self.seen.last() else { continue };
            self.oblige(thread).await;
            let newest = responses.last().and_then(|response| Job::named_by(response.prompt.as_ref()?));
            if newest != Some(Job(self.jobs)) {
                continue;
            }
            // One job always waits in the queue behind the one at work.
            if !is_over() {
                let next = NewMessage { prompt: Job(self.jobs + 1).prompt(), ..NewMessage::default() };
                self.client
                    .call::<Accepted>(&ApiCall::post(thread_path(self.thread, "/messages"), &next))
                    .await?;
                self.jobs += 1;
            } else if thread.settled.is_some() && thread.requests.is_empty() && thread.pause.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// A page from which a change takes text back is kept as it was, for the audit to find.
    fn see(&mut self, change: Change) {
        let Some(page) = self.seen.last_mut() else { return };
        let takes_back = |new: &ItemView| {
            let mut items = page.responses.iter().rev().flat_map(|response| &response.items);
            match (items.find(|old| old.id == new.id).map(|old| &old.content), &new.content) {
                (Some(Content::Message { text: old, .. }), Content::Message { text, .. }) => {
                    !text.starts_with(old)
                }
                _ => false,
            }
        };
        let before = matches!(&change, Change::Item { item, .. } if takes_back(item)).then(|| page.clone());
        page.apply(change);
        before.into_iter().for_each(|before| self.seen.insert(0, before));
    }

    /// What it sees may be out of date, so a refusal means nothing. The audit finds what was not done.
    async fn oblige(&self, thread: &ThreadView) {
        let allow = NewAnswer { answer: Answer::Allow { scope: Default::default() }, env: None };
        let answers = thread.requests.iter().map(|request| format!("/requests/{}", request.id));
        let mut calls: Vec<_> =
            answers.map(|route| ApiCall::post(thread_path(self.thread, &route), &allow)).collect();
        // abide rightly gives up on an agent that is killed three times in a row.
        if thread.pause.as_ref().is_some_and(|pause| pause.reason == PauseReason::TooManyAttempts) {
            calls.push(ApiCall::post(thread_path(self.thread, "/continue"), &Continue::default()));
        }
        for call in calls {
            let _ = self.client.call::<Accepted>(&call).await;
        }
    }
}
