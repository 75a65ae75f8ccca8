//! `doctor`. It starts no host, and changes nothing.

use std::path::Path;
use std::process::{Output, Stdio};
use std::time::Duration;

use abide_host::api::wire::HostStatus;
use abide_host::config::Config;
use abide_host::environment::{self, Environment, Variables};
use abide_host::{Agent, Code, Home, Journal, Problem, VERSION, port};

use crate::client::{Call, Client};
use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::style::{DIM, GREEN, RED, paint};
use crate::terminal::text::{clean, pad};

type Finding = std::result::Result<String, Problem>;

const PATIENCE: Duration = Duration::from_secs(20);

pub async fn run(client: &Client) -> Result {
    let home = &client.starter.home;
    let config = Config::load(home);
    let config_found = |_: &Config| {
        format!(
            "{}{}",
            home.config.display(),
            if home.config.exists() { "" } else { " (none, and none is needed)" }
        )
    };
    let mut is_well = report("config", config.as_ref().map(config_found).map_err(Clone::clone))?;
    is_well &= report("journal", journal(home))?;
    is_well &= report("host", host(client).await)?;
    let (config, abide, dir) =
        (config.unwrap_or_default(), &client.starter.program, std::env::current_dir()?);
    let (environment, dir) = (Environment::of_caller(environment::own(), true), dir.to_string_lossy());
    let usual = config.defaults(Path::new(&*dir)).agent;
    for agent in config.agents() {
        let variables = environment.for_agent(&agent, &dir);
        // Nobody needs every agent, but one that the configuration names is meant to work.
        let is_spare = Config::default().agent(&agent.name).as_ref() == Ok(&agent)
            && usual.as_ref() != Some(&agent.name);
        match agent.locate(&variables, Path::new(&*dir), abide) {
            Ok(command) => is_well &= report(&agent.name, examine(&agent, &command, &variables).await)?,
            Err(_) if is_spare => print(&[paint(
                DIM,
                &format!("- {} not installed; {}", pad(&agent.name, 8), agent.install_hint()),
            )])?,
            Err(problem) => is_well &= report(&agent.name, Err(problem))?,
        }
    }
    is_well &= report(
        "default",
        usual.map_or_else(|| config.installed(&environment, &dir, abide).map(|agent| agent.name), Ok),
    )?;
    Ok(if is_well { Exit::Completed } else { Exit::Failed })
}

fn report(what: &str, finding: Finding) -> Result<bool> {
    let what = pad(what, 8);
    print(&match &finding {
        Ok(text) => vec![format!("{} {what} {}", paint(GREEN, "✓"), clean(text))],
        Err(problem) => vec![
            format!("{} {what} {}", paint(RED, "✗"), clean(&problem.message)),
            paint(DIM, &format!("           next: {}", problem.hint)),
        ],
    })?;
    Ok(finding.is_ok())
}

fn journal(home: &Home) -> Finding {
    let path = home.journal();
    if !path.exists() {
        return Ok(format!("{} (not made yet)", path.display()));
    }
    Journal::open_to_read(&path)?;
    Ok(path.display().to_string())
}

async fn host(client: &Client) -> Finding {
    client.give_up_after(Some(Duration::ZERO));
    let status = client.call_if_running::<HostStatus>(&Call::get("/api/host".into())).await;
    match status.map_err(|failure| Code::Setup.problem(failure.message, failure.hint))? {
        None => {
            port::remembered(&client.starter.home).map(port::bind).transpose()?;
            Ok("not running; any command that needs it starts it".into())
        }
        Some(HostStatus { version, .. }) if version != VERSION => Err(Code::Setup.problem(
            format!("it is version {version}, and this command is {VERSION}"),
            "`abide host restart`",
        )),
        Some(HostStatus { url, pid, .. }) => Ok(format!("{url} (pid {pid})")),
    }
}

/// Runs the agent as a thread that is started from here would.
async fn examine(agent: &Agent, command: &[String], variables: &Variables) -> Finding {
    let program = &command[0];
    let Some(kind) = agent.kind() else {
        // No flag is known to be safe to try on just any program.
        return Ok(if agent.command.is_some() {
            format!("{program}; abide is not tested with it")
        } else {
            "built in".into()
        });
    };
    let said = ask(command, &["--version"], variables).await.filter(|output| output.status.success());
    let said =
        said.ok_or_else(|| Code::Setup.problem(format!("{program} does not start"), agent.install_hint()))?;
    let version = String::from_utf8_lossy(&said.stdout).trim().to_owned();
    if let Some((args, hint)) = agent.protocol.sign_in_check()
        && !ask(command, args, variables).await.is_some_and(|output| output.status.success())
    {
        return Err(Code::Setup.problem(format!("{program} is not signed in"), hint));
    }
    Ok(format!("{program}, version {version}; abide is tested with {}", kind.tested))
}

async fn ask(command: &[String], args: &[&str], variables: &Variables) -> Option<Output> {
    let mut child = tokio::process::Command::new(&command[0]);
    child.args(&command[1..]).args(args).env_clear().envs(variables).stdin(Stdio::null()).kill_on_drop(true);
    tokio::time::timeout(PATIENCE, child.output()).await.ok()?.ok()
}
