//! One client's way through the feed, whatever carries it.
//!
//! A client that is up to date gets each commit as it is made. One that reconnects, or was too slow, is brought up
//! to date from the journal, and slows nobody.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use abide_api::Goodbye;
use abide_core::problem::{Problem, Result};
use abide_core::view::{Change, SentParts};
use abide_journal::{Cursor, ThreadNumber};
use serde_json::json;
use tokio::sync::broadcast;
use tokio::time::{Instant, sleep_until};

use super::guard::{UserCaller, unauthorized};
use crate::blocking::blocking;
use crate::host::Host;
use crate::phase::Phase;
use crate::store::{Published, PublishedThread};

/// An event this often lets both ends notice a dead connection.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// An update with more text than this is encoded away from the async thread.
const LONG_UPDATE_BYTES: usize = 64 << 10;

/// What a client follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    All,
    Thread(ThreadNumber),
    /// It follows every thread, but only what a list shows of it.
    Summaries,
}

pub struct Subscription {
    pub scope: Scope,
    /// What the client has. It is `None` if the client gave something that is no cursor.
    pub cursor: Option<Cursor>,
    /// Whether a change may leave out long parts that the client has been sent before.
    pub is_partial: bool,
}

pub enum FeedEvent {
    /// `json` is an [`abide_api::Update`].
    Update {
        cursor: Cursor,
        json: String,
    },
    Alive,
    /// Nothing follows this one.
    Last {
        name: &'static str,
        json: String,
    },
}

pub struct Follower {
    host: Arc<Host>,
    caller: UserCaller,
    cursor: Option<Cursor>,
    encoder: Encoder,
    /// It is `None` while the client is behind.
    live: Option<broadcast::Receiver<Arc<Published>>>,
}

/// Turns commits into the updates of one client.
struct Encoder {
    scope: Scope,
    /// The long parts that the client has of each thread. It is `None` unless the client takes partial changes.
    sent: Option<BTreeMap<ThreadNumber, SentParts>>,
}

impl FeedEvent {
    pub fn refused(problem: &Problem) -> Self {
        FeedEvent::Last { name: "refused", json: json!(problem).to_string() }
    }

    /// The client has to load afresh.
    pub fn reset() -> Self {
        FeedEvent::Last { name: "reset", json: "{}".into() }
    }

    fn goodbye(phase: Phase) -> Self {
        FeedEvent::Last { name: "goodbye", json: json!(Goodbye { stopped: phase.is_stopped() }).to_string() }
    }
}

impl Follower {
    pub fn new(
        host: Arc<Host>,
        caller: UserCaller,
        Subscription { scope, cursor, is_partial }: Subscription,
    ) -> Self {
        let encoder = Encoder { scope, sent: is_partial.then(BTreeMap::new) };
        Self { host, caller, cursor, encoder, live: None }
    }

    /// An update may be lost if this is cancelled, so the follower must then be dropped.
    pub async fn next(&mut self) -> FeedEvent {
        self.try_next().await.unwrap_or_else(|_| FeedEvent::reset())
    }

    async fn try_next(&mut self) -> Result<FeedEvent> {
        let quiet_until = Instant::now() + KEEP_ALIVE;
        loop {
            let Some(live) = &mut self.live else { return self.catch_up().await };
            let received = tokio::select! {
                biased;
                () = self.caller.until_revoked(&self.host) => return Ok(FeedEvent::refused(&unauthorized())),
                received = live.recv() => received,
                () = self.host.phase.until_leaving() => return Ok(FeedEvent::goodbye(self.host.phase.get())),
                () = sleep_until(quiet_until) => return Ok(FeedEvent::Alive),
            };
            match received {
                Ok(published) if self.has_already(&published) => {}
                Ok(published) if published.threads.is_some() => {
                    if let Some(update) = self.pass_on(published).await? {
                        return Ok(update);
                    }
                }
                _ => self.live = None,
            }
        }
    }

    /// It subscribes before it reads, so that no commit falls between. Those that it then gets twice, it passes over.
    async fn catch_up(&mut self) -> Result<FeedEvent> {
        let Some(since) = self.cursor.clone() else { return Ok(FeedEvent::reset()) };
        self.live = Some(self.host.store.follow());
        let mut encoder = self.encoder.take();
        let caught_up = self.host.store.read(move |views| {
            let only = if let Scope::Thread(number) = encoder.scope { Some(number) } else { None };
            let Some(threads) = views.catch_up(&since, only, encoder.scope == Scope::Summaries)? else {
                return Ok(None);
            };
            let threads: Vec<PublishedThread> = threads.into_iter().map(PublishedThread::from).collect();
            let cursor = views.reader.cursor()?;
            let json = encoder.encode(&cursor, &threads);
            Ok(Some((encoder, cursor, json)))
        });
        let Some((encoder, cursor, json)) = caught_up.await? else { return Ok(FeedEvent::reset()) };
        self.encoder = encoder;
        self.cursor = Some(cursor.clone());
        Ok(FeedEvent::Update { cursor, json })
    }

    fn has_already(&self, published: &Published) -> bool {
        let version = self.cursor.as_ref().map_or(0, |cursor| cursor.version);
        // News that is not stored has the version of the commit before it.
        published.cursor.version < version || published.cursor.version == version && published.is_stored
    }

    /// It gives `None` if the commit has nothing for this client.
    async fn pass_on(&mut self, published: Arc<Published>) -> Result<Option<FeedEvent>> {
        let cursor = published.cursor.clone();
        self.cursor = Some(cursor.clone());
        let threads = published.threads.as_deref().unwrap_or_default();
        let changes: Vec<&Change> =
            threads.iter().flat_map(|thread| self.encoder.changes_in_scope(thread)).collect();
        if changes.is_empty() {
            return Ok(None);
        }
        if changes.iter().map(|change| change.text_bytes()).sum::<usize>() <= LONG_UPDATE_BYTES {
            return Ok(Some(FeedEvent::Update { json: self.encoder.encode(&cursor, threads), cursor }));
        }
        let mut encoder = self.encoder.take();
        let encoded = blocking(move || {
            let json = encoder.encode(&published.cursor, published.threads.as_deref().unwrap_or_default());
            Ok((encoder, json))
        });
        let (encoder, json) = encoded.await?;
        self.encoder = encoder;
        Ok(Some(FeedEvent::Update { cursor, json }))
    }
}

impl Encoder {
    /// Moves the encoder out, for use on another thread.
    fn take(&mut self) -> Self {
        Self { scope: self.scope, sent: self.sent.take() }
    }

    fn changes_in_scope<'a>(&self, thread: &'a PublishedThread) -> &'a [Change] {
        match self.scope {
            Scope::Thread(only) if only != thread.number => &[],
            Scope::All | Scope::Thread(_) => &thread.changes,
            Scope::Summaries => thread.summary_changes(),
        }
    }

    /// The JSON of an [`abide_api::Update`]. A thread's part of it is shared with other clients wherever it can be.
    fn encode(&mut self, cursor: &Cursor, threads: &[PublishedThread]) -> String {
        let mut json = format!(r#"{{"cursor":"{cursor}","threads":["#);
        let mut separator = "";
        for thread in threads {
            let changes = self.changes_in_scope(thread);
            if changes.is_empty() {
                continue;
            }
            json += separator;
            separator = ",";
            match self.without_sent_parts(thread.number, changes) {
                Some(shorter) => json += &thread.json_of(&shorter),
                None if self.scope == Scope::Summaries => json += thread.summary_json(),
                None => json += thread.whole_json(),
            }
        }
        json + "]}"
    }

    /// It gives `None` if the changes are to be sent as they are.
    fn without_sent_parts(&mut self, number: ThreadNumber, changes: &[Change]) -> Option<Vec<Change>> {
        let sent = self.sent.as_mut()?;
        if !changes.iter().any(Change::has_long_parts) {
            if let Some(parts) = sent.get_mut(&number) {
                changes.iter().for_each(|change| parts.note_short(change));
            }
            return None;
        }
        let parts = sent.entry(number).or_default();
        let mut changes = changes.to_vec();
        for change in &mut changes {
            parts.leave_out(change);
        }
        Some(changes)
    }
}
