//! The `abide` program.
//!
//! Its commands are of three kinds:
//!
//! - [`api_commands`] are clients of a host, and know it only through `abide-api`. Their [`client`] has
//!   [`launch`] start a host when there is none.
//! - [`home_commands`] work on a home's own files, with no host or as the host. They may use `abide-host`.
//! - [`mcp`], [`opencode`], [`acp_bridge`] and [`demo_agent`] are hidden commands, which run as an agent or
//!   beside one.
//!
//! Outside `home_commands`, the only file that imports `abide-host` is `launch/setup.rs`.

mod acp_bridge;
mod api_commands;
mod args;
mod bridging;
mod client;
mod completion;
mod demo_agent;
mod dispatch;
mod failure;
mod home_commands;
mod launch;
mod mcp;
mod opencode;
mod responses;
mod scripted_agent;
mod terminal;

use std::process::ExitCode;

use abide_keeper::KeeperDir;

use crate::args::{Args, mistyped};
use crate::failure::{Exit, Result};

fn main() -> ExitCode {
    let exit = match run() {
        Ok(exit) => exit,
        Err(failure) => failure.report(),
    };
    ExitCode::from(exit as u8)
}

fn run() -> Result {
    // There is a keeper for each agent, so a keeper is spared the memory that parsing arguments takes.
    let mut words = std::env::args_os().skip(1);
    let run_keeper: Option<fn(&KeeperDir) -> std::io::Result<()>> = match words.next() {
        Some(word) if word == "keeper" => Some(abide_keeper::run),
        Some(word) if word == "terminal-keeper" => Some(abide_terminal::run),
        _ => None,
    };
    if let Some(run_keeper) = run_keeper
        && let Some(dir) = words.next()
    {
        run_keeper(&KeeperDir::new(dir.into()))?;
        return Ok(Exit::Completed);
    }

    completion::answer_shell();
    let words: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    mistyped::refuse_unknown_option(&words)?;
    dispatch::run(Args::of_this_process().command)
}
