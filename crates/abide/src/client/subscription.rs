//! One thread's page and its changes, carried over any number of hosts with no gap and no repeat.

use abide_api::client::{ApiCall, thread_path};
use abide_api::{Accepted, CallerEnv, Release, ThreadPage, Update};
use abide_core::model::{Id, ToolState};
use abide_core::view::{Change, Content, ItemView, Page};
use tokio::sync::mpsc;

use super::Client;
use super::feed::{StreamEnd, is_host_stopped, read_feed, wait_for_next_host, wait_out_stop};
use crate::failure::Result;

pub const PAGE_ITEMS: usize = 200;

pub enum ThreadEvent {
    /// The thread was loaded afresh.
    Loaded(Box<Page>),
    Changed(Vec<Change>),
    /// The host went away, and the subscription is looking for the next.
    HostAway,
    /// The user stopped the host. No event follows until someone else starts one.
    HostStopped,
}

pub struct Subscription<'a> {
    pub client: &'a Client,
    pub thread: &'a str,
    /// Whether to ask each new host to let the thread's work go on, as a command that wants work done does.
    pub releases_thread: bool,
    /// A message whose response the loaded page has to reach back to.
    pub back_to_message: Option<Id>,
    pub loading: Loading,
}

#[derive(Clone, Copy)]
pub enum Loading {
    Unfolded,
    /// The responses that have ended come in their folded form, and the first page has this many at most.
    Folded {
        first_responses: usize,
    },
}

impl Subscription<'_> {
    /// Sends events until nobody listens.
    pub async fn run(&self, events: mpsc::Sender<ThreadEvent>) -> Result<()> {
        let mut resume_from = None;
        let mut is_first_page = true;
        // A send fails only when nobody listens, which this condition then notices.
        while !events.is_closed() {
            if is_host_stopped(self.client) {
                let _ = events.send(ThreadEvent::HostStopped).await;
                wait_out_stop(self.client).await;
                continue;
            }
            if self.releases_thread {
                self.client.call::<Accepted>(&release_call(self.thread)).await?;
            }
            let mut cursor = match resume_from {
                Some(cursor) => cursor,
                None => {
                    let loaded = self.load(is_first_page).await?;
                    is_first_page = false;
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
                    wait_out_stop(self.client).await;
                }
                StreamEnd::HostLeft => {
                    let _ = events.send(ThreadEvent::HostAway).await;
                    wait_for_next_host(self.client).await;
                }
                StreamEnd::ConnectionLost => {
                    let _ = events.send(ThreadEvent::HostAway).await;
                }
            }
        }
        Ok(())
    }

    async fn load(&self, is_first_page: bool) -> Result<ThreadPage> {
        let options = match self.loading {
            Loading::Unfolded => String::new(),
            Loading::Folded { first_responses } if is_first_page => {
                format!("&folded=true&responses={first_responses}")
            }
            // A later page has to reach back to what was last seen.
            Loading::Folded { .. } => "&folded=true".into(),
        };
        let mut loaded = self.fetch_page(&format!("?limit={PAGE_ITEMS}{options}")).await?;
        while let Some(before) = &loaded.page.older
            && self.starts_too_late(&loaded.page)
        {
            let older = self.fetch_page(&format!("?limit={PAGE_ITEMS}&folded=true&before={before}")).await?;
            loaded.page.prepend(older.page);
        }
        // The work of earlier responses is not printed.
        if let Some(last) = loaded.page.responses.last_mut() {
            for item in &mut last.items {
                self.complete_if_clipped(item).await?;
            }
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
        let forward = async |update: Update| {
            let mut changes: Vec<Change> =
                update.threads.into_iter().flat_map(|thread| thread.changes).collect();
            for change in &mut changes {
                if let Change::Item { item, .. } = change {
                    self.complete_if_clipped(item).await?;
                }
            }
            *cursor = update.cursor;
            let _ = events.send(ThreadEvent::Changed(changes)).await;
            Ok(())
        };
        read_feed(self.client, &call, forward).await
    }

    /// The host clips a long output. The start of a diff says too little to be worth showing, and the error of a
    /// call that failed is at its end.
    async fn complete_if_clipped(&self, item: &mut ItemView) -> Result<()> {
        let Content::Tool(tool) = &item.content else { return Ok(()) };
        let needs_whole = tool.diff.is_some() || tool.state == ToolState::Failed;
        if tool.clipped
            && needs_whole
            && let Some(whole) = self.client.call_if_running(&item_call(self.thread, item.id)).await?
        {
            *item = whole;
        }
        Ok(())
    }
}

/// Fetches an item with nothing clipped.
pub fn item_call(thread: &str, item: Id) -> ApiCall {
    ApiCall::get(thread_path(thread, &format!("/items/{item}")))
}

/// Lets the thread's work go on, if a new host holds it.
pub fn release_call(thread: &str) -> ApiCall {
    ApiCall::post(thread_path(thread, "/release"), &Release { env: Some(CallerEnv::of_this_process()) })
}
