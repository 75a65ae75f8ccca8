//! The lines of JSON that pass between a command in a thread's directory and whoever runs it. Bytes are in base64.

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandInput {
    Stdin(String),
    EndOfStdin,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandOutput {
    Stdout(String),
    Stderr(String),
    /// It is sent now and then, since only a write finds out that the caller has gone behind unread input.
    Alive,
    /// The last line. It has the status as a shell would report it.
    Exit(i32),
}
