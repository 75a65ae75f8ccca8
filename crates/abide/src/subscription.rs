//! One thread's page and its changes, carried over any number of hosts with no gap and no repeat.

use std::time::Duration;

use abide_api::{Accepted, FeedEvent, Goodbye, Release, ThreadPage};
use abide_core::model::Id;
use abide_core::view::{Change, Content, ItemView, Page};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::sync::mpsc;

use crate::client::{ApiCall, Client, own_env, thread_path};
use crate::failure::Result;

/// After a host has left on purpose, whoever ended it gets this long to start the next.
const GRACE: Duration = Duration::from_secs(2);
const PAGE_ITEMS: usize = 200;

pub enum News {
    /// The thread, loaded afresh.
    Page(Box<Page>),
    Changes(Vec<Change>),
    HostAway,
    HostStopped,
}

pub struct Subscription<'a> {
    pub client: &'a Client,
    pub thread: &'a str,
    /// Whether to release the thread from each new host, as a command that wants work done does.
    pub releases: bool,
    /// A message whose response the page has to reach back to.
    pub reaching: Option<Id>,
}

impl Subscription<'_> {
    /// Sends news until the host is stopped, or nobody listens.
    pub async fn run(&self, news: mpsc::Sender<News>) -> Result<()> {
        let mut cursor = None;
        while !news.is_closed() {
            if self.releases {
                let release =
                    ApiCall::post(thread_path(self.thread, "/release"), &Release { env: own_env() });
                self.client.call::<Accepted>(&release).await?;
            }
            let from = match cursor.take() {
                Some(cursor) => cursor,
                None => {
                    let ThreadPage { page, cursor } = self.load().await?;
                    let _ = news.send(News::Page(page.into())).await;
                    cursor
                }
            };
            let call = ApiCall::get(thread_path(self.thread, "/events")).header("last-event-id", &from);
            cursor = Some(from);
            let last = match self.client.stream(&call).await? {
                Some(body) => self.read(body, &mut cursor, &news).await?,
                None => None,
            };
            match last {
                Some(FeedEvent::Reset) => cursor = None,
                Some(FeedEvent::Goodbye(Goodbye { stopped: true })) => {
                    let _ = news.send(News::HostStopped).await;
                    break;
                }
                goodbye => {
                    let _ = news.send(News::HostAway).await;
                    if goodbye.is_some() {
                        self.await_successor().await;
                    }
                }
            }
        }
        Ok(())
    }

    async fn await_successor(&self) {
        let successor = async {
            while self.client.starter.connect().is_none() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        let _ = tokio::time::timeout(GRACE, successor).await;
    }

    async fn load(&self) -> Result<ThreadPage> {
        let call = ApiCall::get(thread_path(self.thread, &format!("?limit={PAGE_ITEMS}")));
        let mut newest: ThreadPage = self.client.call(&call).await?;
        let is_short = |page: &Page| {
            page.responses.first().zip(self.reaching).is_some_and(|(first, message)| first.id > message)
        };
        while let Some(older) = newest.page.older.as_ref().filter(|_| is_short(&newest.page)) {
            let call = ApiCall::get(thread_path(
                self.thread,
                &format!("?limit={PAGE_ITEMS}&folded=true&before={older}"),
            ));
            newest.page.prepend(self.client.call::<ThreadPage>(&call).await?.page);
        }
        Ok(newest)
    }

    /// Passes on updates, and returns the event that ended the stream, if one did.
    async fn read(
        &self,
        mut body: Incoming,
        cursor: &mut Option<String>,
        news: &mpsc::Sender<News>,
    ) -> Result<Option<FeedEvent>> {
        let mut unparsed = Vec::new();
        while let Some(Ok(frame)) = body.frame().await {
            // JSON has no raw newline, so a blank line can only be the end of an event.
            for line in frame.into_data().unwrap_or_default().split_inclusive(|&byte| byte == b'\n') {
                unparsed.extend_from_slice(line);
                if !unparsed.ends_with(b"\n\n") {
                    continue;
                }
                match FeedEvent::decode(&String::from_utf8_lossy(&std::mem::take(&mut unparsed)))? {
                    Some(FeedEvent::Update(update)) => {
                        let mut changes: Vec<_> =
                            update.threads.into_iter().flat_map(|thread| thread.changes).collect();
                        self.fetch_diffs(&mut changes).await?;
                        *cursor = Some(update.cursor);
                        let _ = news.send(News::Changes(changes)).await;
                    }
                    Some(last) => return Ok(Some(last)),
                    None => {}
                }
            }
        }
        Ok(None)
    }

    /// The start of a diff says too little to be worth showing.
    async fn fetch_diffs(&self, changes: &mut [Change]) -> Result<()> {
        for change in changes {
            if let Change::Item { item, .. } = change
                && matches!(&item.content, Content::Tool(tool) if tool.clipped && tool.diff.is_some())
            {
                let call = ApiCall::get(thread_path(self.thread, &format!("/items/{}", item.id)));
                let whole: Option<ItemView> = self.client.call_if_running(&call).await?;
                whole.into_iter().for_each(|whole| **item = whole);
            }
        }
        Ok(())
    }
}
