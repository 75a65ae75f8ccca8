//! What the host's tasks share. They all run on one thread, and hold the lock only between awaits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use abide_core::Thread;
use abide_core::model::Time;
use abide_journal::ThreadNumber;
use abide_sys as sys;

use tokio::sync::{Notify, Semaphore, broadcast, watch};

use crate::attachments::Attachments;
use crate::config::Config;
use crate::devices::Devices;
use crate::engine::Engine;
use crate::environment::Environment;
use crate::feed::Published;
use crate::startup::Startup;
use crate::{Home, runner};
use abide_core::problem::Result;

/// Any commit is on the disk within a second.
const FLUSH_DELAY: Duration = Duration::from_millis(900);
/// How many commits a client may fall behind before it is caught up from the journal.
const FEED_DEPTH: usize = 512;
/// How many threads may be starting their agents again at once.
const CONTINUING_AT_ONCE: usize = 4;

/// How many threads with no agent keep their environment. The oldest get the login shell's.
const IDLE_ENVIRONMENTS: usize = 100;

pub struct Host {
    pub home: Home,
    /// This program, by the path that an upgrade replaces.
    pub program: PathBuf,
    pub url: String,
    pub token: String,
    pub devices: Devices,
    /// `None` for a commit that could not be put into words.
    pub feed: broadcast::Sender<Option<Arc<Published>>>,
    pub continuing: Semaphore,
    /// Held while a piece of a history is read and committed.
    pub importing: tokio::sync::Mutex<()>,
    /// Held while files are committed to a repository.
    pub committing: tokio::sync::Mutex<()>,
    /// How the program's file stood at the start.
    build: Option<(u64, SystemTime)>,
    pub phase: watch::Sender<Phase>,
    /// Sent whenever a thread or its runner gets a step further, for those who wait on one.
    pub progress: watch::Sender<()>,
    unflushed: Notify,
    state: Mutex<State>,
}

pub struct State {
    pub engine: Engine,
    pub startup: Startup,
    /// Each live thread has a runner, which this wakes.
    pub runners: BTreeMap<ThreadNumber, Arc<Notify>>,
    pub environments: BTreeMap<ThreadNumber, Environment>,
    /// The keepers that are this host's children, to be reaped.
    pub keepers: Vec<std::process::Child>,
}

impl State {
    /// The thread's own, or else that of the nearest thread that it works for.
    pub fn environment(&self, number: ThreadNumber) -> Result<Option<Environment>> {
        Ok(self.engine.lineage(number)?.iter().find_map(|number| self.environments.get(number)).cloned())
    }

    /// Gives a thread this environment for its next agent, if it has none or is to `replace` it.
    pub fn lend(&mut self, number: ThreadNumber, environment: Environment, replace: bool) {
        if self.environments.len() >= self.runners.len() + IDLE_ENVIRONMENTS {
            let is_idle = |other: &ThreadNumber| *other != number && !self.runners.contains_key(other);
            self.environments.extract_if(.., |other, _| is_idle(other)).next();
        }
        if replace || !self.environments.contains_key(&number) {
            self.environments.insert(number, environment);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Serving,
    /// Ending every agent, and then leaving.
    Stopping,
    /// `stopped` if the agents were ended; otherwise they work on under their keepers.
    Leaving {
        stopped: bool,
    },
}

pub fn now() -> Time {
    Time(sys::now_ms())
}

fn build_of(program: &Path) -> Option<(u64, SystemTime)> {
    let file = program.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
}

/// Does slow work away from the thread that the host's tasks share.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(std::io::Error::from)?
}

impl Host {
    pub fn new(
        home: Home,
        program: PathBuf,
        url: String,
        token: String,
        devices: Devices,
        engine: Engine,
        startup: Startup,
    ) -> Arc<Self> {
        let (runners, environments, keepers) = Default::default();
        Arc::new(Self {
            build: build_of(&program),
            importing: Default::default(),
            committing: Default::default(),
            home,
            program,
            url,
            token,
            devices,
            feed: broadcast::Sender::new(FEED_DEPTH),
            continuing: Semaphore::new(CONTINUING_AT_ONCE),
            phase: watch::Sender::new(Phase::Serving),
            progress: watch::Sender::new(()),
            unflushed: Notify::new(),
            state: Mutex::new(State { engine, startup, runners, environments, keepers }),
        })
    }

    /// A panic in one thread's work undoes its transaction and empties its cache, so the rest is sound.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs one call on the engine, then tells clients and runners what it committed.
    pub fn commit<T>(self: &Arc<Self>, change: impl FnOnce(&mut Engine) -> Result<T>) -> Result<T> {
        let mut state = self.state();
        let (result, mut alerts) = (change(&mut state.engine), Vec::new());
        for commit in std::mem::take(&mut state.engine.commits) {
            for (number, _) in commit.threads.iter().filter(|(_, changed)| changed.thread) {
                self.wake(&mut state, *number);
                self.progress.send_replace(());
            }
            alerts.extend(&commit.alerts);
            if self.feed.receiver_count() > 0 {
                let _ = self.feed.send(state.engine.publish(now(), commit).ok().map(Arc::new));
            }
        }
        if !state.engine.journal.is_flushed() {
            self.unflushed.notify_one();
        }
        drop(state);
        for (number, alert) in alerts {
            if let Err(error) = self.notify(number, alert) {
                tracing::warn!("cannot notify: {error}");
            }
        }
        result
    }

    /// Has the thread's runner look at it again, starting one if there is none.
    pub fn wake(self: &Arc<Self>, state: &mut State, number: ThreadNumber) {
        let start = || {
            let wake = Arc::new(Notify::new());
            tokio::spawn(runner::run(self.clone(), number, wake.clone()));
            wake
        };
        state.runners.entry(number).or_insert_with(start).notify_one();
    }

    pub fn wake_all(&self) {
        self.state().runners.values().for_each(|wake| wake.notify_one());
    }

    /// Waits until `done`, or for `patience` at most.
    pub async fn until(&self, patience: Duration, done: impl Fn(&State) -> bool) {
        let mut progress = self.progress.subscribe();
        let _ = tokio::time::timeout(patience, progress.wait_for(|()| done(&self.state()))).await;
    }

    /// Reads the configuration, and takes up its policy.
    pub fn config(&self) -> Result<Config> {
        let config = Config::load(&self.home)?;
        self.state().engine.policy = config.policy();
        Ok(config)
    }

    pub async fn environment_of(&self, number: ThreadNumber, thread: &Thread) -> Result<Environment> {
        // After a restart, an ancestor's keeper has it.
        let lineage = self.state().engine.lineage(number)?;
        for ancestor in lineage.into_iter().skip(1) {
            self.caught_up(Some(ancestor)).await;
        }
        let known = self.state().environment(number)?;
        match known {
            Some(environment) => Ok(environment),
            // A worktree may not be made yet, and direnv trusts only the project.
            None => Environment::of_login_shell(thread.project(), thread.environment.as_ref()).await,
        }
    }

    /// Whether an upgrade has replaced the program since this host started.
    pub fn is_outdated(&self) -> bool {
        build_of(&self.program) != self.build
    }

    pub fn attachments(&self) -> Attachments {
        Attachments(self.home.attachments())
    }

    /// Flushes the commits that nothing else has, after which keepers may drop their lines.
    pub async fn flush_regularly(self: Arc<Self>) {
        loop {
            self.unflushed.notified().await;
            tokio::time::sleep(FLUSH_DELAY).await;
            if let Err(error) = self.commit(Engine::flush) {
                tracing::warn!("cannot flush the journal: {error}");
            }
            self.wake_all();
        }
    }
}
