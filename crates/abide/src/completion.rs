//! Completion in the shells. A shell's script only calls this program, so it offers the threads and agents of today.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::time::Duration;

use abide_api::ThreadList;
use abide_api::client::ApiCall;
use abide_core::names::LAST_THREAD;
use clap::{Arg, Command, CommandFactory};
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate, Shell};

use crate::args::Args;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::launch::setup;
use crate::terminal::format::name_or_id;
use crate::terminal::text::fit;

/// A script sets this variable to its shell's name when it asks for completions.
const SHELL_VARIABLE: &str = "ABIDE_COMPLETE";
/// The user's shell is stuck for as long as this program waits.
const HOST_PATIENCE: Duration = Duration::from_secs(2);
const TITLE_COLUMNS: usize = 60;

pub fn print_script(shell: Shell) -> Result {
    let shells = Shells::builtins();
    let Some(completer) = shells.completer(&shell.to_string()) else {
        return Err(
            Exit::Usage.because(format!("abide has no completion for {shell}"), "use bash, zsh or fish")
        );
    };
    completer.write_registration(SHELL_VARIABLE, "abide", "abide", "abide", &mut io::stdout())?;
    if shell == Shell::Bash {
        io::stdout().write_all(include_bytes!("completion.bash"))?;
    }
    Ok(Exit::Completed)
}

/// If a shell's script is what has run this process, this prints the completions and exits.
pub fn answer_shell() {
    CompleteEnv::with_factory(|| Args::command().mut_subcommands(with_candidates))
        .var(SHELL_VARIABLE)
        .complete();
}

fn with_candidates(command: Command) -> Command {
    command.mut_args(|arg: Arg| match arg.get_id().as_str() {
        "thread" | "threads" | "against" => arg.add(ArgValueCandidates::new(threads)),
        "agent" => arg.add(ArgValueCandidates::new(agents)),
        "mode" => arg.add(ArgValueCandidates::new(modes)),
        _ => arg,
    })
}

/// A completion has no place for an error, so a host that cannot be asked just gives no threads.
fn threads() -> Vec<CompletionCandidate> {
    let last =
        CompletionCandidate::new(LAST_THREAD).help(Some("The thread last used in this project".into()));
    let mut candidates = vec![last];
    let Ok(Some(list)) = list_threads() else { return candidates };
    for thread in list.threads {
        let word = name_or_id(&thread);
        candidates.push(CompletionCandidate::new(word).help(Some(fit(&thread.title, TITLE_COLUMNS).into())));
    }
    candidates
}

/// A key press never starts a host.
fn list_threads() -> Result<Option<ThreadList>> {
    let client = Client::new()?;
    client.silence_version_warning();
    let call = ApiCall::get("/api/threads?limit=1000");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        tokio::time::timeout(HOST_PATIENCE, client.call_if_running(&call)).await.unwrap_or(Ok(None))
    })
}

fn agents() -> Vec<CompletionCandidate> {
    setup::modes_by_agent().unwrap_or_default().into_keys().map(CompletionCandidate::new).collect()
}

fn modes() -> Vec<CompletionCandidate> {
    let modes: BTreeSet<String> =
        setup::modes_by_agent().unwrap_or_default().into_values().flatten().collect();
    modes.into_iter().map(CompletionCandidate::new).collect()
}
