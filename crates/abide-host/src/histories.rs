//! The agents' own histories of their sessions, and how much of each the journal has.

mod forking;
mod import;
mod listing;
mod restoring;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use abide_core::Thread;
use abide_core::problem::Result;
use abide_journal::ThreadNumber;
use abide_machine::{AgentHistories, CopyHistory, Secrets, Session};
use tokio::sync::OwnedMutexGuard;

pub use self::forking::uuid_for;
pub use self::restoring::Resuming;
use crate::agent::Agent;
use crate::attachments::Attachments;
use crate::config::ConfigFile;
use crate::environment::Environment;
use crate::environments::Environments;
use crate::machines::Machines;
use crate::store::Store;
use crate::tokens::Tokens;

pub struct Histories {
    pub store: Store,
    pub machines: Machines,
    pub attachments: Attachments,
    pub config: ConfigFile,
    pub environments: Environments,
    pub tokens: Tokens,
    pub locks: HistoryLocks,
}

/// A lock for each thread, held by whoever moves its bookmark or writes its copy of a history.
#[derive(Default)]
pub struct HistoryLocks(Mutex<BTreeMap<ThreadNumber, Weak<tokio::sync::Mutex<()>>>>);

impl HistoryLocks {
    pub async fn lock(&self, number: ThreadNumber) -> OwnedMutexGuard<()> {
        self.lock_of(number).lock_owned().await
    }

    fn lock_of(&self, number: ThreadNumber) -> Arc<tokio::sync::Mutex<()>> {
        let mut locks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&number).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(number, Arc::downgrade(&lock));
        lock
    }
}

impl Histories {
    /// It is `None` if the thread has no session yet, or its agent keeps none that abide can read.
    pub async fn session_of(
        &self,
        number: ThreadNumber,
        thread: &Thread,
        agent: &Agent,
    ) -> Result<Option<Session>> {
        let agent_home = thread.environment.as_ref().and_then(|record| record.agent_home.as_ref());
        let (Some(id), Some(agent_home)) = (thread.session.clone(), agent_home) else { return Ok(None) };
        let Some(kind) = agent.history_kind() else { return Ok(None) };
        let histories = AgentHistories { kind, home: agent_home.into() };
        let own_turns = thread.own_turns();
        let thread = thread.id.clone();
        let session = self.store.read(move |views| {
            let bookmark = views.reader.bookmark(&id)?.unwrap_or_default();
            let subagents = views.reader.subagent_ids(number)?;
            Ok(Session { histories, id, thread, bookmark, own_turns, subagents })
        });
        session.await.map(Some)
    }

    /// Brings abide's copy up to date while the thread's environment is at hand to mask it with. The job that
    /// follows a death may be left to a host that has only the login shell's, and then finds nothing more to copy.
    pub async fn copy_before_environment_is_lost(&self, number: ThreadNumber) -> Result<()> {
        if !self.environments.has_own(number) {
            return Ok(());
        }
        let _alone = self.locks.lock(number).await;
        let thread = self.store.thread(number).await?;
        let Ok(agent) = self.config.last_good().await?.agent(&thread.agent) else { return Ok(()) };
        let Some(session) = self.session_of(number, &thread, &agent).await? else { return Ok(()) };
        let secrets = self.secrets_of(number, &thread, &agent, None).await?;
        self.machines.of(&thread).await?.ask(CopyHistory { session, secrets }).await?;
        Ok(())
    }

    /// All that is masked in the thread's history: the secrets of its own environment, and of a caller's.
    pub async fn secrets_of(
        &self,
        number: ThreadNumber,
        thread: &Thread,
        agent: &Agent,
        callers: Option<&Environment>,
    ) -> Result<Secrets> {
        let callers = callers.filter(|environment| environment.is_for(thread));
        let own = match callers {
            Some(_) => self.environments.known(number, thread).await?,
            None => Some(self.environments.known_or_login_shell(number, thread).await?),
        };
        let environments =
            own.iter().chain(callers).map(|environment| environment.for_agent(agent, &thread.dir));
        Ok(Secrets { environments: environments.collect(), tokens: self.tokens.to_mask_for(thread) })
    }
}

/// Where this agent would keep its histories, if abide can read them, and what is to be masked in them.
fn histories_of(agent: &Agent, environment: &Environment) -> Option<(AgentHistories, Secrets)> {
    let variables = environment.for_agent(agent, "/");
    let kind = agent.history_kind()?;
    let home = kind.format().home.path(&variables, "/");
    let secrets = Secrets { environments: vec![variables], tokens: Vec::new() };
    Some((AgentHistories { kind, home }, secrets))
}
