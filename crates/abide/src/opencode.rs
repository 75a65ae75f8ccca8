//! The two hidden commands that OpenCode needs in order to run as one of abide's agents.

pub mod bridge;
pub mod gate;
mod server;
