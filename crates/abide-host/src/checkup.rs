//! Whether each agent would start.

use std::sync::Arc;

use abide_agents::{SignInCheck, Variables};
use abide_api::{CallerEnv, Finding, Verdict};
use abide_core::model::MachineId;
use abide_core::problem::{Code, Problem, Result};
use abide_journal::Journal;
use abide_machine::{Dialing, Link, Machine, RunProgram};
use futures_util::future::join_all;

use crate::agent::Agent;
use crate::clusters::{CheckMachine, Clusters};
use crate::config::{Config, MachineSettings, Way};
use crate::environment::Environment;
use crate::home::Home;
use crate::installed::InstalledAgents;
use crate::machines::{as_file_name, environment_for_dialing, no_longer_configured};

/// Checks the agents as a thread would run them that this process started in `dir`. It needs no host.
pub async fn from_here(home: &Home, config: &Config, dir: &str) -> Result<Vec<Finding>> {
    let machine: Arc<dyn Machine> = Arc::new(home.local_machine()?);
    check_agents(&machine, config, &CallerEnv::of_this_process().into(), dir).await
}

/// Dials each other machine, and checks its agents. It needs no host, and leaves a running one's link alone.
pub async fn other_machines(home: &Home, config: &Config) -> Result<Vec<Finding>> {
    let names = config.machine_names();
    if names.is_empty() {
        return Ok(Vec::new());
    }
    // The caller's own variables could lead to another cluster than the host would use.
    let local: Arc<dyn Machine> = Arc::new(home.local_machine()?);
    let env = environment_for_dialing(&local).await;
    let checked = join_all(names.into_iter().map(async |name| {
        let verdict = check_machine(home, config, &name, &env).await.into();
        Finding { about: name, verdict }
    }));
    Ok(checked.await)
}

/// The machines that threads are on, and that the configuration no longer has.
pub fn removed_machines(home: &Home, config: &Config) -> Result<Vec<Finding>> {
    let journal = Journal::open_to_read(&home.journal())?;
    let mut findings = Vec::new();
    for name in journal.reader().machines_in_use()? {
        if config.machine(&name).is_err() {
            let problem = no_longer_configured(&name);
            let message = format!("{problem}, and still has threads");
            findings.push(Finding { about: name, verdict: Verdict::Unwell(Problem { message, ..problem }) });
        }
    }
    Ok(findings)
}

async fn check_machine(home: &Home, config: &Config, name: &str, env: &Variables) -> Result<String> {
    let MachineSettings { way, binary } = config.machine(name)?;
    match way {
        Way::Command(address) => {
            let host_id = format!("doctor-{}-{}", home.tag(), as_file_name(name));
            let dialing = Dialing { machine: MachineId::named(name), binary, host_id };
            let (tool_calls, _) = tokio::sync::mpsc::unbounded_channel();
            let link = Link::dial(&dialing, address.open_shell(env)?, tool_calls).await?;
            check_agents_there(Arc::new(link), config).await
        }
        Way::Cluster(settings) => {
            let cluster = Clusters::new(home.clone()).usual(&settings, env.clone()).await?;
            cluster.check(&settings).await?;
            let stand_in = CheckMachine::start(cluster, name, &settings, binary).await?;
            let checked = check_agents_there(Arc::clone(&stand_in.machine), config).await;
            stand_in.remove().await;
            checked
        }
    }
}

async fn check_agents_there(machine: Arc<dyn Machine>, config: &Config) -> Result<String> {
    let name = machine.name();
    let dir = machine.home().display().to_string();
    let environment = Environment::of_login_shell(&machine, &dir).await?;
    let on_machine = |problem: Problem| Problem { message: format!("on {name}, {problem}"), ..problem };
    let git =
        RunProgram { command: vec!["git".into(), "--version".into()], env: environment.variables.clone() };
    if machine.ask(git).await?.is_none() {
        return Err(on_machine(Code::Setup.problem("git is not installed", "install it there")));
    }
    let installed = InstalledAgents::find(&machine, config, &environment, &dir).await?;
    for agent in installed.delegates() {
        let agent = config.agent(&agent)?;
        let env = environment.for_agent(&agent, &dir);
        examine(&machine, &agent, &installed.command_of(&agent)?, &env).await.map_err(on_machine)?;
    }
    installed.choose(None)?;
    Ok(format!("answers, and has {}", installed.delegates().join(", ")))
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
pub(crate) async fn examine(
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
