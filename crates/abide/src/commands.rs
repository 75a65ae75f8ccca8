//! A module for each command, or each few that share their work.

pub mod answer;
mod check;
mod data;
mod diff;
mod doctor;
pub mod host;
mod import;
mod list;
mod message;
mod pair;
mod queue;
mod search;
mod service;
mod set;
mod show;

use std::io::Write;

use abide_api::{Accepted, Configure, Continue, Stop};
use clap::CommandFactory;

use crate::args::{Args, Command, HostCommand, Port, Script, Settings};
use crate::client::{ApiCall, Client, own_env, thread_path};
use crate::failure::{Exit, Result};
use crate::follow::{Purpose, follow};
use crate::terminal::text::clean;
use crate::{bridge, demo, drill, mcp, starter};

pub fn run(Args { command }: Args) -> Result {
    match command {
        Some(Command::Host(HostCommand::Daemon { start, port })) => starter::daemon(&start, port.port),
        Some(Command::Host(HostCommand::Serve(Port { port }))) => host::serve(port),
        Some(Command::DemoAgent(Script { mode, session })) => demo::run(mode, session),
        Some(Command::DrillAgent(Script { session, .. })) => drill::agent::run(session),
        Some(Command::Drill(args)) => runtime()?.block_on(drill::run(args)),
        Some(Command::Mcp(args)) => mcp::run(args),
        Some(Command::Host(HostCommand::Service)) => starter::as_service(),
        Some(Command::Backup { file }) => data::back_up(&file),
        Some(Command::Restore { file }) => data::restore(&file),
        Some(Command::Check) => check::run(),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "abide", &mut script);
            std::io::stdout().write_all(&script)?;
            Ok(Exit::Completed)
        }
        Some(Command::OpencodeBridge { scratch, program, args }) => {
            match runtime()?.block_on(bridge::run(&scratch, &program, &args))? {}
        }
        Some(Command::OpencodeGate { socket, command }) => bridge::gate::pass(&socket, &command),
        command => runtime()?.block_on(run_client(&Client::new()?, command)),
    }
}

pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

async fn run_client(client: &Client, command: Option<Command>) -> Result {
    match command {
        Some(Command::Run { message, agent, dir, worktree, trust }) => {
            message::run(client, message, message::Start { agent, dir, worktree, trust }).await
        }
        Some(Command::Send { thread, message, steer }) => {
            message::send(client, &thread, message, steer).await
        }
        Some(Command::Wait { thread, waiting }) => follow(client, &thread, Purpose::Wait, &waiting).await,
        Some(Command::List { archived, json }) => list::run(client, archived, json).await,
        Some(Command::Show { thread, json, all, follow }) => {
            show::run(client, &thread, json, all, follow).await
        }
        Some(Command::Answer(answer)) => answer::run(client, answer).await,
        Some(Command::Stop { thread, turn, subagent }) => {
            store(client, ApiCall::post(thread_path(&thread, "/stop"), &Stop { turn, subagent })).await
        }
        Some(Command::Continue { thread, agent, settings: Settings { model, effort, mode } }) => {
            let mode = set::permitted_mode(client, mode, false).await?;
            let body = Continue { agent, model, effort, mode, env: own_env() };
            store(client, ApiCall::post(thread_path(&thread, "/continue"), &body)).await
        }
        Some(Command::Queue { thread, edit }) => queue::run(client, &thread, edit).await,
        Some(Command::Set { thread, dir, settings }) => set::run(client, &thread, dir, settings).await,
        Some(Command::Host(command)) => host::run(client, command).await,
        Some(Command::DrillInside(args)) => drill::inside(client, args).await,
        Some(Command::Doctor) => doctor::run(client).await,
        Some(Command::Rename { thread, title }) => {
            configure(client, &thread, Configure { title: Some(title), ..Configure::default() }).await
        }
        Some(Command::Archive { thread, undo }) => {
            configure(client, &thread, Configure { archived: Some(!undo), ..Configure::default() }).await
        }
        Some(Command::Search { words, limit, json }) => {
            search::run(client, &words.join(" "), limit, json).await
        }
        Some(Command::Import { id, all, json }) => import::run(client, id, all, json).await,
        Some(Command::Open { thread }) => import::open(client, &thread).await,
        Some(Command::Diff(args)) => diff::run(client, args).await,
        Some(Command::Commit { thread, message, paths }) => {
            diff::commit(client, &thread, message, paths).await
        }
        Some(Command::Export { thread, json }) => data::export(client, &thread, json).await,
        Some(Command::Delete { thread, yes }) => data::delete(client, &thread, yes).await,
        Some(Command::Service(command)) => service::run(client, command).await,
        Some(Command::Pair) => pair::show(client).await,
        Some(Command::Devices { revoke, json }) => pair::devices(client, revoke, json).await,
        _ => pair::open(client).await,
    }
}

/// Makes a call whose only result is that it is stored.
async fn store(client: &Client, call: ApiCall) -> Result {
    client.call::<Accepted>(&call).await?.notes.iter().for_each(|note| eprintln!("{}", clean(note)));
    Ok(Exit::Completed)
}

async fn configure(client: &Client, thread: &str, change: Configure) -> Result {
    store(client, ApiCall::new(hyper::Method::PATCH, thread_path(thread, ""), &change)).await
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}
