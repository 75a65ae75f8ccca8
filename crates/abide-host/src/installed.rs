//! Which of the configured agents a machine has, and which of them a new thread gets.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use abide_agents::BUILT_IN;
use abide_core::model::Choices;
use abide_core::problem::{Code, Problem, Result};
use abide_machine::{FindPrograms, Machine, WantedProgram, expand_home, with_missing_dirs};

use crate::agent::{Agent, DEMO};
use crate::config::{Config, Defaults};
use crate::environment::Environment;

/// The agents that are found in one directory, with one environment.
pub struct InstalledAgents<'a> {
    config: &'a Config,
    dir: &'a str,
    other_machine: Option<String>,
    /// The `PATH` on which they were looked for, unless an agent's `env` has its own.
    path: String,
    /// Each one's command, with its program's whole path, by its name.
    commands: BTreeMap<String, Vec<String>>,
    /// Whether the machine could not be asked, so that any agent may be there.
    is_guess: bool,
}

/// The agent for a new thread, and the settings that the configuration gives it.
pub struct AgentChoice {
    pub agent: Agent,
    pub defaults: Choices,
}

/// The agent that a thread is about to need.
pub struct WantedAgent<'a, 'other> {
    /// `None` stands for the usual one.
    pub name: Option<&'other str>,
    pub dir: &'a str,
    /// Where to ask the login shell.
    pub shell_dir: &'other str,
}

impl<'a> InstalledAgents<'a> {
    /// A caller such as cron has a short `PATH`. If that lacks the wanted agent, the login shell's directories are
    /// added to it, since the agent may need other programs from there too.
    pub async fn find_widening_path(
        machine: &Arc<dyn Machine>,
        config: &'a Config,
        environment: &mut Environment,
        wanted: WantedAgent<'a, '_>,
    ) -> Result<Self> {
        let installed = Self::find(machine, config, environment, wanted.dir).await?;
        let mut is_found =
            installed.choose(wanted.name).is_ok_and(|choice| installed.has(&choice.agent.name));
        // Away from a terminal, the short `PATH` may have one agent and lack the one that the user usually gets.
        if wanted.name.is_none() && !environment.variables.contains_key("TERM") {
            is_found &= installed.has(BUILT_IN[0].name);
        }
        // On another machine, the environment is the login shell's already.
        if is_found || !machine.is_local() {
            return Ok(installed);
        }
        // If the shell fails, the missing agent is still the thing to report.
        let Ok(login) = Environment::of_login_shell(machine, wanted.shell_dir).await else {
            return Ok(installed);
        };
        let login_path = login.variables.get("PATH").map_or("", String::as_str);
        environment.variables.insert("PATH".into(), with_missing_dirs(&installed.path, login_path));
        Self::find(machine, config, environment, wanted.dir).await
    }

    pub async fn find(
        machine: &Arc<dyn Machine>,
        config: &'a Config,
        environment: &Environment,
        dir: &'a str,
    ) -> Result<Self> {
        let agents = config.agents();
        let mut wanted = Vec::new();
        for agent in &agents {
            let path =
                environment.table_of(agent).remove("PATH").or(environment.variables.get("PATH").cloned());
            let command = if machine.is_local() {
                agent.command.clone()
            } else {
                agent.command.clone().map(with_tilde)
            };
            wanted.push(WantedProgram { command, path });
        }
        let found = machine.ask(FindPrograms { dir: dir.into(), wanted }).await?;
        let commands =
            agents.into_iter().zip(found).filter_map(|(agent, command)| Some((agent.name, command?)));
        Ok(Self {
            config,
            dir,
            other_machine: environment.other_machine.clone(),
            path: environment.variables.get("PATH").cloned().unwrap_or_default(),
            commands: commands.collect(),
            is_guess: false,
        })
    }

    /// For a pod that has yet to start. Any agent may be chosen for it, and the usual one is that of these.
    pub fn into_guess(self) -> Self {
        Self { is_guess: true, ..self }
    }

    pub fn has(&self, name: &str) -> bool {
        self.is_guess || self.commands.contains_key(name)
    }

    pub fn command_of(&self, agent: &Agent) -> Result<Vec<String>> {
        self.commands.get(&agent.name).cloned().ok_or_else(|| self.missing(agent))
    }

    pub fn missing(&self, agent: &Agent) -> Problem {
        let own_path = if self.other_machine.is_none() { agent.env.get("PATH") } else { None };
        self.naming_machine(agent.not_installed(own_path.unwrap_or(&self.path)))
    }

    /// The names of those that a model is told it can delegate to.
    pub fn delegates(&self) -> Vec<String> {
        self.commands.keys().filter(|name| *name != DEMO).cloned().collect()
    }

    /// The agent that is named, or else the usual one in this directory.
    pub fn choose(&self, named: Option<&str>) -> Result<AgentChoice> {
        let Defaults { agent: configured, mut model, mode } = self.config.defaults(self.dir.as_ref());
        let usual = match configured {
            Some(name) => Ok(name),
            None => self.first_built_in(),
        };
        let agent = match named {
            Some(name) => self.config.agent(name)?,
            None => self.config.agent(&usual.clone()?)?,
        };
        // A project's model is one of its own agent's.
        if usual.as_ref() != Ok(&agent.name) {
            model = None;
        }
        Ok(AgentChoice { agent, defaults: Choices { model, effort: None, mode } })
    }

    fn first_built_in(&self) -> Result<String> {
        let names = BUILT_IN.each_ref().map(|built_in| built_in.name);
        let found = names.iter().find(|name| self.commands.contains_key(**name));
        if let Some(name) = found.or(names.first().filter(|_| self.is_guess)) {
            return Ok((*name).into());
        }
        let package = BUILT_IN[0].package;
        Err(self.naming_machine(Code::Setup.problem(
            format!(
                "no agent is installed: none of {} was found on the PATH {}",
                names.join(", "),
                self.path
            ),
            format!("install one, as with `npm install -g {package}`, or try `abide run --agent demo`"),
        )))
    }

    fn naming_machine(&self, problem: Problem) -> Problem {
        match &self.other_machine {
            Some(name) => Problem { message: format!("on {name}, {problem}"), ..problem },
            None => problem,
        }
    }
}

/// A program in the user's home directory here is looked for in theirs there.
fn with_tilde(mut command: Vec<String>) -> Vec<String> {
    if let Ok(inside) = Path::new(&command[0]).strip_prefix(expand_home("~")) {
        command[0] = format!("~/{}", inside.display());
    }
    command
}
