//! Which machine a thread works on, and how it gets to another.
use serde::{Deserialize, Serialize};

use super::{EnvironmentRecord, Time, Worktree, is_default};

/// The name of the machine that the host runs on.
pub const LOCAL: &str = "local";

/// Where a thread works that is not on the host's own machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub machine: String,
    /// The directory in which abide keeps this host's things on that machine.
    pub home: String,
    /// The directory on the host's machine that its checkout was made from, and that its commits come home to.
    /// It is `None` if the thread works in a directory that the machine had already.
    pub project: Option<String>,
}

pub fn machine_of(placement: &Option<Placement>) -> &str {
    placement.as_ref().map_or(LOCAL, |placement| &placement.machine)
}

/// Why a thread's machine cannot be reached. That says nothing of whether its agent lives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostContact {
    pub why: String,
    pub hint: String,
    /// It is `None` if the host that found this had not reached the machine since it started.
    pub last_contact: Option<Time>,
}

/// A directory on some machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub placement: Option<Placement>,
    pub dir: String,
    pub worktree: Option<Worktree>,
}

impl Place {
    pub fn machine(&self) -> &str {
        machine_of(&self.placement)
    }

    /// The project as the user would name it.
    pub fn project_name(&self) -> String {
        let there = self.worktree.as_ref().map_or(&self.dir, |worktree| &worktree.project);
        match &self.placement {
            None => there.clone(),
            Some(Placement { project: Some(at_home), .. }) => at_home.clone(),
            Some(Placement { machine, .. }) => format!("{machine}:{there}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    /// It always has a worktree, so that a move never writes to a checkout of the user's.
    pub to: Place,
    /// Whether the old machine is given up, and the thread goes on from what has come home.
    #[serde(default, skip_serializing_if = "is_default")]
    pub abandons: bool,
}

/// A place that a thread has left, or that was made ready for a move which then failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftPlace {
    pub place: Place,
    /// Whether no agent has worked there, so that it holds nothing of its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_unused: bool,
}

/// What a thread has once it has moved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    pub place: Place,
    pub environment: EnvironmentRecord,
    /// The top of the working tree that it has left.
    pub old_top: String,
    /// What the user is told of the files that did not come along.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notice: Option<String>,
}
