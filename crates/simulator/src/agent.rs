//! The scripted agents, each of which speaks one protocol and has its real program's faults.

mod claude;
mod plan;
mod session;
mod turn_based;

use abide_agents::Protocol;
use fastrand::Rng;
use serde_json::Value;

pub use self::session::{HistoryRow, SavedHistory, SentCall, Session};
use self::turn_based::{TurnBasedAgent, acp, codex, opencode};

pub const SIGINT: i32 = 2;
pub const SIGKILL: i32 = 9;
pub const SIGTERM: i32 = 15;

pub trait Agent {
    /// Adds a line to the agent's stdin.
    fn write(&mut self, frame: Value);

    /// Does one small thing, and returns what that printed. It returns `None` if there is nothing to do.
    /// Once the world `is_calm`, the model takes on no new work and meets no errors.
    fn step(&mut self, rng: &mut Rng, session: &mut Session, is_calm: bool) -> Option<Vec<Value>>;

    /// Returns what the agent prints as it dies of `signal`.
    fn die(&mut self, signal: i32, session: &mut Session) -> Vec<Value>;

    /// From now on the agent does not obey interrupts.
    fn ignore_interrupts(&mut self);

    /// Whether the agent has found that it cannot start.
    fn has_given_up(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AgentKind {
    #[default]
    Claude,
    Codex,
    /// This is Codex with its older protocol for subagents.
    OlderCodex,
    OpenCode,
    Acp,
}

impl AgentKind {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::OlderCodex, Self::OpenCode, Self::Acp];

    pub fn protocol(self) -> Protocol {
        match self {
            Self::Claude => Protocol::Claude,
            Self::Codex | Self::OlderCodex => Protocol::Codex,
            Self::OpenCode => Protocol::OpenCode,
            Self::Acp => Protocol::Acp,
        }
    }

    pub fn start(self, args: &[String]) -> Box<dyn Agent> {
        match self {
            Self::Claude => Box::new(claude::Claude::new(args)),
            Self::Codex | Self::OlderCodex => {
                let is_older = self == Self::OlderCodex;
                Box::new(TurnBasedAgent::new(codex::Codex::new(is_older)))
            }
            Self::OpenCode => Box::new(TurnBasedAgent::new(opencode::OpenCode)),
            Self::Acp => Box::new(TurnBasedAgent::new(acp::Acp::default())),
        }
    }
}
