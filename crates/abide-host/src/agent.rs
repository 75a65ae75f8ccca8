//! An agent as it is configured: how it is run, and what it can be asked for.

use abide_agents::{BUILT_IN, BuiltIn, Feature, HistoryKind, Protocol, Variables};
use abide_core::model::{Choices, Mode};
use abide_core::names::check_one_word;
use abide_core::problem::{Code, Problem, Result};

/// The demo agent is this program itself. It is never a default.
pub const DEMO: &str = "demo";

const MAX_SETTING_BYTES: usize = 500;

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub name: String,
    pub protocol: Protocol,
    /// It is `None` for the demo.
    pub command: Option<Vec<String>>,
    pub env: Variables,
}

impl Agent {
    /// The built-in agent that it is, or is another set-up of. Many speak ACP, so there the name has to match too.
    pub fn built_in(&self) -> Option<&'static BuiltIn> {
        BUILT_IN.iter().find(|built_in| {
            built_in.protocol == self.protocol
                && (self.protocol != Protocol::Acp || built_in.name == self.name)
        })
    }

    /// It is `None` if abide knows nothing of the histories that the agent keeps.
    pub fn history_kind(&self) -> Option<HistoryKind> {
        self.built_in().map(|built_in| built_in.history)
    }

    pub fn install_hint(&self) -> String {
        match self.built_in() {
            Some(built_in) => format!("install it with `npm install -g {}`", built_in.package),
            None => "correct its `command` in config.toml".into(),
        }
    }

    /// `path` is the `PATH` on which it was looked for.
    pub fn not_installed(&self, path: &str) -> Problem {
        let program = self.command.iter().flatten().next().unwrap_or(&self.name);
        let place = if program.contains('/') { String::new() } else { format!(" on the PATH {path}") };
        Code::Setup.problem(
            format!("the agent {} is not installed: `{program}` was not found{place}", self.name),
            format!("{}, or try `abide run --agent demo`", self.install_hint()),
        )
    }

    /// What an agent cannot do is refused, and never ignored.
    pub fn require(&self, feature: Feature) -> Result<()> {
        if self.protocol.can(feature) {
            return Ok(());
        }
        let (lack, hint) = match feature {
            Feature::Steer => ("cannot be steered", "send the message to the queue"),
            Feature::StopTurn => {
                ("cannot stop a turn without its subagents", "stop the whole thread, or one subagent")
            }
            Feature::Cost => (
                "reports no cost, so it cannot be held to a budget",
                "limit its tokens with `--max-tokens N`, and take any budget away with `--budget 0`",
            ),
            Feature::Effort => ("has no setting for effort", "leave it out"),
            _ => ("cannot do that", "use another agent"),
        };
        Err(Code::Invalid.problem(format!("{} {lack}", self.name), hint))
    }

    /// An agent that says what modes it has only once it runs refuses a wrong one then.
    pub fn check_mode(&self, mode: &str) -> Result<()> {
        let modes = self.protocol.capabilities().modes;
        if modes.iter().any(|known| known == mode) || !self.protocol.can(Feature::EnforcesModes) {
            return Ok(());
        }
        let message = format!("{} has no mode `{mode}`", self.name);
        Err(Code::Invalid.problem(message, format!("its modes are {}", modes.join(", "))))
    }

    /// Gives the choices back if the agent can take them.
    pub fn check_choices(&self, choices: Choices) -> Result<Choices> {
        check_name("a model", choices.model.as_deref())?;
        check_name("an effort", choices.effort.as_deref())?;
        check_name("a mode", choices.mode.as_ref().map(Mode::name))?;
        check_one_word("a model", choices.model.as_deref())?;
        check_one_word("an effort", choices.effort.as_deref())?;
        if let Some(mode) = &choices.mode {
            self.check_mode(mode.name())?;
        }
        if choices.effort.is_some() {
            self.require(Feature::Effort)?;
        }
        Ok(choices)
    }

    /// A built-in ACP agent is tested to, though its protocol promises nothing.
    pub fn enforces_modes(&self) -> bool {
        self.protocol.can(Feature::EnforcesModes) || self.built_in().is_some()
    }
}

fn check_name(what: &str, name: Option<&str>) -> Result<()> {
    let Some(name) = name else { return Ok(()) };
    if name.is_empty() || name.len() > MAX_SETTING_BYTES || name.contains(char::is_control) {
        let hint = "give a name that the agent knows, or leave it out";
        return Err(Code::Invalid.problem(format!("that is not the name of {what}"), hint));
    }
    Ok(())
}
