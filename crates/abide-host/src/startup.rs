//! What a starting host does about the threads that it finds live. It writes no rules of its own: each
//! gets a runner like any other, which finds its keeper alive or dead.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use abide_core::Input;
use abide_core::model::{Id, Time};
use abide_core::view::ThreadState;
use abide_journal::ThreadNumber;
use futures_util::FutureExt;

use crate::host::{Host, State, now};
use crate::runner;
use abide_api::{Receipt, ThreadName};
use abide_core::problem::Result;

/// How long a call waits for keepers' logs to be read before it is answered from what is stored.
const ADOPTION_PATIENCE: Duration = Duration::from_secs(3);

/// Why a host was started.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// To have work go on: every thread is released.
    Work,
    /// By a command that needed a host. Threads whose agents are dead are held.
    Look,
    /// By a keeper, after a crash. What was held stays so, and the rest goes on.
    Revive,
}

pub struct Startup {
    pub start: Start,
    pub at: Time,
    began: Instant,
    found: BTreeMap<ThreadNumber, Found>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Found {
    /// It had this agent process, which has yet to be heard from.
    Unheard(Id),
    Alive,
    Dead,
    Continued,
}

impl Startup {
    pub fn new(start: Start) -> Self {
        Self { start, at: now(), began: Instant::now(), found: BTreeMap::new() }
    }

    pub fn is_unheard(&self, number: ThreadNumber) -> bool {
        matches!(self.found.get(&number), Some(Found::Unheard(_)))
    }

    pub fn forget(&mut self, number: ThreadNumber) {
        self.found.remove(&number);
    }

    /// Notes what has become of a thread that was found live.
    pub fn learn(&mut self, number: ThreadNumber, news: Found) {
        if let Some(found) = self.found.get_mut(&number)
            && matches!((*found, news), (Found::Unheard(_), _) | (Found::Dead, Found::Continued))
        {
            *found = news;
        }
    }
}

impl Host {
    /// One thread never blocks the start: what fails here is logged, and its runner tries again.
    pub fn take_over(self: &Arc<Self>) -> Result<()> {
        self.recall_stops()?;
        let (live, start) = {
            let state = self.state();
            (state.engine.journal.reader().live()?, state.startup.start)
        };
        let mut keeper_dirs = Vec::new();
        for number in live {
            let mut state = self.state();
            let process =
                state.engine.look(number, |thread| Some((thread.id.clone(), thread.process.as_ref()?.id)));
            let process = process.inspect_err(|error| tracing::error!("cannot read a thread: {error}"));
            keeper_dirs.push(
                process
                    .as_ref()
                    .map(|p| p.as_ref().map(|(thread, id)| self.home.keeper_dir(thread, *id)))
                    .map_err(drop),
            );
            state
                .startup
                .found
                .insert(number, process.ok().flatten().map_or(Found::Dead, |(_, id)| Found::Unheard(id)));
            self.wake(&mut state, number);
            drop(state);
            match start {
                Start::Look => self.try_input(number, Input::Hold),
                Start::Work => self.try_input(number, Input::Release),
                Start::Revive => {}
            }
        }
        // A thread that cannot be read may own any keeper.
        if let Ok(keeper_dirs) = keeper_dirs.into_iter().collect::<std::result::Result<Vec<_>, ()>>() {
            for entry in fs::read_dir(self.home.keepers())?.flatten() {
                if keeper_dirs.iter().flatten().all(|keeper_dir| keeper_dir.dir() != entry.path()) {
                    let (host, keeper_dir) = (self.clone(), abide_keeper::KeeperDir::new(entry.path()));
                    tokio::spawn(runner::dismiss(keeper_dir).map(move |()| host.progress.send_replace(())));
                }
            }
        }
        Ok(())
    }

    /// What `abide host start` asks of a host that is running already.
    pub fn release_all(self: &Arc<Self>) -> Result<()> {
        let live = {
            let mut state = self.state();
            state.startup.start = Start::Work;
            state.engine.journal.reader().live()?
        };
        live.into_iter().for_each(|number| self.try_input(number, Input::Release));
        Ok(())
    }

    pub fn try_input(self: &Arc<Self>, number: ThreadNumber, input: Input) {
        if let Err(error) = self.commit(|engine| engine.input(now(), number, input.clone())) {
            tracing::warn!("cannot store {input:?}: {error}");
        }
    }

    /// Waits until what happened while no host ran is in the journal, for one thread or for all.
    pub async fn caught_up(&self, only: Option<ThreadNumber>) {
        let patience = ADOPTION_PATIENCE.saturating_sub(self.state().startup.began.elapsed());
        let is_heard = |state: &State| match only {
            Some(number) => !state.startup.is_unheard(number),
            None => !state.startup.found.values().any(|found| matches!(found, Found::Unheard(_))),
        };
        if !patience.is_zero() {
            self.until(patience, is_heard).await;
        }
    }

    /// A stop on a full disk is an empty file, which takes no room. Its name says which event it follows,
    /// so that it is void once anything else has been stored.
    pub fn stop_without_room(self: &Arc<Self>, number: ThreadNumber) -> Result<()> {
        let mut state = self.state();
        let mut names = Vec::new();
        for number in state.engine.stop_unstored(now(), number)? {
            let at = state.engine.unstored_stops[&number];
            self.wake(&mut state, number);
            names.push(
                state
                    .engine
                    .look(number, |thread| format!("{}.{}.{}", thread.id, thread.last_event, at.0))?,
            );
        }
        names.iter().try_for_each(|name| fs::File::create(self.home.stops().join(name)).map(drop))?;
        Ok(fs::File::open(self.home.stops())?.sync_all()?)
    }

    fn recall_stops(&self) -> Result<()> {
        let engine = &mut self.state().engine;
        for entry in fs::read_dir(self.home.stops())?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let [thread, after, at] = name.split('.').collect::<Vec<_>>()[..] else { continue };
            match engine.find(thread) {
                Ok((number, _))
                    if engine.look(number, |thread| thread.last_event.to_string() == after) == Ok(true) =>
                {
                    engine.unstored_stops.insert(number, at.parse().map_or(now(), Time));
                }
                _ => fs::remove_file(entry.path())?,
            }
        }
        Ok(())
    }

    pub fn receipt(&self) -> Result<Receipt> {
        let (state, mut receipt) = (self.state(), Receipt::default());
        for (&number, &found) in &state.startup.found {
            let Ok((name, needs_user, is_working)) = state.engine.look(number, |thread| {
                (
                    ThreadName { id: thread.id.clone(), title: thread.title.clone() },
                    thread.needs_user(),
                    thread.settled().is_none() && thread.state() != ThreadState::Paused,
                )
            }) else {
                continue;
            };
            receipt.waiting.extend(needs_user.then(|| name.clone()));
            match found {
                Found::Alive => receipt.kept_alive.push(name),
                Found::Continued => receipt.continued.push(name),
                Found::Dead if is_working => receipt.continued.push(name),
                Found::Dead | Found::Unheard(_) => {}
            }
        }
        Ok(receipt)
    }
}
