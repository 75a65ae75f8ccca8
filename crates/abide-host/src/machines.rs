//! The machines that threads work on. Another one is dialed when it is needed, and hung up on when it no longer is.

mod pods;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use abide_agents::Variables;
use abide_core::Thread;
use abide_core::model::{MachineId, Placement, Time};
use abide_core::problem::{Code, Problem, Result};
use abide_engine::Engine;
use abide_machine::{
    ByteStream, Dialing, DismissKeeper, KeeperId, Link, ListKeepers, LoginEnvironment, Machine,
    bare_environment,
};
use futures_util::future::try_join_all;
use tokio::sync::mpsc::UnboundedSender;

use crate::blocking::blocking;
use crate::clock::now;
use crate::clusters::{Clusters, HOST_ID_IN_POD};
use crate::config::{ConfigFile, MachineSettings, Way};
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
    others: Arc<Mutex<BTreeMap<MachineId, Arc<OtherMachine>>>>,
    clusters: Clusters,
    /// The login shell's, for `ssh` and `kubectl`, and when it was found.
    environment: Arc<tokio::sync::Mutex<Option<(Instant, Variables)>>>,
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
    /// Whether it leads to a pod, and a task is waiting to scale that to zero.
    is_pod_watched: bool,
}

impl Line {
    /// The line holds the link, and so does the task that hangs up.
    fn is_in_use(&self) -> bool {
        self.link.as_ref().is_some_and(|(link, _)| Arc::strong_count(link) > 2)
    }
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
        let clusters = Clusters::new(home.clone());
        Self {
            local,
            home,
            config,
            store,
            tool_calls,
            others: Arc::default(),
            clusters,
            environment: Arc::default(),
        }
    }

    pub async fn of(&self, thread: &Thread) -> Result<Arc<dyn Machine>> {
        self.reach(&thread.machine_id()).await
    }

    /// It fails for a cluster, which is no one machine.
    pub async fn named(&self, name: &str) -> Result<Arc<dyn Machine>> {
        self.reach(&MachineId::named(name)).await
    }

    /// Dials the machine if there is no link to it, which starts a pod that is not running. A link that has only just
    /// gone silent still counts.
    pub async fn reach(&self, id: &MachineId) -> Result<Arc<dyn Machine>> {
        if id.is_local() {
            return Ok(Arc::clone(&self.local));
        }
        let asked_at = Instant::now();
        let settings = self.config.last_good().await?.machine(&id.name)?;
        let other = self.other(id);
        let mut line = other.line.lock().await;
        if let Some((link, dialed_with)) = &line.link
            && !link.is_lost()
            // A change of settings is for a thread's next pod.
            && (*dialed_with == settings || id.pod.is_some())
        {
            return Ok(Arc::clone(link) as _);
        }
        if let Some((failed_at, problem)) = &line.last_failure
            && *failed_at > asked_at
        {
            return Err(problem.clone());
        }

        self.stop_pod_in_the_end(id, &mut line);
        match self.dial(id, settings.clone()).await {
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
    pub async fn answering(&self, id: &MachineId) -> Result<Arc<dyn Machine>> {
        let machine = self.reach(id).await?;
        machine.ask(ListKeepers).await?;
        Ok(machine)
    }

    /// The link to the machine, if it has one already.
    pub fn linked(&self, id: &MachineId) -> Option<Arc<dyn Machine>> {
        let other = self.others.lock().unwrap_or_else(PoisonError::into_inner).get(id).cloned()?;
        let line = other.line.try_lock().ok()?;
        let (link, _) = line.link.as_ref().filter(|(link, _)| !link.is_lost())?;
        Some(Arc::clone(link) as _)
    }

    /// Where on the machine with this name a thread would go, once that is known to answer. It is `None` for the
    /// host's own. In a cluster that is a new pod, of which nothing is made yet.
    pub async fn choose_placement(
        &self,
        name: &str,
        thread: &str,
        project: &str,
    ) -> Result<Option<Placement>> {
        let (pod, home) = match self.config.last_good().await?.cluster(name) {
            Some(settings) => (Some(self.choose_pod(name, &settings, thread).await?), pods::home_in_pod()),
            None if MachineId::named(name).is_local() => return Ok(None),
            None => (None, self.answering(&MachineId::named(name)).await?.home().display().to_string()),
        };
        Ok(Some(Placement { machine: name.into(), pod, home, project: Some(project.into()) }))
    }

    /// Whether the user has taken the machine out of the configuration. A file with a mistake in it does not say.
    pub async fn is_removed(&self, id: &MachineId) -> bool {
        !id.is_local() && self.config.load().await.is_ok_and(|config| config.machine(&id.name).is_err())
    }

    /// When anything last came from the machine, as of the end of its last link.
    pub fn last_contact(&self, id: &MachineId) -> Option<Time> {
        *self.other(id).last_contact.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn other(&self, id: &MachineId) -> Arc<OtherMachine> {
        let mut others = self.others.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(others.entry(id.clone()).or_default())
    }

    /// It was found at most `max_age` ago.
    async fn environment(&self, max_age: Duration) -> Variables {
        let mut known = self.environment.lock().await;
        if let Some((found_at, env)) = &*known
            && found_at.elapsed() < max_age
        {
            return env.clone();
        }
        let env = environment_for_dialing(&self.local).await;
        *known = Some((Instant::now(), env.clone()));
        env
    }

    async fn dial(
        &self,
        id: &MachineId,
        MachineSettings { way, binary }: MachineSettings,
    ) -> Result<Arc<Link>> {
        let name = &id.name;
        let (shell, host_id) = match (way, &id.pod) {
            (_, Some(_)) => (self.open_shell_in_pod(id).await?, HOST_ID_IN_POD.into()),
            (Way::Command(address), None) => {
                let home = self.home.clone();
                // Two names may lead to one computer, where each then needs a place of its own.
                let host_id = format!("{}-{}", blocking(move || Ok(home.id()?)).await?, as_file_name(name));
                (address.open_shell(&self.environment(ENVIRONMENT_LIFE).await)?, host_id)
            }
            (Way::Cluster(_), None) => {
                let message = format!("{name} is a cluster, which has no directories but each thread's own");
                return Err(
                    Code::Invalid.problem(message, format!("start the thread here, with `--on {name}`"))
                );
            }
        };
        let dialing = Dialing { machine: id.clone(), binary, host_id };
        let link = Arc::new(Link::dial(&dialing, shell, self.tool_calls.clone()).await?);

        // An abandoned agent is ended before anything else is done there.
        let machine: Arc<dyn Machine> = Arc::clone(&link) as _;
        let strays = self.stray_keepers(&machine).await?;
        try_join_all(strays.into_iter().map(|keeper| machine.ask(DismissKeeper(keeper)))).await?;
        Ok(link)
    }

    /// The keepers on a machine that no thread there has. This is asked before any launch on it.
    pub async fn stray_keepers(&self, machine: &Arc<dyn Machine>) -> Result<Vec<KeeperId>> {
        let keepers = machine.ask(ListKeepers).await?;
        let id = machine.id();
        let found = self.store.change(move |engine, _| {
            let mut strays = Vec::new();
            for keeper in keepers {
                if !is_needed(engine, &keeper, &id)? {
                    strays.push(keeper);
                }
            }
            Ok(strays)
        });
        found.await
    }
}

/// The variables that `ssh`, `kubectl` and a machine's `command` get. They are those of a new terminal.
pub async fn environment_for_dialing(local: &Arc<dyn Machine>) -> Variables {
    let request = LoginEnvironment { dir: "/".into(), session: Variables::new() };
    local.ask(request).await.unwrap_or_else(|_| bare_environment())
}

/// For a machine that a thread is on, and that the user has taken out of the configuration.
pub fn no_longer_configured(name: &str) -> Problem {
    let hint = format!(
        "add [machines.{name}] back to config.toml, or give it up with `abide move THREAD --to local --abandon`"
    );
    Code::Setup.problem(format!("{name} is no longer configured"), hint)
}

fn is_needed(engine: &Engine, keeper: &KeeperId, machine: &MachineId) -> Result<bool> {
    let Some(number) = engine.journal.reader().number(keeper.thread())? else { return Ok(false) };
    let is_its_own = |thread: &Thread| {
        let own = thread.process.as_ref().map(|process| KeeperId::new(&thread.id, process.id));
        own.as_ref() == Some(keeper) && thread.machine_id() == *machine
    };
    match engine.look(number, is_its_own) {
        // A launch that is not prepared yet has no keeper. One with its name is from before a restore.
        Ok(is_its_own) => Ok(is_its_own && engine.journal.reader().link(number)?.is_some()),
        // A thread that cannot be read keeps its agent, and holds up no other thread.
        Err(_) => Ok(true),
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
        if link.is_lost() || !line.is_in_use() || !is_current(&line) {
            if is_current(&line) {
                line.link = None;
            }
            return;
        }
    }
}
