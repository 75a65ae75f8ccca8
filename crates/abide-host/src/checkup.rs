//! Whether each agent would start.

use std::path::Path;
use std::process::{Output, Stdio};
use std::time::Duration;

use abide_api::{Finding, Verdict};

use crate::Agent;
use crate::config::Config;
use crate::environment::{Environment, Variables};
use abide_core::problem::{Code, Result};

/// On a busy machine, Gemini CLI can take over 20 seconds to say its version.
const PATIENCE: Duration = Duration::from_secs(60);

pub async fn agents(config: &Config, environment: &Environment, dir: &str, abide: &Path) -> Vec<Finding> {
    let (usual, mut findings) = (config.defaults(dir.as_ref()).agent, Vec::new());
    for agent in config.agents() {
        let variables = environment.for_agent(&agent, dir);
        // Nobody needs every agent, but one that the configuration names is meant to work.
        let is_spare = Config::default().agent(&agent.name).as_ref() == Ok(&agent)
            && usual.as_ref() != Some(&agent.name);
        let verdict = match agent.locate(&variables, dir.as_ref(), abide) {
            Ok(command) => examine(&agent, &command, &variables).await.into(),
            Err(_) if is_spare => Verdict::Spare(format!("not installed; {}", agent.install_hint())),
            Err(problem) => Verdict::Unwell(problem),
        };
        findings.push(Finding { about: agent.name, verdict });
    }
    let default = config.choose(None, environment, dir, abide).map(|(agent, _)| agent.name);
    findings.push(Finding { about: "default".into(), verdict: default.into() });
    findings
}

/// Runs the agent as a thread would.
async fn examine(agent: &Agent, command: &[String], variables: &Variables) -> Result<String> {
    let program = &command[0];
    let Some(kind) = agent.kind() else {
        // No flag is known to be safe to try on just any program.
        return Ok(if agent.command.is_some() {
            format!("{program}; abide is not tested with it")
        } else {
            "built in".into()
        });
    };
    let said = ask(command, &["--version"], variables).await?.filter(|output| output.status.success());
    let said =
        said.ok_or_else(|| Code::Setup.problem(format!("{program} does not start"), agent.install_hint()))?;
    let version = String::from_utf8_lossy(&said.stdout).trim().to_owned();
    if let Some(abide_agents::SignInCheck { args, hint }) = agent.protocol.sign_in_check()
        && !ask(command, args, variables).await?.is_some_and(|output| output.status.success())
    {
        return Err(Code::Setup.problem(format!("{program} is not signed in"), hint));
    }
    Ok(format!("{program}, version {version}; abide is tested with {}", kind.tested))
}

/// `None` if it cannot be run.
async fn ask(command: &[String], args: &[&str], variables: &Variables) -> Result<Option<Output>> {
    let mut child = tokio::process::Command::new(&command[0]);
    child.args(&command[1..]).args(args).env_clear().envs(variables).stdin(Stdio::null()).kill_on_drop(true);
    tokio::time::timeout(PATIENCE, child.output()).await.map(|output| output.ok()).map_err(|_| {
        let message = format!("`{} {}` gave no answer in {PATIENCE:?}", command.join(" "), args.join(" "));
        Code::Setup.problem(message, "run it yourself to see what it waits for")
    })
}
