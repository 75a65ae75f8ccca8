//! The host runs threads. It holds no rules: it asks the core, commits what the core says, and then acts.
//!
//! The [`engine`] is the part that commits, and has no sockets, processes or clock. A runner for each live
//! thread makes the world match what is committed. The [`api`] lets clients in.

mod agent;
pub mod api;
mod attachments;
mod awake;
mod backup;
mod browse;
pub mod built_in;
pub mod checkup;
pub mod config;
mod crash;
mod delegation;
mod devices;
pub mod engine;
pub mod environment;
mod feed;
mod folder;
mod git;
mod helper;
mod history;
mod home;
mod host;
mod notify;
pub mod port;
mod removal;
mod runner;
mod serve;
mod startup;
mod trust;

pub use abide_journal::{Checked, Journal};
pub use agent::Agent;
pub use feed::Scope;
pub use home::Home;
pub use serve::{Bound, Options};
pub use startup::Start;

use abide_api::VERSION;
