//! One thread's page and its changes, carried over any number of hosts with no gap and no repeat.

use std::time::Duration;

use abide_api::client::{ApiCall, thread_path};
use abide_api::{Accepted, CallerEnv, FeedEvent, Release, ThreadPage};
use abide_core::model::Id;
use abide_core::view::{Change, Content, ItemView, Page};
use tokio::sync::mpsc;

use super::Client;
use crate::failure::Result;

/// After a host has left on purpose, whoever ended it gets this long to start the next.
const NEXT_HOST_TIMEOUT: Duration = Duration::from_secs(2);
const NEXT_HOST_POLL_INTERVAL: Duration = Duration::from_millis(20);
const PAGE_ITEMS: usize = 200;

pub enum ThreadEvent {
    /// The thread was loaded afresh.
    Loaded(Box<Page>),
    Changed(Vec<Change>),
    /// The host went away, and the subscription is looking for the next.
    HostAway,
    /// The user stopped the host. No event follows this one.
    HostStopped,
}

pub struct Subscription<'a> {
    pub client: &'a Client,
    pub thread: &'a str,
    /// Whether to ask each new host to let the thread's work go on, as a command that wants work done does.
    pub releases_thread: bool,
    /// A message whose response the loaded page has to reach back to.
    pub back_to_message: Option<Id>,
}

/// Why one host's event stream ended.
enum StreamEnd {
    /// The cursor cannot be followed on from, so the thread has to be loaded afresh.
    Reset,
    HostStopped,
    /// The host left on purpose, and another is expected.
    HostLeft,
    ConnectionLost,
}

impl Subscription<'_> {
    /// Sends events until the host is stopped, or nobody listens.
    pub async fn run(&self, events: mpsc::Sender<ThreadEvent>) -> Result<()> {
        let mut resume_from = None;
        // A send fails only when nobody listens, which this condition then notices.
        while !events.is_closed() {
            if self.releases_thread {
                self.release().await?;
            }
            let mut cursor = match resume_from {
                Some(cursor) => cursor,
                None => {
                    let loaded = self.load().await?;
                    let _ = events.send(ThreadEvent::Loaded(loaded.page.into())).await;
                    loaded.cursor
                }
            };
            let end = self.forward_changes(&mut cursor, &events).await?;
            resume_from = Some(cursor);
            match end {
                StreamEnd::Reset => resume_from = None,
                StreamEnd::HostStopped => {
                    let _ = events.send(ThreadEvent::HostStopped).await;
                    break;
                }
                StreamEnd::HostLeft => {
                    let _ = events.send(ThreadEvent::HostAway).await;
                    self.wait_for_next_host().await;
                }
                StreamEnd::ConnectionLost => {
                    let _ = events.send(ThreadEvent::HostAway).await;
                }
            }
        }
        Ok(())
    }

    async fn release(&self) -> Result<Accepted> {
        let body = Release { env: Some(CallerEnv::of_this_process()) };
        self.client.call(&ApiCall::post(thread_path(self.thread, "/release"), &body)).await
    }

    /// If no host comes in time, the next call starts one.
    async fn wait_for_next_host(&self) {
        let host_listens = async {
            while self.client.launcher.connect().is_none() {
                tokio::time::sleep(NEXT_HOST_POLL_INTERVAL).await;
            }
        };
        let _ = tokio::time::timeout(NEXT_HOST_TIMEOUT, host_listens).await;
    }

    async fn load(&self) -> Result<ThreadPage> {
        let mut loaded = self.fetch_page(&format!("?limit={PAGE_ITEMS}")).await?;
        while let Some(before) = &loaded.page.older
            && self.starts_too_late(&loaded.page)
        {
            let older = self.fetch_page(&format!("?limit={PAGE_ITEMS}&folded=true&before={before}")).await?;
            loaded.page.prepend(older.page);
        }
        Ok(loaded)
    }

    async fn fetch_page(&self, query: &str) -> Result<ThreadPage> {
        self.client.call(&ApiCall::get(thread_path(self.thread, query))).await
    }

    fn starts_too_late(&self, page: &Page) -> bool {
        match (page.responses.first(), self.back_to_message) {
            (Some(first), Some(message)) => first.id > message,
            _ => false,
        }
    }

    /// Passes on one host's changes after `cursor`, and moves `cursor` along with them.
    async fn forward_changes(
        &self,
        cursor: &mut String,
        events: &mpsc::Sender<ThreadEvent>,
    ) -> Result<StreamEnd> {
        let call = ApiCall::thread_events(self.thread, cursor);
        let Some(body) = self.client.stream(&call).await? else { return Ok(StreamEnd::ConnectionLost) };
        let mut feed = body.events();
        while let Some(event) = feed.next().await? {
            match event {
                FeedEvent::Update(update) => {
                    let mut changes: Vec<Change> =
                        update.threads.into_iter().flat_map(|thread| thread.changes).collect();
                    self.complete_clipped_diffs(&mut changes).await?;
                    *cursor = update.cursor;
                    let _ = events.send(ThreadEvent::Changed(changes)).await;
                }
                FeedEvent::Reset => return Ok(StreamEnd::Reset),
                FeedEvent::Goodbye(goodbye) if goodbye.stopped => return Ok(StreamEnd::HostStopped),
                FeedEvent::Goodbye(_) => return Ok(StreamEnd::HostLeft),
            }
        }
        Ok(StreamEnd::ConnectionLost)
    }

    /// The feed clips a long output, and the start of a diff says too little to be worth showing.
    async fn complete_clipped_diffs(&self, changes: &mut [Change]) -> Result<()> {
        for change in changes {
            if let Change::Item { item, .. } = change
                && matches!(&item.content, Content::Tool(tool) if tool.clipped && tool.diff.is_some())
            {
                let call = ApiCall::get(thread_path(self.thread, &format!("/items/{}", item.id)));
                if let Some(whole) = self.client.call_if_running::<ItemView>(&call).await? {
                    **item = whole;
                }
            }
        }
        Ok(())
    }
}
