//! One client's way through the feed, whatever carries it.

use std::sync::Arc;
use std::time::Duration;

use abide_journal::Cursor;
use tokio::sync::broadcast;

use super::guard::{UserCaller, unauthorized};
use crate::feed::{Published, Scope, json};
use crate::host::{Host, Phase, now};
use abide_api::Goodbye;
use abide_core::Problem;

/// A word this often lets both ends notice a dead connection.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub struct Follower {
    host: Arc<Host>,
    caller: UserCaller,
    scope: Scope,
    /// What the client has been sent. `None` if it gave a cursor that is none.
    pub cursor: Option<Cursor>,
    /// `None` while the client is behind.
    live: Option<broadcast::Receiver<Option<Arc<Published>>>>,
}

/// Each has its data as JSON.
pub enum Word {
    Update(String),
    Alive,
    /// Nothing follows the event of this name.
    Last(&'static str, String),
}

impl Word {
    pub fn refused(problem: &Problem) -> Self {
        Word::Last("refused", json(problem))
    }
}

impl Follower {
    pub fn new(host: Arc<Host>, caller: UserCaller, scope: Scope, cursor: Option<Cursor>) -> Self {
        Self { host, caller, scope, cursor, live: None }
    }

    pub async fn next(&mut self) -> Word {
        let quiet_until = tokio::time::Instant::now() + KEEP_ALIVE;
        let (mut phase, mut register) = (self.host.phase.subscribe(), self.host.devices.register.subscribe());
        loop {
            let Some(live) = &mut self.live else {
                return self.catch_up().map_or(Word::Last("reset", "{}".into()), Word::Update);
            };
            let device = self.caller.device.as_ref();
            let revoked =
                register.wait_for(|register| register.devices.iter().all(|known| Some(&known.id) != device));
            tokio::select! {
                biased;
                _ = revoked, if device.is_some() => return Word::refused(&unauthorized()),
                published = live.recv() => match published {
                    Ok(Some(published)) => {
                        self.cursor = Some(published.cursor.clone());
                        if let Some(update) = published.update(self.scope) {
                            return Word::Update(update);
                        }
                    }
                    Ok(None) | Err(_) => self.live = None,
                },
                phase = phase.wait_for(|phase| matches!(phase, Phase::Leaving { .. })) => {
                    let stopped = phase.is_ok_and(|phase| *phase == Phase::Leaving { stopped: true });
                    return Word::Last("goodbye", json(&Goodbye { stopped }));
                }
                () = tokio::time::sleep_until(quiet_until) => return Word::Alive,
            }
        }
    }

    /// Reads and subscribes under one lock, so that no commit falls between.
    fn catch_up(&mut self) -> Option<String> {
        let engine = &self.host.state().engine;
        let update = engine.catch_up(now(), self.cursor.as_ref()?, self.scope).ok()??;
        (self.cursor, self.live) = (Some(engine.journal.cursor().clone()), Some(self.host.feed.subscribe()));
        Some(json(&update))
    }
}
