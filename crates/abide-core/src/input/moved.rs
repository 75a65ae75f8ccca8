//! What the host has brought to another machine, for a thread and for the children that share its directory.

use std::collections::BTreeMap;

use crate::stored::{EnvironmentRecord, LeftBehind, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Moved {
    /// The top of the working tree that is left.
    pub old_top: String,
    pub left_behind: LeftBehind,
    /// By their ids.
    pub threads: BTreeMap<String, MovedThread>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MovedThread {
    pub environment: EnvironmentRecord,
    /// Its session on the new machine. It is `None` if it had none, or that could not be brought along.
    pub session: Option<String>,
    /// When its agent was last known to live, if that is being abandoned.
    pub last_sign: Option<Time>,
}
