//! Which machine a thread works on, and how it gets to another.
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{EnvironmentRecord, Time, Worktree, is_default};

/// The name of the machine that the host runs on.
pub const LOCAL: &str = "local";

/// A pod with a volume, in a cluster. Its context and its namespace are kept, so that it is never looked for in
/// another cluster, whatever the user's current context is by then.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Pod {
    pub context: String,
    pub namespace: String,
    /// Its StatefulSet and its volume's claim have this name.
    pub name: String,
}

/// Tells one machine from every other. The pods of a cluster share a name, and each is a machine of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MachineId {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pod: Option<Pod>,
}

impl MachineId {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), pod: None }
    }

    pub fn local() -> Self {
        Self::named(LOCAL)
    }

    pub fn is_local(&self) -> bool {
        self.name == LOCAL
    }
}

impl Default for MachineId {
    fn default() -> Self {
        Self::local()
    }
}

/// This is for telling the user where to find files.
impl fmt::Display for MachineId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.pod {
            Some(pod) => write!(f, "{} (volume {})", self.name, pod.name),
            None => write!(f, "{}", self.name),
        }
    }
}

/// Where a thread works that is not on the host's own machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub machine: String,
    /// It is set if that machine is a cluster. A thread's children and forks share its pod.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pod: Option<Pod>,
    /// The directory in which abide keeps this host's things on that machine.
    pub home: String,
    /// The directory on the host's machine that its checkout was made from, and that its commits come home to.
    /// It is `None` if the thread works in a directory that the machine had already.
    pub project: Option<String>,
}

pub fn machine_of(placement: &Option<Placement>) -> &str {
    placement.as_ref().map_or(LOCAL, |placement| &placement.machine)
}

pub fn machine_id_of(placement: &Option<Placement>) -> MachineId {
    let pod = placement.as_ref().and_then(|placement| placement.pod.clone());
    MachineId { name: machine_of(placement).into(), pod }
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

    pub fn machine_id(&self) -> MachineId {
        machine_id_of(&self.placement)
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

/// What a checkout has that a move does not take along. Paths start at its top, and a folder's ends in a slash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LeftBehind {
    /// What git ignores, and what is too large for a snapshot.
    #[serde(skip_serializing_if = "is_default")]
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub nested_repositories: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub empty_folders: Vec<String>,
    /// Whether its repository has any. git does not say which checkout made a stash.
    #[serde(skip_serializing_if = "is_default")]
    pub has_stashes: bool,
    /// It is set if something other than the thread's own branch is checked out.
    #[serde(skip_serializing_if = "is_default")]
    pub branch_change: Option<BranchChange>,
}

/// These are short names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BranchChange {
    /// It is `None` if a commit was checked out with no branch.
    pub from: Option<String>,
    pub to: String,
}

/// What a thread has once it has moved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    pub place: Place,
    pub environment: EnvironmentRecord,
    /// The top of the working tree that it has left.
    pub old_top: String,
    /// What the user is told of all that did not come along.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notice: Option<String>,
}
