//! The machines that threads work on. Another one is dialed when it is needed, and hung up on when it no longer is.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use abide_agents::Variables;
use abide_core::Thread;
use abide_core::model::{LOCAL, Time};
use abide_core::problem::{Problem, Result};
use abide_machine::{
    ByteStream, Dialing, DismissKeeper, KeeperId, Link, ListKeepers, LoginEnvironment, Machine,
    bare_environment,
};
use futures_util::future::try_join_all;
use tokio::sync::mpsc::UnboundedSender;

use crate::blocking::blocking;
use crate::clock::now;
use crate::config::{ConfigFile, MachineSettings};
use crate::home::Home;
use crate::store::Store;

/// A link that nothing uses is closed within this time, so that an idle host sends no heartbeats.
const IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(60);
/// A machine that is off is dialed again and again, and a login shell can take a second.
const ENVIRONMENT_LIFE: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Machines {
    pub local: Arc<dyn Machine>,
    home: Home,
    config: ConfigFile,
    store: Store,
    tool_calls: UnboundedSender<Box<dyn ByteStream>>,
    others: Arc<Mutex<BTreeMap<String, Arc<OtherMachine>>>>,
}

#[derive(Default)]
struct OtherMachine {
    /// It is held while the machine is dialed, so that all who want it share one attempt.
    line: tokio::sync::Mutex<Line>,
    last_contact: Mutex<Option<Time>>,
}

#[derive(Default)]
struct Line {
    link: Option<(Arc<Link>, MachineSettings)>,
    last_failure: Option<(Instant, Problem)>,
    environment: Option<(Instant, Variables)>,
}

impl Machines {
    /// `tool_calls` is given each connection that an agent's tools on another machine make to the host.
    pub fn new(
        local: Arc<dyn Machine>,
        home: Home,
        config: ConfigFile,
        store: Store,
        tool_calls: UnboundedSender<Box<dyn ByteStream>>,
    ) -> Self {
        Self { local, home, config, store, tool_calls, others: Arc::default() }
    }

    pub async fn of(&self, thread: &Thread) -> Result<Arc<dyn Machine>> {
        self.named(thread.machine()).await
    }

    /// Dials the machine if there is no link to it. A link that has only just gone silent still counts.
    pub async fn named(&self, name: &str) -> Result<Arc<dyn Machine>> {
        if name == LOCAL {
            return Ok(Arc::clone(&self.local));
        }
        let asked_at = Instant::now();
        let settings = self.config.last_good().await?.machine(name)?;
        let other = self.other(name);
        let mut line = other.line.lock().await;
        if let Some((link, dialed_with)) = &line.link
            && !link.is_lost()
            && *dialed_with == settings
        {
            return Ok(Arc::clone(link) as _);
        }
        if let Some((failed_at, problem)) = &line.last_failure
            && *failed_at > asked_at
        {
            return Err(problem.clone());
        }

        match self.dial(name, settings.clone(), &mut line).await {
            Ok(link) => {
                line.link = Some((Arc::clone(&link), settings));
                tokio::spawn(hang_up_in_the_end(Arc::clone(&other), Arc::clone(&link)));
                Ok(link)
            }
            Err(problem) => {
                line.last_failure = Some((Instant::now(), problem.clone()));
                Err(problem)
            }
        }
    }

    /// The same, but it makes sure that the machine answers now.
    pub async fn answering(&self, name: &str) -> Result<Arc<dyn Machine>> {
        let machine = self.named(name).await?;
        machine.ask(ListKeepers).await?;
        Ok(machine)
    }

    /// When anything last came from the machine, as of the end of its last link.
    pub fn last_contact(&self, name: &str) -> Option<Time> {
        *self.other(name).last_contact.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn other(&self, name: &str) -> Arc<OtherMachine> {
        let mut others = self.others.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(others.entry(name.into()).or_default())
    }

    async fn dial(&self, name: &str, settings: MachineSettings, line: &mut Line) -> Result<Arc<Link>> {
        line.environment.take_if(|(found_at, _)| found_at.elapsed() > ENVIRONMENT_LIFE);
        let env = match &line.environment {
            Some((_, env)) => env.clone(),
            None => {
                let request = LoginEnvironment { dir: "/".into(), session: Variables::new() };
                let env = self.local.ask(request).await.unwrap_or_else(|_| bare_environment());
                line.environment = Some((Instant::now(), env.clone()));
                env
            }
        };
        let home = self.home.clone();
        // Two names may lead to one computer, where each then needs a place of its own.
        let host_id = format!("{}-{}", blocking(move || Ok(home.id()?)).await?, as_file_name(name));
        let MachineSettings { address, binary } = settings;
        let dialing = Dialing { name: name.into(), address, binary, host_id, env };
        let link = Arc::new(Link::dial(&dialing, self.tool_calls.clone()).await?);

        // An abandoned agent is ended before anything else is done there.
        let machine: Arc<dyn Machine> = Arc::clone(&link) as _;
        let strays = self.stray_keepers(&machine).await?;
        try_join_all(strays.into_iter().map(|keeper| machine.ask(DismissKeeper(keeper)))).await?;
        Ok(link)
    }

    /// The keepers on a machine that no thread there has. This is asked before any launch on it. It fails if any live
    /// thread cannot be read, since that one may own any keeper.
    pub async fn stray_keepers(&self, machine: &Arc<dyn Machine>) -> Result<BTreeSet<KeeperId>> {
        let mut strays = BTreeSet::from_iter(machine.ask(ListKeepers).await?);
        let name = machine.name().to_owned();
        let found = self.store.change(move |engine, _| {
            for number in engine.journal.reader().live()? {
                let keeper_there = |thread: &Thread| {
                    let process = thread.process.as_ref()?;
                    (thread.machine() == name).then(|| KeeperId::new(&thread.id, process.id))
                };
                // A launch that is not prepared yet has no keeper. One with its name is from before a restore.
                if let Some(keeper) = engine.look(number, keeper_there)?
                    && engine.journal.reader().link(number)?.is_some()
                {
                    strays.remove(&keeper);
                }
            }
            Ok(strays)
        });
        found.await
    }
}

/// The name goes into a shell's script, and then into a path.
pub fn as_file_name(name: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() { char::from(byte).to_string() } else { format!("-{byte:02x}") }
    };
    name.bytes().map(escape).collect()
}

async fn hang_up_in_the_end(other: Arc<OtherMachine>, link: Arc<Link>) {
    let is_current = |line: &Line| line.link.as_ref().is_some_and(|(current, _)| Arc::ptr_eq(current, &link));
    loop {
        tokio::select! {
            _ = link.until_lost() => {}
            () = tokio::time::sleep(IDLE_CHECK_INTERVAL) => {}
        }
        let last_contact = now().minus(link.silent_for().as_millis() as u64);
        *other.last_contact.lock().unwrap_or_else(PoisonError::into_inner) = Some(last_contact);

        let mut line = other.line.lock().await;
        // This task holds the link, and so does the line.
        let is_unused = Arc::strong_count(&link) <= 2;
        if link.is_lost() || is_unused || !is_current(&line) {
            if is_current(&line) {
                line.link = None;
            }
            return;
        }
    }
}
