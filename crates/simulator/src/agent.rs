//! The scripted agents, each of which speaks one protocol and has its real program's faults.

mod claude;
mod plan;
mod sessions;

use std::collections::{BTreeMap, BTreeSet};

use abide_agents::Protocol;
use abide_core::model::DelegationTask;
use fastrand::Rng;
use serde_json::Value;

use self::sessions::{Sessions, acp, codex, opencode};

pub trait Agent {
    /// Adds to its stdin.
    fn write(&mut self, frame: Value);

    /// Does one small thing, and returns what it printed. `None` if it has nothing to do.
    fn step(&mut self, rng: &mut Rng, session: &mut Session, is_calm: bool) -> Option<Vec<Value>>;

    /// What it prints as it dies of `signal`.
    fn die(&mut self, signal: i32, session: &mut Session) -> Vec<Value>;

    /// It stops obeying interrupts.
    fn go_deaf(&mut self);

    /// Whether it has found that it cannot start.
    fn has_given_up(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Claude,
    Codex,
    /// With its older protocol for subagents.
    OlderCodex,
    OpenCode,
    Acp,
}

impl Kind {
    pub const ALL: [Kind; 5] = [Kind::Claude, Kind::Codex, Kind::OlderCodex, Kind::OpenCode, Kind::Acp];

    pub fn protocol(self) -> Protocol {
        match self {
            Kind::Claude => Protocol::Claude,
            Kind::Codex | Kind::OlderCodex => Protocol::Codex,
            Kind::OpenCode => Protocol::OpenCode,
            Kind::Acp => Protocol::Acp,
        }
    }

    pub fn start(self, args: &[String]) -> Box<dyn Agent> {
        match self {
            Kind::Claude => Box::new(claude::Claude::new(args)),
            Kind::Codex | Kind::OlderCodex => {
                Box::new(Sessions::new(codex::Codex::new(self == Kind::OlderCodex)))
            }
            Kind::OpenCode => Box::new(Sessions::new(opencode::OpenCode)),
            Kind::Acp => Box::new(Sessions::new(acp::Acp::default())),
        }
    }
}

/// What outlives each process: the agent's saved history, and what it really did.
#[derive(Default)]
pub struct Session {
    /// `None` until something has been saved.
    pub id: Option<String>,
    pub history: Vec<Row>,
    /// Background subagents whose reports are not in the history.
    unreported: BTreeSet<String>,
    /// How often each command ran, and each subagent was started.
    pub ran: BTreeMap<String, u32>,
    pub runs: BTreeMap<String, usize>,
    /// The subagents that completed with a report for the model.
    pub reported: BTreeSet<String>,
    /// Whether its model uses abide's tools, and the call of one that it is in.
    pub delegates: bool,
    pub errand: Option<DelegationCall>,
    names: u32,
}

impl Session {
    /// Adds to the history of the session `id`, which takes the place of any other.
    fn save(&mut self, id: &str, rows: Vec<Row>) {
        if !rows.is_empty() && self.id.replace(id.into()).is_some_and(|old| old != id) {
            self.history.clear();
        }
        for row in rows {
            self.unreported.retain(|id| row.is_users || !row.text.starts_with(&format!("report of {id}")));
            self.history.push(row);
        }
    }

    fn take_reply(&mut self) -> Option<String> {
        self.errand.take_if(|errand| errand.reply.is_some())?.reply
    }

    pub fn name(&mut self, kind: &str) -> String {
        self.names += 1;
        format!("{kind}-{}-", self.names)
    }
}

/// What `abide mcp` holds of a call.
#[derive(Default)]
pub struct DelegationCall {
    /// Chosen when it is first sent.
    pub asked: Option<(String, DelegationTask)>,
    pub reply: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub uuid: String,
    pub text: String,
    pub is_users: bool,
}
