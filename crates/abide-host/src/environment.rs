//! An agent's environment is its thread's, never that of whoever started the host. It is only ever held in
//! memory: the host's, and the keeper's, which hands it to the next host.

use std::sync::Arc;

use abide_agents::{UMASK_VARIABLE, Variables};
use abide_api::CallerEnv;
use abide_core::model::EnvironmentRecord;
use abide_core::problem::{Code, Result};
use abide_machine::{GIT_CONFIG_PLACES, LoginEnvironment, Machine};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::agent::Agent;

/// What a thread's environment starts from. A keeper holds it as JSON, so its form lasts over upgrades.
#[derive(Clone, Serialize, Deserialize)]
pub struct Environment {
    pub variables: Variables,
    /// Whether the user started the agent with it, and so chose any other account that it names.
    #[serde(rename = "chosen")]
    pub is_chosen: bool,
}

impl From<CallerEnv> for Environment {
    fn from(CallerEnv(variables): CallerEnv) -> Self {
        Self { variables, is_chosen: true }
    }
}

impl Environment {
    /// What the user's shell would have in `dir`.
    pub async fn of_login_shell(machine: &Arc<dyn Machine>, dir: &str) -> Result<Self> {
        let variables = machine.ask(LoginEnvironment { dir: dir.into() }).await?;
        Ok(Self { variables, is_chosen: false })
    }

    pub async fn of_caller_or_login_shell(
        machine: &Arc<dyn Machine>,
        env: Option<CallerEnv>,
        dir: &str,
    ) -> Result<Self> {
        match env {
            Some(env) => Ok(env.into()),
            None => Self::of_login_shell(machine, dir).await,
        }
    }

    /// Takes up the `PATH` and the git configuration that a thread had before.
    pub fn restore(&mut self, record: &EnvironmentRecord) {
        if let Some(path) = &record.path {
            self.variables.insert("PATH".into(), path.clone());
        }
        if let Some(git) = &record.git {
            self.variables.extend(git.clone());
        }
    }

    pub fn umask(&self) -> u32 {
        let given = self.variables.get(UMASK_VARIABLE).and_then(|mask| u32::from_str_radix(mask, 8).ok());
        given.unwrap_or(abide_sys::USUAL_UMASK)
    }

    /// The agent's variables in `dir`, with its `env` table on top.
    pub fn for_agent(&self, agent: &Agent, dir: &str) -> Variables {
        let mut variables = self.variables.clone();
        variables.retain(|name, _| {
            !agent.protocol.sets_for_children(name)
                && !matches!(name.as_str(), "OLDPWD" | "_" | UMASK_VARIABLE)
        });
        variables.insert("PWD".into(), dir.into());
        variables.extend(agent.env.clone());
        variables
    }

    /// What a thread is to remember of this environment. It fails if the agent would go to another account or
    /// endpoint than it did `before`, and the user has not chosen that.
    pub fn record(
        &self,
        agent: &Agent,
        dir: &str,
        before: Option<&EnvironmentRecord>,
    ) -> Result<EnvironmentRecord> {
        let variables = self.for_agent(agent, dir);
        let mut git = self.variables.clone();
        git.retain(|name, _| GIT_CONFIG_PLACES.contains(&name.as_str()));
        let agent_home = agent.protocol.history_format().map(|format| format.home.path(&variables, dir));
        let routing = variables.iter().filter(|(name, _)| agent.protocol.routes_by(name));
        let mut record = EnvironmentRecord {
            git: Some(git),
            path: self.variables.get("PATH").cloned(),
            agent_home: agent_home.map(|home| home.display().to_string()),
            variables: routing.map(|(name, value)| (name.clone(), short_digest(value))).collect(),
        };

        if let Some(before) = before {
            let strayed = before.strayed(&record, |name| self.is_chosen || agent.env.contains_key(name));
            if !strayed.is_empty() {
                let names = strayed.join(", ");
                return Err(Code::Setup.problem(
                    format!("the thread ran with {names} set, and would now go to another account or endpoint"),
                    "run `abide continue` from a shell that has it set (to nothing, if it is no longer wanted), \
                     or put it in the agent's `env` in config.toml",
                ));
            }
        }
        // Setting a variable to nothing is how the user lets go of it.
        record.variables.retain(|name, _| !variables[name].is_empty());
        Ok(record)
    }
}

/// It has too few bits to tell anything about a key, and enough to notice that the key is another.
fn short_digest(value: &str) -> String {
    format!("{:.6x}", Sha256::digest(value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    fn record(
        is_chosen: bool,
        pairs: &[(&str, &str)],
        before: Option<&EnvironmentRecord>,
    ) -> Result<EnvironmentRecord> {
        let agent = Config::default().agent("claude").unwrap();
        let variables = pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Environment { variables, is_chosen }.record(&agent, "/", before)
    }

    #[test]
    fn a_thread_goes_to_another_endpoint_only_by_the_users_choice() {
        let before = record(true, &[("ANTHROPIC_BASE_URL", "a"), ("OTHER", "x")], None).unwrap();
        let allows = |is_chosen, pairs| record(is_chosen, pairs, Some(&before)).is_ok();

        assert!(allows(false, &[("ANTHROPIC_BASE_URL", "a")]));
        assert!(!allows(false, &[("ANTHROPIC_BASE_URL", "b")]));
        assert!(!allows(true, &[]));
        assert!(allows(true, &[("ANTHROPIC_BASE_URL", "b")]));
        assert!(record(true, &[("ANTHROPIC_BASE_URL", "")], Some(&before)).unwrap().variables.is_empty());
    }
}
