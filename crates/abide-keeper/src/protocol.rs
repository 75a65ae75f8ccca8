//! What host and keeper say to each other.
//!
//! The keeper opens with [`Hello`]. After [`Order::Follow`] it sends its log, byte for byte. A record's
//! number is its position in that log. Add fields and variants; never change or remove one.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::frame;

/// The version of this protocol, which a keeper states in its [`Hello`].
pub const VERSION: u32 = 1;

/// The longest line that can be sent to an agent. It fills a frame, together with its number.
pub const MAX_INPUT_BYTES: usize = frame::MAX_PAYLOAD_BYTES - size_of::<u64>();

/// The longest memo. A [`Hello`] with it fits in a frame even if JSON turns each of its bytes into six.
pub const MAX_MEMO_BYTES: usize = 128 << 20;
const _: () = assert!(6 * MAX_MEMO_BYTES + 1024 <= frame::MAX_PAYLOAD_BYTES);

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
    /// The keeper hands this to each host that connects, so that what must stay off the disk outlives a host.
    pub memo: String,
    pub patience: Patience,
    /// The [`TextLog`](crate::TextLog) that the agent's stderr is added to. It outlasts the keeper.
    #[serde(default)]
    pub stderr_log: Option<PathBuf>,
}

impl Launch {
    /// Refuses a memo that the keeper could not send in its [`Hello`].
    pub(crate) fn check_memo(&self) -> io::Result<()> {
        check_length("the keeper's memo", self.memo.len(), MAX_MEMO_BYTES)
    }
}

/// How the keeper asks its agent to end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EndBy {
    Sigterm,
    ClosingStdin,
    /// An idle agent's stdin is closed. A busy one is killed outright.
    KillingIfBusy,
}

/// How long the keeper waits before each thing that it does by itself.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Patience {
    /// The time between heartbeats, while the agent is busy.
    pub heartbeat_ms: u64,
    /// The time from asking the agent to end until it gets SIGKILL.
    pub kill_ms: u64,
    /// The time from a host's crash until the keeper starts another.
    pub revive_ms: u64,
    /// The time awake with no host before the agent is ended.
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
    /// The position from which the keeper still holds its log.
    pub start: u64,
    /// The position at which the log ends for now.
    pub end: u64,
    pub memo: String,
}

impl Hello {
    /// Refuses a keeper that speaks a newer protocol than this program, as one does after a downgrade.
    /// An older keeper is fine, because the protocol only grows.
    pub fn check_version(&self) -> io::Result<()> {
        if self.version > VERSION {
            let message = format!(
                "the agent's keeper speaks version {} of the protocol, and this abide only up to version {VERSION}",
                self.version
            );
            return Err(io::Error::new(io::ErrorKind::Unsupported, message));
        }
        Ok(())
    }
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
    /// No host came for too long, or the keeper's directory was removed.
    Abandoned,
    /// The keeper was itself asked to exit.
    Signal,
    LogFailed,
    /// The time of [`Order::Deadline`] came while no host was connected.
    Deadline,
    /// The host ordered it.
    #[serde(other)]
    Ordered,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Order {
    /// The keeper is to send its log from this position on.
    Follow {
        from: u64,
    },
    /// The log before this position is safe in the journal. Releasing the exit lets the keeper go.
    Release {
        position: u64,
    },
    /// The host says whether the agent has work in hand, which is worth heartbeats and reviving a host for.
    Busy {
        busy: bool,
    },
    /// The agent is to be ended at this time on the clock, unless a host is connected then. `None` takes that back.
    Deadline {
        at_ms: Option<i64>,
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

/// Refuses a line that is too long for a frame.
///
/// A host calls this before it numbers and stores a line. A stored line is sent again on every
/// connection, so by then it is too late to tell its sender.
pub fn check_input(line: &[u8]) -> io::Result<()> {
    check_length("the input for the agent", line.len(), MAX_INPUT_BYTES)
}

/// Frames a line for the agent. Numbers start at 1 and leave no gaps.
///
/// # Panics
///
/// It panics on a line that [`check_input`] refuses.
pub fn put_input(out: &mut Vec<u8>, number: u64, line: &[u8]) {
    frame::put(out, frame::INPUT, 0, &[&number.to_le_bytes(), line]);
}

fn check_length(what: &str, length: usize, limit: usize) -> io::Result<()> {
    if length > limit {
        let message = format!("{what} has {length} bytes, which is over the limit of {limit}");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hello(version: u32) -> Hello {
        Hello { version, start: 0, end: 0, memo: String::new() }
    }

    #[test]
    fn only_a_newer_keeper_is_refused_and_both_versions_are_named() {
        hello(VERSION - 1).check_version().unwrap();
        hello(VERSION).check_version().unwrap();

        let message = hello(VERSION + 1).check_version().unwrap_err().to_string();
        assert!(message.contains(&format!("keeper speaks version {}", VERSION + 1)), "{message}");
        assert!(message.contains(&format!("up to version {VERSION}")), "{message}");
    }

    #[test]
    fn an_input_that_fits_no_frame_is_refused_with_its_length() {
        let line = vec![0; MAX_INPUT_BYTES + 1];
        check_input(&line[..MAX_INPUT_BYTES]).unwrap();

        let error = check_input(&line).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::InvalidInput);
        assert!(error.to_string().contains("1000000001 bytes, which is over the limit"), "{error}");
    }
}
