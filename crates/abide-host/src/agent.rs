//! An agent as it is configured: where it is, and what it can be asked for.

use std::collections::BTreeMap;
use std::path::Path;

use abide_agents::{Feature, FolderRules, Protocol};
use abide_core::model::Choices;

use crate::built_in::{BUILT_IN, BuiltIn};
use crate::environment::{Environment, Variables};
use abide_core::problem::{Code, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub name: String,
    pub protocol: Protocol,
    /// `None` for the demo, which is this program.
    pub command: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
}

impl Agent {
    /// The built-in agent that it is, or is another set-up of. ACP is spoken by many.
    pub fn kind(&self) -> Option<&'static BuiltIn> {
        BUILT_IN.iter().find(|kind| {
            kind.protocol == self.protocol && (self.protocol != Protocol::Acp || kind.name == self.name)
        })
    }

    /// What it would load from a folder. An ACP agent that abide does not know may well wrap one that it does.
    pub fn folder_rules(&self) -> Vec<&'static FolderRules> {
        match self.kind() {
            Some(kind) => vec![kind.folder_rules],
            None if self.protocol == Protocol::Demo => Vec::new(),
            None => BUILT_IN.iter().map(|kind| kind.folder_rules).collect(),
        }
    }

    pub fn install_hint(&self) -> String {
        self.kind().map_or("correct its `command` in config.toml".into(), |kind| {
            format!("install it with `npm install -g {}`", kind.package)
        })
    }

    /// What an agent cannot do is refused, and never ignored.
    pub fn require(&self, feature: Feature) -> Result<()> {
        let (lacks, hint) = match feature {
            _ if self.protocol.can(feature) => return Ok(()),
            Feature::Steer => ("cannot be steered", "send the message to the queue"),
            Feature::StopTurn => {
                ("cannot stop a turn without its subagents", "stop the whole thread, or one subagent")
            }
            Feature::Effort => ("has no setting for effort", "leave it out"),
            _ => ("cannot do that", "use another agent"),
        };
        Err(Code::Invalid.problem(format!("{} {lacks}", self.name), hint))
    }

    /// An agent that says what modes it has only once it runs refuses a wrong one then.
    pub fn check_mode(&self, mode: &str) -> Result<()> {
        let modes = self.protocol.capabilities().modes;
        if modes.iter().any(|known| known == mode) || !self.protocol.can(Feature::EnforcesModes) {
            return Ok(());
        }
        Err(Code::Invalid.problem(
            format!("{} has no mode `{mode}`", self.name),
            format!("its modes are {}", modes.join(", ")),
        ))
    }

    /// The settings, if it can take them.
    pub fn choices(&self, Choices { model, effort, mode }: Choices) -> Result<Choices> {
        for (what, name) in
            [("a model", &model), ("an effort", &effort), ("a mode", &mode.clone().map(String::from))]
        {
            if name
                .as_ref()
                .is_some_and(|name| name.is_empty() || name.len() > 500 || name.contains(char::is_control))
            {
                return Err(Code::Invalid.problem(
                    format!("that is not the name of {what}"),
                    "give a name that the agent knows, or leave it out",
                ));
            }
        }
        mode.iter().try_for_each(|mode| self.check_mode(mode.name()))?;
        effort.iter().try_for_each(|_| self.require(Feature::Effort))?;
        Ok(Choices { model, effort, mode })
    }

    /// A built-in ACP agent is tested to, though its protocol promises nothing.
    pub fn enforces_modes(&self) -> bool {
        self.protocol.can(Feature::EnforcesModes) || self.kind().is_some()
    }

    pub fn is_installed(&self, environment: &Environment, dir: &str, abide: &Path) -> bool {
        self.locate(&environment.for_agent(self, dir), dir.as_ref(), abide).is_ok()
    }

    /// Its command, with the program found on the `PATH` that it will have.
    pub fn locate(&self, variables: &Variables, dir: &Path, abide: &Path) -> Result<Vec<String>> {
        let Some(mut command) = self.command.clone() else {
            return Ok(vec![abide.display().to_string(), "demo-agent".into()]);
        };
        let program = which::which_in(&command[0], variables.get("PATH"), dir).map_err(|_| {
            let hint = format!("{}, or try `abide run --agent demo`", self.install_hint());
            Code::Setup.problem(
                format!("the agent {} is not installed: `{}` was not found", self.name, command[0]),
                hint,
            )
        })?;
        command[0] = program.display().to_string();
        Ok(command)
    }
}
