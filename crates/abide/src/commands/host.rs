//! `host …`.

use std::time::{Duration, Instant};

use abide_api::{HostStatus, ShutDown};
use abide_host::config::Config;
use abide_host::{Bound, Home, Options, Start, port};
use abide_sys as sys;

use crate::args::{HostCommand, Port};
use crate::client::{ApiCall, Client};
use crate::failure::{Exit, Result};
use crate::starter;
use crate::terminal::print;
use crate::terminal::style::{BOLD, RED, paint};
use crate::terminal::text::{fit, short_id};

const EXIT_PATIENCE: Duration = Duration::from_secs(30);

pub async fn run(client: &Client, command: HostCommand) -> Result {
    match command {
        HostCommand::Start(Port { port }) => print(&describe(&start(client, port).await?))?,
        HostCommand::Restart(Port { port }) => {
            // Before the old host goes, so that a mistake leaves it running.
            Config::load(&client.starter.home)?;
            if let Some(port) = port.filter(|&port| Some(port) != port::remembered(&client.starter.home)) {
                port::bind(port)?;
            }
            shut_down(client, false).await?;
            print(&describe(&start(client, port).await?))?;
        }
        HostCommand::Stop => stop(client).await?,
        HostCommand::Status { json } => {
            let status = client.call_if_running::<HostStatus>(&ApiCall::get("/api/host".into())).await?;
            let status =
                status.ok_or_else(|| Exit::Failed.because("no host is running", "`abide host start`"))?;
            if json { super::print_json(&status)? } else { print(&describe(&status))? }
        }
        _ => drop(client.starter.connect_or_start(&Options { start: Start::Revive, port: None }).await?),
    }
    Ok(Exit::Completed)
}

pub fn serve(port: Option<u16>) -> Result {
    let home = Home::find()?;
    Config::load(&home)?;
    let taken = format!("a host is already running for {}", home.dir.display());
    let bound = Bound::new(home, &Options { start: Start::Work, port })?;
    let bound =
        bound.ok_or_else(|| Exit::Failed.because(taken, "use that one, or run `abide host stop` first"))?;
    eprintln!("abide is serving at {}. Ctrl-C pauses all work until the next start.", bound.url());
    starter::serve(bound)
}

pub async fn start(client: &Client, port: Option<u16>) -> Result<HostStatus> {
    Config::load(&client.starter.home)?;
    client.starter.connect_or_start(&Options { start: Start::Work, port }).await?;
    // The host that won may have been started only to look.
    let status: HostStatus = client.call(&ApiCall::post("/api/host/release".into(), &())).await?;
    match port.filter(|&port| port != 0 && !status.url.ends_with(&format!(":{port}"))) {
        Some(port) => Err(Exit::Failed.because(
            format!("a host is already running at {}", status.url),
            format!("`abide host restart --port {port}`"),
        )),
        None => Ok(status),
    }
}

async fn stop(client: &Client) -> Result<()> {
    let has_keepers = || {
        std::fs::read_dir(client.starter.home.keepers())
            .is_ok_and(|mut keeper_dirs| keeper_dirs.next().is_some())
    };
    let mut was_running = shut_down(client, true).await?;
    // Agents outlive a host that was killed, before this command or during it, and only a host can end them.
    for _ in 0..3 {
        if has_keepers() {
            client.starter.connect_or_start(&Options { start: Start::Look, port: None }).await?;
            was_running |= shut_down(client, true).await?;
        }
    }
    if has_keepers() {
        return Err(Exit::Failed
            .because("some agents could not be ended", "`abide list` and `abide show` say which, and why"));
    }
    eprintln!(
        "{}",
        if was_running {
            "Stopped. Unfinished work continues at the next start."
        } else {
            "No host is running."
        }
    );
    Ok(())
}

/// Returns whether there was a host, once it is gone.
pub async fn shut_down(client: &Client, end_agents: bool) -> Result<bool> {
    client.minds_version.set(false);
    let call = ApiCall::post("/api/host/shutdown".into(), &ShutDown { end_agents });
    let Some(HostStatus { pid, .. }) = client.call_if_running(&call).await? else { return Ok(false) };
    let (birth, began) = (|| sys::process(pid).map(|process| process.birth), Instant::now());
    let host = birth();
    while host.is_some() && birth() == host {
        if began.elapsed() > EXIT_PATIENCE {
            return Err(Exit::Failed
                .because(format!("the host, process {pid}, has not exited"), "kill it; no work is lost"));
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    Ok(true)
}

pub fn describe(status: &HostStatus) -> Vec<String> {
    let mut lines =
        vec![format!("abide {} is running at {} (pid {})", status.version, status.url, status.pid)];
    lines.extend(status.trouble.iter().map(|trouble| paint(RED, trouble)));
    let receipt = &status.receipt;
    for (heading, threads) in [
        ("Kept alive", &receipt.kept_alive),
        ("Continued", &receipt.continued),
        ("Waiting for you", &receipt.waiting),
    ] {
        lines.extend((!threads.is_empty()).then(|| paint(BOLD, heading)));
        lines.extend(
            threads.iter().map(|thread| format!("  {}  {}", short_id(&thread.id), fit(&thread.title, 80))),
        );
    }
    lines
}
