//! The mistakes that a configuration can have though it is good TOML.

use std::path::{Component, Path};

use abide_core::model::LOCAL;
use abide_machine::expand_home;
use toml::Spanned;

use super::{AgentTable, Config, MachineTable, Project, built_in_agents};
use crate::work_limits::parse_duration;

/// It never quotes the line, which may hold a key.
#[derive(Debug)]
pub struct Mistake {
    pub offset: usize,
    pub why: String,
}

type Checked = Result<(), Mistake>;

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        Self { offset: error.span().map_or(0, |span| span.start), why: error.message().into() }
    }
}

fn mistake_at<T>(place: &Spanned<T>, why: impl Into<String>) -> Checked {
    Err(Mistake { offset: place.span().start, why: why.into() })
}

pub fn check(config: &Config) -> Checked {
    if let Some(url) = &config.public_url
        && config.public_origin().is_none()
    {
        return mistake_at(url, "`public_url` must be like https://abide.example.net, with no path");
    }
    if let Some(notify) = &config.notify
        && config.notify_command().is_some_and(|command| command.is_empty())
    {
        return mistake_at(notify, "`notify` names no program");
    }
    for (name, table) in &config.agents {
        check_agent_table(name, table)?;
    }
    for table in config.agents.values() {
        check_fallback(config, table)?;
    }
    for (name, table) in &config.machines {
        check_machine_table(name, table)?;
    }
    check_agent_name(config, config.default_agent.as_ref())?;
    for (dir, project) in &config.projects {
        check_agent_name(config, project.agent.as_ref())?;
        check_machine_name(config, project.machine.as_ref())?;
        check_paths(dir, project)?;
        check_mode(config, project)?;
        check_limits(project)?;
    }
    Ok(())
}

fn check_agent_table(name: &Spanned<String>, table: &AgentTable) -> Checked {
    let is_built_in = built_in_agents().contains_key(name.get_ref());
    if !is_built_in && (table.protocol.is_none() || table.command.is_none()) {
        let why = format!("the agent `{name}` is not built in, so it needs a `protocol` and a `command`");
        return mistake_at(name, why);
    }
    if table.command.as_ref().is_some_and(Vec::is_empty) {
        return mistake_at(name, format!("the `command` of the agent `{name}` is empty"));
    }
    Ok(())
}

fn check_machine_table(name: &Spanned<String>, table: &MachineTable) -> Checked {
    let text = name.get_ref();
    if text == LOCAL {
        return mistake_at(name, "`local` is the name of this machine");
    }
    if text.is_empty() || !text.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.')) {
        return mistake_at(name, "a machine's name has only letters, digits, `-`, `_` and `.`");
    }
    if table.way().is_none() {
        return mistake_at(
            name,
            format!("the machine `{name}` needs one of `ssh`, `command` and `kubernetes`"),
        );
    }
    Ok(())
}

fn check_machine_name(config: &Config, name: Option<&Spanned<String>>) -> Checked {
    let Some(name) = name else { return Ok(()) };
    match config.machine(name.get_ref()) {
        Err(unknown) if name.get_ref() != LOCAL => mistake_at(name, format!("{unknown}; {}", unknown.hint)),
        _ => Ok(()),
    }
}

fn check_agent_name(config: &Config, name: Option<&Spanned<String>>) -> Checked {
    let Some(name) = name else { return Ok(()) };
    match config.agent(name.get_ref()) {
        Ok(_) => Ok(()),
        Err(unknown) => mistake_at(name, format!("{unknown}; {}", unknown.hint)),
    }
}

fn check_paths(dir: &Spanned<String>, project: &Project) -> Checked {
    if !expand_home(dir.get_ref()).is_absolute() {
        return mistake_at(dir, format!("the project `{dir}` must start with `/` or `~/`"));
    }
    for path in &project.copy {
        let mut parts = Path::new(path.get_ref()).components();
        if parts.any(|part| matches!(part, Component::RootDir | Component::ParentDir)) {
            return mistake_at(path, format!("`{path}` is not a path inside the project"));
        }
    }
    Ok(())
}

fn check_mode(config: &Config, project: &Project) -> Checked {
    let Some(mode) = &project.mode else { return Ok(()) };
    let is_known =
        config.agents().iter().any(|agent| agent.protocol.capabilities().modes.contains(mode.get_ref()));
    let own_agent = project.agent.as_ref().and_then(|name| config.agent(name.get_ref()).ok());
    if is_known || own_agent.is_some_and(|agent| agent.check_mode(mode.get_ref()).is_ok()) {
        return Ok(());
    }
    mistake_at(mode, format!("no agent has the mode `{mode}`; all have plan, ask, edits and full"))
}

fn check_fallback(config: &Config, table: &AgentTable) -> Checked {
    let Some(name) = &table.fallback else { return Ok(()) };
    check_agent_name(config, Some(name))?;
    if config.agent(name.get_ref()).is_ok_and(|agent| !agent.enforces_modes()) {
        return mistake_at(
            name,
            format!("`{name}` cannot be held to a mode, so it may not take over unasked"),
        );
    }
    Ok(())
}

fn check_limits(project: &Project) -> Checked {
    if let Some(deadline) = &project.deadline
        && let Err(expected) = parse_duration(deadline.get_ref())
    {
        return mistake_at(deadline, expected);
    }
    match &project.budget {
        Some(budget) if !(0.0..f64::INFINITY).contains(budget.get_ref()) => {
            mistake_at(budget, "expected a number of dollars, such as 2.50")
        }
        _ => Ok(()),
    }
}
