//! `config.toml`. It is read anew whenever it is needed, so an edit takes effect with no restart.

mod checks;
mod file;
mod machines;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use abide_agents::{BUILT_IN, Protocol, Variables};
use abide_core::Policy;
use abide_core::model::{LimitChoices, Mode};
use abide_core::problem::{Code, Result};
use abide_forge::ForgeSettings;
use abide_machine::{Preparation, expand_home};
use serde::Deserialize;
use toml::Spanned;

use self::checks::Mistake;
pub(crate) use self::file::ConfigFile;
use self::machines::MachineTable;
pub(crate) use self::machines::{MachineSettings, Way};
use crate::agent::{Agent, DEMO};
use crate::work_limits::parse_duration;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    default_agent: Option<Spanned<String>>,
    continue_after_restart: Option<Continue>,
    continue_after_limit: Option<Continue>,
    delegation: Option<bool>,
    keep_awake: Option<bool>,
    notify: Option<Spanned<Notify>>,
    public_url: Option<Spanned<String>>,
    projects: BTreeMap<Spanned<String>, Project>,
    agents: BTreeMap<Spanned<String>, AgentTable>,
    machines: BTreeMap<Spanned<String>, MachineTable>,
    pub(crate) forges: BTreeMap<String, ForgeSettings>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Continue {
    Auto,
    Ask,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Project {
    agent: Option<Spanned<String>>,
    model: Option<String>,
    mode: Option<Spanned<String>>,
    machine: Option<Spanned<String>>,
    copy: Vec<Spanned<String>>,
    setup: Option<String>,
    trusted: Option<bool>,
    deadline: Option<Spanned<String>>,
    budget: Option<Spanned<f64>>,
    max_tokens: Option<u64>,
    /// The project's directory with no link in its name, as every thread's is. It is found on loading.
    #[serde(skip)]
    real_dir: PathBuf,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a line for the shell, or a list of a program and its arguments")]
enum Notify {
    Line(String),
    Words(Vec<String>),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AgentTable {
    protocol: Option<Protocol>,
    command: Option<Vec<String>>,
    env: Variables,
    fallback: Option<Spanned<String>>,
}

/// What a new thread gets where its user chose nothing.
pub(crate) struct Defaults {
    pub agent: Option<String>,
    pub model: Option<String>,
    pub mode: Option<Mode>,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let name = path.display();
        match std::fs::read_to_string(path) {
            Ok(text) => Self::parse(&text).map_err(|Mistake { offset, why }| {
                let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
                Code::Setup.problem(format!("{name}, line {line}: {why}"), "correct that line, or remove it")
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => match path.read_link() {
                Ok(target) => {
                    let message = format!("{name} is a link to {}, which is not there", target.display());
                    Err(Code::Setup.problem(message, "put that file back, or remove the link"))
                }
                Err(_) => Ok(Self::default()),
            },
            Err(error) => {
                Err(Code::Setup.problem(format!("{name}: {error}"), "make it a readable file of UTF-8 text"))
            }
        }
    }

    fn parse(text: &str) -> std::result::Result<Self, Mistake> {
        let mut config: Self = toml::from_str(text)?;
        checks::check(&config)?;
        for (dir, project) in &mut config.projects {
            let dir = expand_home(dir.get_ref());
            project.real_dir = dir.canonicalize().unwrap_or(dir);
        }
        Ok(config)
    }

    pub(crate) fn delegates(&self) -> bool {
        self.delegation.unwrap_or(true)
    }

    pub(crate) fn keeps_awake(&self) -> bool {
        self.keep_awake.unwrap_or(true)
    }

    pub(crate) fn notify_command(&self) -> Option<Vec<String>> {
        Some(match self.notify.as_ref()?.get_ref() {
            Notify::Line(line) => vec!["/bin/sh".into(), "-c".into(), line.clone()],
            Notify::Words(words) => with_program_expanded(words.clone()),
        })
    }

    /// Where the web app is reached from other machines, as a browser would name it.
    pub(crate) fn public_origin(&self) -> Option<String> {
        origin_of(self.public_url.as_ref()?.get_ref())
    }

    pub(crate) fn policy(&self) -> Policy {
        let mut policy = Policy::default();
        if let Some(setting) = self.continue_after_restart {
            policy.continue_after_restart = setting == Continue::Auto;
        }
        if let Some(setting) = self.continue_after_limit {
            policy.continue_after_limit = setting == Continue::Auto;
        }
        policy
    }

    /// The built-in agents and the configured ones, in the order of their names.
    pub fn agents(&self) -> Vec<Agent> {
        let mut agents = built_in_agents();
        for (name, table) in &self.agents {
            let name = name.get_ref().clone();
            let built_in = agents.get(&name);
            let Some(protocol) = table.protocol.or(built_in.map(|agent| agent.protocol)) else { continue };
            let command = table.command.clone().or(built_in.and_then(|agent| agent.command.clone()));
            let command = command.map(with_program_expanded);
            let env =
                table.env.iter().map(|(name, value)| (name.clone(), with_home_expanded(value))).collect();
            agents.insert(name.clone(), Agent { name, protocol, command, env });
        }
        agents.into_values().collect()
    }

    pub(crate) fn agent(&self, name: &str) -> Result<Agent> {
        let agents = self.agents();
        if let Some(agent) = agents.iter().find(|agent| agent.name == name) {
            return Ok(agent.clone());
        }
        let names: Vec<&str> = agents.iter().map(|agent| agent.name.as_str()).collect();
        let hint = format!("the agents are {}", names.join(", "));
        Err(Code::Invalid.problem(format!("there is no agent named `{name}`"), hint))
    }

    /// The projects that hold `dir`, nearest first.
    fn projects_of(&self, dir: &Path) -> Vec<&Project> {
        let mut projects: Vec<&Project> = self.projects.values().collect();
        projects.retain(|project| dir.starts_with(&project.real_dir));
        projects.sort_by(|a, b| b.real_dir.cmp(&a.real_dir));
        projects
    }

    /// Whether the user trusts whatever code `dir` has. The nearest project that says decides.
    pub(crate) fn trusts(&self, dir: &Path) -> bool {
        self.projects_of(dir).iter().find_map(|project| project.trusted).unwrap_or(false)
    }

    /// What makes a new worktree of `dir` ready to run. If `dir` is in a linked worktree, what is said of its place
    /// `in_main_checkout` counts too. The nearest project that says anything decides.
    pub(crate) fn preparation(&self, dir: &Path, in_main_checkout: &Path) -> Preparation {
        let prepares = |project: &&Project| project.setup.is_some() || !project.copy.is_empty();
        let nearest = |dir: &Path| {
            let project = self.projects_of(dir).into_iter().find(prepares)?;
            Some((project, dir.components().count() - project.real_dir.components().count()))
        };
        let found = [dir, in_main_checkout].into_iter().filter_map(nearest);
        let Some((project, depth)) = found.min_by_key(|(_, depth)| *depth) else {
            return Preparation::default();
        };
        Preparation {
            dir: project.real_dir.clone(),
            depth,
            copy: project.copy.iter().map(|path| path.get_ref().clone()).collect(),
            setup: project.setup.clone(),
        }
    }

    /// Each limit comes from the nearest project that holds `dir` and has it.
    pub(crate) fn limits(&self, dir: &Path) -> LimitChoices {
        let projects = self.projects_of(dir);
        let deadline = projects.iter().find_map(|project| project.deadline.as_ref());
        let budget = projects.iter().find_map(|project| project.budget.as_ref());
        LimitChoices {
            deadline_seconds: deadline.and_then(|deadline| parse_duration(deadline.get_ref()).ok()),
            budget_usd: budget.map(|budget| *budget.get_ref()),
            max_tokens: projects.iter().find_map(|project| project.max_tokens),
        }
    }

    pub(crate) fn fallback_of(&self, agent: &str) -> Option<Agent> {
        let name = self.agents.get(agent)?.fallback.as_ref()?;
        self.agent(name.get_ref()).ok()
    }

    /// Each setting comes from the nearest project that holds `dir` and has it.
    pub(crate) fn defaults(&self, dir: &Path) -> Defaults {
        let projects = self.projects_of(dir);
        let agent =
            projects.iter().find_map(|project| project.agent.as_ref()).or(self.default_agent.as_ref());
        let mode = projects.iter().find_map(|project| project.mode.as_ref());
        Defaults {
            agent: agent.map(|name| name.get_ref().clone()),
            model: projects.iter().find_map(|project| project.model.clone()),
            mode: mode.map(|mode| mode.get_ref().clone().into()),
        }
    }
}

/// The agents that need no configuration, by their names.
fn built_in_agents() -> BTreeMap<String, Agent> {
    let demo = Agent { name: DEMO.into(), protocol: Protocol::Demo, command: None, env: Variables::new() };
    let mut agents = BTreeMap::from([(demo.name.clone(), demo)]);
    for built_in in &BUILT_IN {
        let name = built_in.name.to_owned();
        let mut command = vec![name.clone()];
        command.extend(built_in.args.iter().map(|&arg| arg.to_owned()));
        let agent = Agent {
            name: name.clone(),
            protocol: built_in.protocol,
            command: Some(command),
            env: Variables::new(),
        };
        agents.insert(name, agent);
    }
    agents
}

/// As in a shell's assignment, `~` counts at the start of the value and after each colon.
fn with_home_expanded(value: &str) -> String {
    let parts: Vec<String> = value.split(':').map(|part| expand_home(part).display().to_string()).collect();
    parts.join(":")
}

fn with_program_expanded(mut command: Vec<String>) -> Vec<String> {
    if let Some(program) = command.first_mut() {
        *program = expand_home(program).display().to_string();
    }
    command
}

/// It is `None` for a URL that has more than an origin, or is not one of the web's.
fn origin_of(url: &str) -> Option<String> {
    let url: axum::http::Uri = url.trim().to_lowercase().parse().ok()?;
    let scheme = url.scheme_str()?;
    let authority = url.authority()?.as_str();
    let usual_port = match scheme {
        "http" => ":80",
        "https" => ":443",
        _ => return None,
    };
    if url.path() != "/" || url.query().is_some() || authority.contains('@') {
        return None;
    }
    Some(format!("{scheme}://{}", authority.strip_suffix(usual_port).unwrap_or(authority)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("config.toml");
        std::fs::write(&path, text).unwrap();
        Config::load(&path).unwrap_err().message.split_once("config.toml, ").unwrap().1.into()
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, start) in [
            ("\ndefualt_agent = 'claude'", "line 2: unknown field `defualt_agent`"),
            ("[projects.'/a']\r\n\r\nmod = 'ask'", "line 3: unknown field `mod`"),
            ("continue_after_restart = 'yes'", "line 1: unknown variant `yes`, expected `auto` or `ask`"),
            (
                "default_agent = 'clade'",
                "line 1: there is no agent named `clade`; the agents are claude, codex, demo, gemini, opencode",
            ),
            ("[projects.'/a']\nmode = 'edit'", "line 2: no agent has the mode `edit`"),
            ("public_url = 'desk.example.net'", "line 1: `public_url` must be like"),
            ("public_url = 'https://example.net/abide'", "line 1: `public_url` must be like"),
            ("notify = []", "line 1: `notify` names no program"),
            ("notify = 7", "line 1: expected a line for the shell"),
            ("[projects.'/a']\ncopy = ['../.env']", "line 2: `../.env` is not a path inside the project"),
            ("[machines.big]", "line 1: the machine `big` needs one of `ssh`, `command` and"),
            ("[machines.big]\ncommand = []", "line 1: the machine `big` needs one of `ssh`, `command` and"),
            ("[machines.big]\nssh = 'a'\nkubernetes.image = 'b'", "line 1: the machine `big` needs one of"),
            ("[machines.big]\nkubernetes = { namespace = 'a' }", "line 2: missing field `image`"),
            ("[machines.local]\nssh = 'a'", "line 1: `local` is the name of this machine"),
            ("[machines.'a:b']\nssh = 'a'", "line 1: a machine's name has only"),
            ("[projects.'/a']\nmachine = 'big'", "line 2: there is no machine named `big`"),
            ("[projects.shop]", "line 1: the project `shop` must start with `/` or `~/`"),
            ("\n[agents.mine]\ncommand = ['x']", "line 2: the agent `mine` is not built in"),
        ] {
            assert!(error(text).starts_with(start), "{text:?} gave {:?}", error(text));
        }
    }

    #[test]
    fn an_error_does_not_quote_a_key() {
        assert!(!error("[agents.claude]\nenv = { ANTHROPIC_API_KEY = sk-secret }").contains("sk-secret"));
    }

    #[test]
    fn the_nearest_project_wins_setting_by_setting() {
        let text = "\u{feff}[projects.'/code']\r\nmode = 'plan'\r\nmodel = 'big'\r\n[projects.'/code/shop/']\r\nmode = 'edits'\r\n";
        let defaults = |dir: &str| {
            let Defaults { model, mode, .. } = Config::parse(text).unwrap().defaults(Path::new(dir));
            format!("{} {}", model.unwrap_or_default(), mode.map(String::from).unwrap_or_default())
        };
        assert_eq!(defaults("/code/shop/web"), "big edits");
        assert_eq!(defaults("/code/shopping"), "big plan");
        assert_eq!(defaults("/elsewhere"), " ");
    }
}
