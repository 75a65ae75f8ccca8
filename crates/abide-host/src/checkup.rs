//! Whether each agent would start.

use std::sync::Arc;

use abide_agents::{SignInCheck, Variables};
use abide_api::{CallerEnv, Finding, Verdict};
use abide_core::problem::{Code, Result};
use abide_machine::{Machine, RunProgram};

use crate::agent::Agent;
use crate::config::Config;
use crate::environment::Environment;
use crate::home::Home;
use crate::installed::InstalledAgents;

/// Checks the agents as a thread would run them that this process started in `dir`. It needs no host.
pub async fn from_here(home: &Home, config: &Config, dir: &str) -> Result<Vec<Finding>> {
    let machine: Arc<dyn Machine> = Arc::new(home.local_machine()?);
    check_agents(&machine, config, &CallerEnv::of_this_process().into(), dir).await
}

pub(crate) async fn check_agents(
    machine: &Arc<dyn Machine>,
    config: &Config,
    environment: &Environment,
    dir: &str,
) -> Result<Vec<Finding>> {
    let installed = InstalledAgents::find(machine, config, environment, dir).await?;
    let usual = config.defaults(dir.as_ref()).agent;
    let mut findings = Vec::new();
    for agent in config.agents() {
        // Nobody needs every agent, but one that the configuration names is meant to work.
        let is_configured = Config::default().agent(&agent.name).as_ref() != Ok(&agent);
        let is_needed = is_configured || usual.as_ref() == Some(&agent.name);
        let verdict = match installed.command_of(&agent) {
            Ok(command) => {
                examine(machine, &agent, &command, &environment.for_agent(&agent, dir)).await.into()
            }
            Err(problem) if is_needed => Verdict::Unwell(problem),
            Err(_) => Verdict::Spare(format!("not installed; {}", agent.install_hint())),
        };
        findings.push(Finding { about: agent.name, verdict });
    }
    let default = installed.choose(None).map(|choice| choice.agent.name);
    findings.push(Finding { about: "default".into(), verdict: default.into() });
    Ok(findings)
}

/// Runs the agent as a thread would, and describes it.
async fn examine(
    machine: &Arc<dyn Machine>,
    agent: &Agent,
    command: &[String],
    env: &Variables,
) -> Result<String> {
    let program = &command[0];
    if agent.command.is_none() {
        return Ok("built in".into());
    }
    // No flag is known to be safe to try on just any program.
    let Some(built_in) = agent.built_in() else {
        return Ok(format!("{program}; abide is not tested with it"));
    };
    let run_with = |args: &[&str]| {
        let mut command = command.to_vec();
        command.extend(args.iter().map(|&arg| arg.to_owned()));
        machine.ask(RunProgram { command, env: env.clone() })
    };

    let Some(version) = run_with(&["--version"]).await? else {
        return Err(Code::Setup.problem(format!("{program} does not start"), agent.install_hint()));
    };
    if let Some(SignInCheck { args, hint }) = agent.protocol.sign_in_check()
        && run_with(args).await?.is_none()
    {
        return Err(Code::Setup.problem(format!("{program} is not signed in"), hint));
    }
    Ok(format!("{program}, version {version}; abide is tested with {}", built_in.tested))
}
