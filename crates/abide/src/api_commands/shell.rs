//! `shell`, which attaches this terminal to a thread's.

mod console;
mod session;

use abide_api::client::{ApiCall, Method, thread_path};
use abide_api::{StartShell, TerminalEnd};
use abide_core::view::{TERMINAL_MARKER, TerminalKind};

use self::console::{Console, DETACH_KEY_NAME};
use self::session::{Outcome, Session};
use super::calling_agent::forbid_to_agents;
use super::submit;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::is_interactive;
use crate::terminal::text::clean;

pub async fn run(client: &Client, thread: &str, should_end: bool) -> Result {
    forbid_to_agents(client.home(), "use a thread's terminal")?;
    if should_end {
        return submit(client, ApiCall::new(Method::DELETE, thread_path(thread, "/terminal"), &())).await;
    }
    let thread = client.thread(thread).await?.id;
    require_console(&thread)?;
    match attach(client, &thread, TerminalKind::Shell).await? {
        None => {
            eprintln!("Detached. The terminal runs on, and `abide shell {thread:.8}` returns to it.");
            Ok(Exit::Completed)
        }
        Some(TerminalEnd { status: Some(status), .. }) => std::process::exit(status),
        Some(end) => Err(Exit::Failed.because(
            end.text,
            format!("`abide shell {thread:.8}` opens another, unless the thread is archived"),
        )),
    }
}

/// Fails unless this process has a terminal that can show one of the thread's.
pub fn require_console(thread: &str) -> Result<()> {
    if !is_interactive() {
        let hint = format!("`abide exec {thread:.8} -- COMMAND` runs a command from a script");
        return Err(Exit::Usage.because("this command needs a terminal", hint));
    }
    // A terminal that showed itself would print its own output again without end.
    if std::env::var(TERMINAL_MARKER).is_ok_and(|own| own == thread) {
        return Err(
            Exit::Usage.because("this is that thread's terminal", format!("{DETACH_KEY_NAME} leaves it"))
        );
    }
    Ok(())
}

/// Returns how the terminal has ended, or `None` if the user has left it running.
pub async fn attach(client: &Client, thread: &str, kind: TerminalKind) -> Result<Option<TerminalEnd>> {
    eprintln!("{DETACH_KEY_NAME} detaches, and leaves the terminal running.");
    let mut console = Console::take()?;
    let mut start = StartShell::IfAbsent;
    loop {
        let session = Session { client, console: &mut console, thread, kind };
        let end = match session.run(start).await? {
            Outcome::Detached => return Ok(None),
            Outcome::Ended(end) => end,
        };
        let Some(last_screen) = &end.last_screen else { return Ok(Some(end)) };
        console.show_lines(last_screen)?;
        if kind == TerminalKind::Agent {
            return Ok(Some(end));
        }
        console.show_lines(&format!(
            "{} Enter starts a new one, and {DETACH_KEY_NAME} leaves.",
            clean(&end.text)
        ))?;
        if !console.wait_for_enter().await {
            return Err(Exit::Completed.because("", ""));
        }
        start = StartShell::UnlessRunning;
    }
}
