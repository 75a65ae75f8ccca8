//! The keeper holds one agent process and outlives the host.
//!
//! It does not know what the agent's lines mean. It appends each to a log on disk, offers the log to
//! whichever host is connected, and passes numbered input the other way, ignoring repeats.
//!
//! New hosts meet old keepers, so [`frame`] and [`protocol`] only ever grow.

mod agent;
pub mod frame;
mod host_connection;
mod keeper;
mod keeper_dir;
mod lines;
mod log;
mod mask;
pub mod nonblocking;
pub mod protocol;
mod reader;
mod text_log;

pub use keeper::{Signals, run};
pub use keeper_dir::KeeperDir;
pub use mask::Mask;
pub use reader::{Entry, MAX_LINE_BYTES, Reader, Record};
pub use text_log::{LogText, TextLog};
