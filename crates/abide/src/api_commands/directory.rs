//! `path` and `exec`, which lead to a thread's directory.

use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::process::CommandExt;

use abide_api::client::{ApiCall, CallError, thread_path};
use abide_api::{NewCommand, ThreadEnvironment};
use abide_core::model::LOCAL;
use abide_core::view::{CommandInput, CommandOutput};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use super::calling_agent::forbid_to_agents;
use crate::client::Client;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::text::clean;

/// These describe the terminal at hand, which may not be the one that the thread was started from.
const TERMINAL_VARIABLES: [&str; 2] = ["TERM", "COLORTERM"];
const CHUNK_BYTES: usize = 32 << 10;

pub async fn print_path(client: &Client, thread: &str) -> Result {
    let thread = client.thread(thread).await?;
    if thread.machine != LOCAL {
        eprintln!("It is on {}. `abide exec` runs a command there.", clean(&thread.machine));
    }
    // A script needs the exact name.
    let dir = if io::stdout().is_terminal() { clean(&thread.dir) } else { thread.dir };
    writeln!(io::stdout(), "{dir}")?;
    Ok(Exit::Completed)
}

/// It returns only if it fails. Otherwise this process ends with the command's own status.
pub async fn exec(client: &Client, thread: &str, command: Vec<String>) -> Result {
    forbid_to_agents(client.home(), "run a command with a thread's environment")?;
    let thread = client.thread(thread).await?;
    if thread.machine == LOCAL {
        let environment = client.call(&ApiCall::get(thread_path(&thread.id, "/environment"))).await?;
        return Err(replace_this_process(&command, environment));
    }
    let status = run_through_host(client, &thread.id, command).await?;
    std::process::exit(status)
}

/// The command then has the user's terminal and signals for itself.
fn replace_this_process(words: &[String], environment: ThreadEnvironment) -> Failure {
    let mut command = std::process::Command::new(&words[0]);
    command.args(&words[1..]).current_dir(environment.dir).env_clear().envs(environment.variables);
    for name in TERMINAL_VARIABLES {
        if let Some(value) = std::env::var_os(name) {
            command.env(name, value);
        }
    }
    abide_sys::swap_umask(environment.umask);
    let error = command.exec();
    let hint = "see that it is a program on the thread's PATH";
    Exit::CannotRun.because(format!("cannot run {}: {error}", words[0]), hint)
}

/// The call is never repeated, since the command may have begun.
async fn run_through_host(client: &Client, thread: &str, command: Vec<String>) -> Result<i32> {
    let reply = match client.stream(&ApiCall::command(thread, &NewCommand { command })).await {
        Ok(reply) => reply.ok_or_else(cut_off)?,
        Err(failure) => return Err(Failure { exit: Exit::CannotRun, ..failure }),
    };
    let (output, input) = tokio::io::split(reply.into_connection().await?);
    tokio::select! {
        status = print_output(output) => status,
        () = send_input(input) => unreachable!("it waits for ever"),
    }
}

async fn print_output(output: impl AsyncRead + Unpin) -> Result<i32> {
    let mut lines = BufReader::new(output).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        match serde_json::from_str(&line).map_err(|_| cut_off())? {
            CommandOutput::Stdout(encoded) => write_decoded(&encoded, io::stdout())?,
            CommandOutput::Stderr(encoded) => write_decoded(&encoded, io::stderr())?,
            CommandOutput::Alive => {}
            CommandOutput::Exit(status) => return Ok(status),
        }
    }
    Err(cut_off())
}

fn write_decoded(encoded: &str, mut to: impl Write) -> Result<()> {
    let bytes = BASE64_STANDARD.decode(encoded).map_err(|error| CallError::UnreadableReply(error.into()))?;
    to.write_all(&bytes)?;
    Ok(to.flush()?)
}

/// It never returns, since only the output says how the command has ended.
async fn send_input(mut input: impl AsyncWrite + Unpin) {
    let mut pieces = read_stdin();
    while let Some(piece) = pieces.recv().await {
        let line = serde_json::to_string(&piece).expect("an input is plain data") + "\n";
        if input.write_all(line.as_bytes()).await.is_err() {
            break;
        }
    }
    std::future::pending().await
}

/// A read of stdin cannot be called off, so it has a thread of its own that nothing waits for.
fn read_stdin() -> mpsc::Receiver<CommandInput> {
    let (sender, pieces) = mpsc::channel(1);
    std::thread::spawn(move || {
        let mut chunk = vec![0; CHUNK_BYTES];
        while let Ok(length @ 1..) = io::stdin().read(&mut chunk) {
            sender.blocking_send(CommandInput::Stdin(BASE64_STANDARD.encode(&chunk[..length])))?;
        }
        sender.blocking_send(CommandInput::EndOfStdin)
    });
    pieces
}

fn cut_off() -> Failure {
    Exit::Failed.because(
        "the connection to the command was lost, so it may have run only in part",
        "`abide machines` says whether its machine answers",
    )
}
