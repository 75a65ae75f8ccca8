//! Why abide ends an agent process.
use serde::{Deserialize, Serialize};

/// Why an agent is being ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It had no work in hand and was not needed.
    Retired,
    /// It did not obey the user's stop in time.
    Stop,
    /// It did not answer its handshake in time.
    Silent,
    /// The host was stopped, or stayed away.
    Shutdown,
    /// Its keeper could not go on.
    Keeper,
    DiskFull,
    /// Its adapter has failed, so nothing more that it says can be read.
    AdapterFailed,
    /// Its thread is moving to another machine.
    Move,
    /// Its thread has reached a limit that the user set.
    Limit,
}
