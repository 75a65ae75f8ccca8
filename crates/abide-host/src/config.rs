//! `config.toml`. It is read anew whenever it is needed, so an edit takes effect with no restart.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use abide_agents::Protocol;
use abide_core::Policy;
use abide_core::model::Choices;
use serde::Deserialize;
use toml::Spanned;

use crate::built_in::{BUILT_IN, BuiltIn, DEMO};
use crate::environment::Environment;
use crate::{Agent, Home};
use abide_core::problem::{Code, Result};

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
    copy: Vec<Spanned<String>>,
    setup: Option<String>,
    trusted: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a line for the shell, or a list of a program and its arguments")]
enum Notify {
    Line(String),
    Words(Vec<String>),
}

/// What makes a new worktree ready to run.
#[derive(Default)]
pub struct Preparation {
    /// The project whose table says so, and from which its paths start.
    pub dir: PathBuf,
    pub copy: Vec<String>,
    pub setup: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AgentTable {
    protocol: Option<Protocol>,
    command: Option<Vec<String>>,
    env: BTreeMap<String, String>,
}

/// What a new thread gets where its user chose nothing.
#[derive(Debug, PartialEq)]
pub struct Defaults {
    pub agent: Option<String>,
    pub model: Option<String>,
    pub mode: Option<String>,
}

impl Config {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.config.display();
        match std::fs::read_to_string(&home.config) {
            Ok(text) => Self::parse(&text).map_err(|(offset, why)| {
                let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
                Code::Setup.problem(format!("{path}, line {line}: {why}"), "correct that line, or remove it")
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => {
                Err(Code::Setup.problem(format!("{path}: {error}"), "make it a readable file of UTF-8 text"))
            }
        }
    }

    /// An error is where in `text` it is, and why. It never quotes the line, which may hold a key.
    fn parse(text: &str) -> std::result::Result<Self, (usize, String)> {
        let config: Self =
            toml::from_str(text).map_err(|e| (e.span().map_or(0, |span| span.start), e.message().into()))?;
        let at = |place: &Spanned<String>, why: String| Err((place.span().start, why));
        if let Some(url) = config.public_url.as_ref().filter(|url| origin(url.get_ref()).is_none()) {
            return at(url, "`public_url` must be like https://abide.example.net, with no path".into());
        }
        if let Some(notify) =
            config.notify.as_ref().filter(|_| config.notify().is_some_and(|words| words.is_empty()))
        {
            return Err((notify.span().start, "`notify` names no program".into()));
        }
        for (name, table) in &config.agents {
            let is_built_in = Self::default().agent(name.get_ref()).is_ok();
            if !is_built_in && (table.protocol.is_none() || table.command.is_none()) {
                return at(
                    name,
                    format!("the agent `{name}` is not built in, so it needs a `protocol` and a `command`"),
                );
            }
            if table.command.as_ref().is_some_and(Vec::is_empty) {
                return at(name, format!("the `command` of the agent `{name}` is empty"));
            }
        }
        for name in
            config.default_agent.iter().chain(config.projects.values().flat_map(|project| &project.agent))
        {
            if let Err(unknown) = config.agent(name.get_ref()) {
                return at(name, format!("{unknown}; {}", unknown.hint));
            }
        }
        let modes: Vec<_> =
            config.agents().iter().flat_map(|agent| agent.protocol.capabilities().modes).collect();
        for (dir, project) in &config.projects {
            if !expand(dir.get_ref()).is_absolute() {
                return at(dir, format!("the project `{dir}` must start with `/` or `~/`"));
            }
            let is_outside = |path: &&Spanned<String>| {
                Path::new(path.get_ref())
                    .components()
                    .any(|part| matches!(part, Component::RootDir | Component::ParentDir))
            };
            if let Some(path) = project.copy.iter().find(is_outside) {
                return at(path, format!("`{path}` is not a path inside the project"));
            }
            let agent = project.agent.as_ref().and_then(|name| config.agent(name.get_ref()).ok());
            let is_known = |mode: &String| {
                modes.contains(mode) || agent.as_ref().is_some_and(|agent| agent.check_mode(mode).is_ok())
            };
            if let Some(mode) = project.mode.as_ref().filter(|mode| !is_known(mode.get_ref())) {
                return at(
                    mode,
                    format!("no agent has the mode `{mode}`; all have plan, ask, edits and full"),
                );
            }
        }
        Ok(config)
    }

    pub fn delegates(&self) -> bool {
        self.delegation.unwrap_or(true)
    }

    pub fn keeps_awake(&self) -> bool {
        self.keep_awake.unwrap_or(true)
    }

    pub fn notify(&self) -> Option<Vec<String>> {
        Some(match self.notify.as_ref()?.get_ref() {
            Notify::Line(line) => vec!["/bin/sh".into(), "-c".into(), line.clone()],
            Notify::Words(words) => words
                .iter()
                .enumerate()
                .map(
                    |(index, word)| {
                        if index == 0 { expand(word).display().to_string() } else { word.clone() }
                    },
                )
                .collect(),
        })
    }

    /// Where the web app is reached from other machines, as a browser would name it.
    pub fn public_origin(&self) -> Option<String> {
        origin(self.public_url.as_ref()?.get_ref())
    }

    pub fn policy(&self) -> Policy {
        let (default, is_auto) = (Policy::default(), |setting| setting == Continue::Auto);
        Policy {
            continue_after_restart: self
                .continue_after_restart
                .map_or(default.continue_after_restart, is_auto),
            continue_after_limit: self.continue_after_limit.map_or(default.continue_after_limit, is_auto),
        }
    }

    pub fn agents(&self) -> Vec<Agent> {
        let agent = |name: &str, protocol, command| Agent {
            name: name.into(),
            protocol,
            command,
            env: BTreeMap::new(),
        };
        let mut agents = vec![agent(DEMO, Protocol::Demo, None)];
        agents.extend(BUILT_IN.iter().map(|BuiltIn { name, protocol, args, .. }| {
            agent(name, *protocol, Some([name].into_iter().chain(*args).map(|&word| word.into()).collect()))
        }));
        for (name, table) in &self.agents {
            let built_in = agents.extract_if(.., |agent| agent.name == *name.get_ref()).next();
            let Some(protocol) = table.protocol.or(built_in.as_ref().map(|agent| agent.protocol)) else {
                continue;
            };
            let mut command = table.command.clone().or(built_in.and_then(|agent| agent.command));
            command
                .iter_mut()
                .flatten()
                .take(1)
                .for_each(|program| *program = expand(program).display().to_string());
            agents.push(Agent { name: name.get_ref().clone(), protocol, command, env: table.env.clone() });
        }
        agents.sort_by(|a, b| a.name.cmp(&b.name));
        agents
    }

    pub fn agent(&self, name: &str) -> Result<Agent> {
        let agents = self.agents();
        agents.iter().find(|agent| agent.name == name).cloned().ok_or_else(|| {
            let names: Vec<_> = agents.iter().map(|agent| agent.name.as_str()).collect();
            Code::Invalid.problem(
                format!("there is no agent named `{name}`"),
                format!("the agents are {}", names.join(", ")),
            )
        })
    }

    /// The agent for a new thread in `dir`, and the settings that the configuration gives it there.
    pub(crate) fn choose(
        &self,
        named: Option<&str>,
        environment: &Environment,
        dir: &str,
        abide: &Path,
    ) -> Result<(Agent, Choices)> {
        let Defaults { agent, model, mode } = self.defaults(dir.as_ref());
        let usual = agent.map_or_else(|| self.installed(environment, dir, abide), |name| self.agent(&name));
        let agent = named.map_or_else(|| usual.clone(), |name| self.agent(name))?;
        // A project's model is one of its own agent's.
        let model = model.filter(|_| usual.is_ok_and(|usual| usual.name == agent.name));
        Ok((agent, Choices { model, effort: None, mode: mode.map(Into::into) }))
    }

    /// The projects that hold `dir`, nearest first.
    fn projects_of(&self, dir: &Path) -> Vec<(PathBuf, &Project)> {
        let real = |dir: PathBuf| dir.canonicalize().unwrap_or(dir);
        let mut projects: Vec<_> =
            self.projects.iter().map(|(root, project)| (real(expand(root.get_ref())), project)).collect();
        projects.retain(|(root, _)| dir.starts_with(root));
        projects.sort_by(|(a, _), (b, _)| b.cmp(a));
        projects
    }

    /// Whether the user trusts whatever code `dir` has. The nearest project that says decides.
    pub fn trusts(&self, dir: &Path) -> bool {
        self.projects_of(dir).iter().find_map(|(_, project)| project.trusted).unwrap_or(false)
    }

    pub fn preparation(&self, dir: &Path) -> Preparation {
        let nearest = self
            .projects_of(dir)
            .into_iter()
            .find(|(_, project)| project.setup.is_some() || !project.copy.is_empty());
        nearest.map_or_else(Preparation::default, |(dir, project)| Preparation {
            dir,
            copy: project.copy.iter().map(|path| path.get_ref().clone()).collect(),
            setup: project.setup.clone(),
        })
    }

    /// For each setting, the nearest project that holds `dir` and has it.
    pub fn defaults(&self, dir: &Path) -> Defaults {
        let projects = self.projects_of(dir);
        let agent =
            projects.iter().find_map(|(_, project)| project.agent.as_ref()).or(self.default_agent.as_ref());
        Defaults {
            agent: agent.map(|name| name.get_ref().clone()),
            model: projects.iter().find_map(|(_, project)| project.model.clone()),
            mode: projects.iter().find_map(|(_, project)| Some(project.mode.as_ref()?.get_ref().clone())),
        }
    }
}

fn origin(url: &str) -> Option<String> {
    let url: axum::http::Uri = url.trim().to_lowercase().parse().ok()?;
    let (scheme, authority) = (url.scheme_str()?, url.authority()?.as_str());
    let usual = match scheme {
        "http" => ":80",
        "https" => ":443",
        _ => return None,
    };
    let is_bare = url.path() == "/" && url.query().is_none() && !authority.contains('@');
    is_bare.then(|| format!("{scheme}://{}", authority.strip_suffix(usual).unwrap_or(authority)))
}

pub(crate) fn expand(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        let dir = tempfile::tempdir().unwrap();
        let home = Home { dir: dir.path().into(), config: dir.path().join("config.toml") };
        std::fs::write(&home.config, text).unwrap();
        Config::load(&home).unwrap_err().message.split_once("config.toml, ").unwrap().1.into()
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
            format!("{} {}", model.unwrap_or_default(), mode.unwrap_or_default())
        };
        assert_eq!(defaults("/code/shop/web"), "big edits");
        assert_eq!(defaults("/code/shopping"), "big plan");
        assert_eq!(defaults("/elsewhere"), " ");
    }
}
