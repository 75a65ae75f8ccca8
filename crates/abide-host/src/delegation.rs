//! How an agent gets abide's tools, and what the host finds out for a spawn. The rules are the core's.

use std::path::Path;

use abide_core::Thread;
use abide_core::model::{Id, SpawnRequest};
use abide_journal::ThreadNumber;
use sha2::{Digest, Sha256};

use crate::built_in::DEMO;
use crate::config::Config;
use crate::environment::Environment;
use crate::host::Host;
use abide_core::problem::{Code, Result};

impl Host {
    /// Lets one agent process run errands for its own thread, and do nothing else.
    pub fn agent_token(&self, thread: &str, process: Id) -> String {
        format!("{thread}.{process}.{:x}", Sha256::digest(format!("{thread}.{process}.{}", self.token)))
    }

    /// The command of the MCP server for an agent whose token is in `token_file`.
    pub fn mcp_command(
        &self,
        config: &Config,
        environment: &Environment,
        dir: &str,
        token_file: &Path,
    ) -> Vec<String> {
        vec![
            self.program.display().to_string(),
            "mcp".into(),
            format!("--socket={}", self.home.socket().display()),
            format!("--token-file={}", token_file.display()),
            format!("--agents={}", self.installed(config, environment, dir).join(",")),
        ]
    }

    fn installed(&self, config: &Config, environment: &Environment, dir: &str) -> Vec<String> {
        let agents = config.agents().into_iter().filter(|agent| agent.name != DEMO);
        agents
            .filter(|agent| agent.is_installed(environment, dir, &self.program))
            .map(|agent| agent.name)
            .collect()
    }

    /// A child gets its parent's environment, which is returned too.
    pub async fn job(
        &self,
        parent: ThreadNumber,
        name: String,
        prompt: String,
        agent: Option<String>,
        model: Option<String>,
    ) -> Result<(SpawnRequest, Environment)> {
        let thread = self.state().engine.look(parent, Thread::clone)?;
        let config = self.config()?;
        let environment = self.environment_of(parent, &thread).await?;
        let name_of_agent = agent.unwrap_or(thread.agent);
        let agent = config
            .agent(&name_of_agent)
            .ok()
            .filter(|agent| agent.is_installed(&environment, &thread.dir, &self.program));
        let agent = agent.ok_or_else(|| {
            let hint =
                format!("use one of: {}", self.installed(&config, &environment, &thread.dir).join(", "));
            Code::Invalid.problem(format!("no agent named {name_of_agent:?} is installed"), hint)
        })?;
        let model = agent.choices(abide_core::model::Choices { model, ..Default::default() })?.model;
        let job = SpawnRequest {
            fingerprint: format!(
                "{:.16x}",
                Sha256::digest(crate::feed::json(&(&name, &prompt, &agent.name, &model)))
            ),
            environment: environment.footprint(&agent, &environment.for_agent(&agent, &thread.dir), None)?,
            enforces_modes: agent.enforces_modes(),
            agent: agent.name,
            worktree: None,
            name,
            prompt,
            model,
        };
        Ok((job, environment))
    }
}
