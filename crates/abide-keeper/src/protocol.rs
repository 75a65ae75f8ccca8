//! What host and keeper say to each other.
//!
//! The keeper opens with [`Hello`]. After [`Order::Follow`] it sends its log, byte for byte. A record's
//! number is its position in that log. Add fields and variants; never change or remove one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::frame;

pub const VERSION: u32 = 1;

/// What a keeper is told at launch. It travels on stdin, because it holds secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub command: Vec<String>,
    pub dir: PathBuf,
    pub env: BTreeMap<String, String>,
    pub umask: u32,
    /// Strings to mask wherever the agent prints them.
    pub secrets: Vec<String>,
    pub end_by: EndBy,
    /// The command that starts a host.
    pub revive: Vec<String>,
    /// Handed to each host that connects, so that what must stay off the disk outlives a host.
    pub memo: String,
    pub patience: Patience,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EndBy {
    Sigterm,
    ClosingStdin,
    /// The same while it is idle. At work it is killed outright.
    KillingIfBusy,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Patience {
    pub heartbeat_ms: u64,
    /// From the gentle ending to SIGKILL.
    pub kill_ms: u64,
    /// From a host's crash to starting another.
    pub revive_ms: u64,
    /// Time awake with no host before the agent is ended.
    pub abandon_ms: u64,
}

impl Default for Patience {
    fn default() -> Self {
        Self { heartbeat_ms: 10_000, kill_ms: 5_000, revive_ms: 10_000, abandon_ms: 3_600_000 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub version: u32,
    /// The positions between which the log is still held.
    pub start: u64,
    pub end: u64,
    pub memo: String,
}

/// What the keeper logs about the agent, between the agent's own lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Note {
    /// `birth` tells this process from a later one with the same pid.
    Started {
        pid: u32,
        birth: String,
    },
    /// The program could not be run. Nothing follows.
    Failed {
        error: String,
    },
    /// Input up to this number need not be sent again.
    Accepted {
        number: u64,
    },
    Heartbeat,
    /// The machine has just woken.
    Slept {
        ms: u64,
    },
    Ending {
        cause: Cause,
    },
    /// The agent's whole process group is gone. Nothing follows.
    Exited {
        code: Option<i32>,
        signal: Option<i32>,
        stderr: String,
    },
    #[serde(other)]
    Unknown,
}

/// Why a keeper began to end its agent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Abandoned,
    /// The keeper was itself asked to exit.
    Signal,
    LogFailed,
    /// By the host.
    #[serde(other)]
    Ordered,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Order {
    Follow {
        from: u64,
    },
    /// The log before this position is safe in the journal. Releasing the exit lets the keeper go.
    Release {
        position: u64,
    },
    /// Whether there is work in hand, which is worth heartbeats and reviving a host for.
    Busy {
        busy: bool,
    },
    End {
        cause: Cause,
    },
    /// The host is leaving on purpose, and is not to be revived.
    Goodbye,
    #[serde(other)]
    Unknown,
}

impl Order {
    pub fn put(&self, out: &mut Vec<u8>) {
        frame::put_json(out, frame::ORDER, 0, self);
    }
}

/// Frames a line for the agent. Numbers start at 1 and leave no gaps.
pub fn put_input(out: &mut Vec<u8>, number: u64, line: &[u8]) {
    frame::put(out, frame::INPUT, 0, &[&number.to_le_bytes(), line]);
}
