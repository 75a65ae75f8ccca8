//! The commands. All but those that have to work with no host are clients of its API.

mod args;
mod bridge;
mod client;
mod commands;
mod content;
mod demo;
mod drill;
mod failure;
mod follow;
mod mcp;
mod mistyped;
mod script;
mod service;
mod starter;
mod subscription;
mod terminal;

use std::process::ExitCode;

use abide_keeper::KeeperDir;
use clap::Parser;

use crate::failure::Exit;

fn main() -> ExitCode {
    // There is a keeper for each agent, so it is spared the memory that parsing arguments takes.
    let mut words = std::env::args_os().skip(1);
    let result = match (words.next(), words.next()) {
        (Some(word), Some(dir)) if word == "keeper" => {
            abide_keeper::run(&KeeperDir::new(dir.into())).map(|()| Exit::Completed).map_err(Into::into)
        }
        _ => run_command(),
    };
    ExitCode::from(result.unwrap_or_else(failure::Failure::report) as u8)
}

fn run_command() -> failure::Result {
    let words: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    mistyped::refuse_unknown_option(&words)?;
    commands::run(args::Args::parse())
}
