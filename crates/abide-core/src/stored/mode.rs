//! How much an agent may do without asking.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A mode is stored and sent as its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Mode {
    Plan,
    Ask,
    Edits,
    Full,
    /// A mode that only one agent has, by that agent's name for it.
    Own(String),
}

impl Mode {
    /// The modes that mean the same on every agent, narrowest first.
    pub const COMMON: [Mode; 4] = [Mode::Plan, Mode::Ask, Mode::Edits, Mode::Full];

    pub fn name(&self) -> &str {
        match self {
            Mode::Plan => "plan",
            Mode::Ask => "ask",
            Mode::Edits => "edits",
            Mode::Full => "full",
            Mode::Own(name) => name,
        }
    }

    /// Whether it lets an agent do no more than `limit` does. An agent's own mode compares only to itself.
    pub fn is_within(&self, limit: &Mode) -> bool {
        if self == limit || *limit == Mode::Full {
            return true;
        }
        match (self.rank(), limit.rank()) {
            (Some(rank), Some(limit)) => rank <= limit,
            _ => false,
        }
    }

    /// One agent's own mode means nothing to another, which gets `ask` in its place.
    pub fn for_another_agent(&self) -> Mode {
        match self {
            Mode::Own(_) => Mode::Ask,
            common => common.clone(),
        }
    }

    fn rank(&self) -> Option<usize> {
        Mode::COMMON.iter().position(|common| common == self)
    }
}

impl From<&str> for Mode {
    fn from(name: &str) -> Self {
        let common = Mode::COMMON.into_iter().find(|mode| mode.name() == name);
        common.unwrap_or_else(|| Mode::Own(name.into()))
    }
}

impl From<String> for Mode {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

impl From<Mode> for String {
    fn from(mode: Mode) -> Self {
        mode.name().into()
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
