//! Which environment each thread's next agent gets.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use abide_core::Thread;
use abide_core::problem::Result;
use abide_engine::Engine;
use abide_journal::ThreadNumber;
use abide_machine::Machine;

use crate::environment::Environment;
use crate::store::Store;

/// How many threads that are not live keep their environment. The oldest get the login shell's again.
const MAX_IDLE_ENVIRONMENTS: usize = 100;

#[derive(Clone)]
pub struct Environments {
    store: Store,
    machine: Arc<dyn Machine>,
    known: Arc<Mutex<BTreeMap<ThreadNumber, Environment>>>,
}

impl Environments {
    pub fn new(store: Store, machine: Arc<dyn Machine>) -> Self {
        Self { store, machine, known: Arc::default() }
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<ThreadNumber, Environment>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives a thread this environment. It takes the engine so that it is called in the same step as the commit
    /// that needs an agent, which is before any runner hears of that.
    pub fn set(&self, engine: &Engine, number: ThreadNumber, environment: Environment) {
        let mut known = self.lock();
        if known.len() >= engine.live_threads().count() + MAX_IDLE_ENVIRONMENTS {
            let oldest_idle = known.keys().copied().find(|other| !engine.is_live(*other));
            if let Some(oldest_idle) = oldest_idle {
                known.remove(&oldest_idle);
            }
        }
        known.insert(number, environment);
    }

    pub fn set_if_none(&self, engine: &Engine, number: ThreadNumber, environment: Environment) {
        if !self.has_own(number) {
            self.set(engine, number, environment);
        }
    }

    pub fn forget(&self, number: ThreadNumber) {
        self.lock().remove(&number);
    }

    /// The `PATH` of any thread, which is likelier to be the user's own than the host's is.
    pub fn any_path(&self) -> Option<String> {
        self.lock().values().find_map(|environment| environment.variables.get("PATH").cloned())
    }

    /// A thread has one of its own if a caller gave it one, or this host has reached its keeper.
    pub fn has_own(&self, number: ThreadNumber) -> bool {
        self.lock().contains_key(&number)
    }

    /// The thread's own, or else that of the nearest thread that it works for.
    pub async fn known(&self, number: ThreadNumber) -> Result<Option<Environment>> {
        let own = self.lock().get(&number).cloned();
        if own.is_some() {
            return Ok(own);
        }
        let lineage = self.store.read(move |views| Ok(views.reader.lineage(number)?)).await?;
        // After a restart, one of their keepers may have it.
        self.store.until_heard(&lineage).await;
        let known = self.lock();
        Ok(lineage.iter().find_map(|member| known.get(member)).cloned())
    }

    pub async fn known_or_login_shell(&self, number: ThreadNumber, thread: &Thread) -> Result<Environment> {
        if let Some(environment) = self.known(number).await? {
            return Ok(environment);
        }
        // A worktree may not be made yet, and direnv trusts only the project.
        let before = thread.environment.clone().unwrap_or_default();
        Environment::of_new_terminal(&self.machine, thread.project(), &before).await
    }
}
