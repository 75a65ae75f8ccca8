//! `host start`, `restart`, `stop`, `status` and `revive`, which control a host from outside its process.

use std::time::{Duration, Instant};

use abide_api::client::ApiCall;
use abide_api::{HostStatus, ShutDown, ThreadList};

use super::calling_agent::is_run_by_agent;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::launch::{StartReason, setup};
use crate::terminal::format::short_id;
use crate::terminal::style::{BOLD, RED, paint};
use crate::terminal::text::{clean, fit};
use crate::terminal::{print, print_json};

const EXIT_TIMEOUT: Duration = Duration::from_secs(30);
const EXIT_POLL_INTERVAL: Duration = Duration::from_millis(2);
/// `stop` starts at most this many hosts in order to end the agents that are left.
const MAX_CLEAN_UP_HOSTS: usize = 3;

pub async fn start(client: &Client, port: Option<u16>) -> Result {
    let status = start_and_release(client, port).await?;
    print(&status_lines(&status))?;
    Ok(Exit::Completed)
}

pub async fn restart(client: &Client, port: Option<u16>) -> Result {
    // These checks come before the old host goes, so that a mistake leaves it running.
    setup::check_config()?;
    if let Some(port) = port {
        setup::check_port(port)?;
    }
    shut_down(client, ShutDown { end_agents: false }).await?;
    start(client, port).await
}

pub async fn stop(client: &Client) -> Result {
    if is_run_by_agent(client.home()) {
        let message = "an agent may not stop the host, which would end that agent and this command with it";
        return Err(Exit::Failed.because(message, "`abide host restart` leaves every agent working"));
    }
    let mut was_running = stop_with_agents_elsewhere(client).await?;
    // Agents outlive a host that was killed, before this command or during it, and only a host can end them.
    for _ in 0..MAX_CLEAN_UP_HOSTS {
        if setup::has_keepers()? {
            client.launcher.connect_or_start(StartReason::Look, None).await?;
            was_running |= shut_down(client, ShutDown { end_agents: true }).await?;
        }
    }
    if setup::has_keepers()? {
        let hint = "`abide list` and `abide show` say which, and why";
        return Err(Exit::Failed.because("some agents could not be ended", hint));
    }
    if was_running {
        eprintln!("Stopped. Unfinished work continues at the next start.");
    } else {
        eprintln!("No host is running.");
    }
    Ok(Exit::Completed)
}

/// Returns whether there was a host, or an agent on another machine.
async fn stop_with_agents_elsewhere(client: &Client) -> Result<bool> {
    let list_threads = ApiCall::get("/api/threads?limit=1000");
    let mut listed = client.call_if_running::<ThreadList>(&list_threads).await;
    // Only the journal knows of such agents, and only a host can reach them.
    let needs_host = matches!(listed, Ok(None)) && client.home().id_file().exists();
    if needs_host {
        client.launcher.connect_or_start(StartReason::Look, None).await?;
        listed = client.call_if_running(&list_threads).await;
    }
    // A host that cannot list its threads can still be stopped.
    let mut with_agents = listed.ok().flatten().map(|list| list.threads).unwrap_or_default();
    with_agents.retain(|thread| thread.agent_pid.is_some());
    for thread in with_agents.iter().filter(|thread| thread.unreachable.is_some()) {
        let machine = clean(&thread.machine);
        eprintln!("Pending: the agent of {:.8} is ended once a host reaches {machine}.", thread.id);
    }
    let had_host = shut_down(client, ShutDown { end_agents: true }).await?;
    Ok(if needs_host { !with_agents.is_empty() } else { had_host })
}

pub async fn status(client: &Client, json: bool) -> Result {
    let Some(status) = client.call_if_running::<HostStatus>(&ApiCall::get("/api/host")).await? else {
        return Err(Exit::Failed.because("no host is running", "`abide host start`"));
    };
    if json {
        print_json(&status)?;
    } else {
        print(&status_lines(&status))?;
    }
    Ok(Exit::Completed)
}

pub async fn revive(client: &Client) -> Result {
    client.launcher.connect_or_start(StartReason::Revive, None).await?;
    Ok(Exit::Completed)
}

/// Makes sure that a host runs, and that all paused work goes on.
pub async fn start_and_release(client: &Client, port: Option<u16>) -> Result<HostStatus> {
    setup::check_config()?;
    client.launcher.connect_or_start(StartReason::Work, port).await?;
    // The host that got the home may be another command's, which was started only to look.
    let status: HostStatus = client.call(&ApiCall::post("/api/host/release", &())).await?;
    if let Some(port) = port
        && port != 0
        && !status.url.ends_with(&format!(":{port}"))
    {
        return Err(Exit::Failed.because(
            format!("a host is already running at {}", status.url),
            format!("`abide host restart --port {port}`"),
        ));
    }
    Ok(status)
}

/// Ends the host, and waits until its process is gone. Returns whether there was one.
pub async fn shut_down(client: &Client, how: ShutDown) -> Result<bool> {
    client.silence_version_warning();
    let call = ApiCall::post("/api/host/shutdown", &how);
    let Some(status) = client.call_if_running::<HostStatus>(&call).await? else { return Ok(false) };
    wait_for_exit(status.pid).await?;
    Ok(true)
}

async fn wait_for_exit(pid: u32) -> Result<()> {
    let began = Instant::now();
    let Some(host) = abide_sys::process(pid) else { return Ok(()) };
    // The start time tells the host from a later process with the same pid.
    while abide_sys::process(pid).is_some_and(|process| process.birth == host.birth) {
        if began.elapsed() > EXIT_TIMEOUT {
            let message = format!("the host, process {pid}, has not exited");
            return Err(Exit::Failed.because(message, "kill it; no work is lost"));
        }
        tokio::time::sleep(EXIT_POLL_INTERVAL).await;
    }
    Ok(())
}

pub fn status_lines(status: &HostStatus) -> Vec<String> {
    let mut lines =
        vec![format!("abide {} is running at {} (pid {})", status.version, status.url, status.pid)];
    if let Some(trouble) = &status.trouble {
        lines.push(paint(RED, trouble));
    }
    for (heading, threads) in [
        ("Kept alive", &status.receipt.kept_alive),
        ("Continued", &status.receipt.continued),
        ("Waiting for you", &status.receipt.waiting),
    ] {
        if !threads.is_empty() {
            lines.push(paint(BOLD, heading));
        }
        for thread in threads {
            lines.push(format!("  {}  {}", short_id(&thread.id), fit(&thread.title, 80)));
        }
    }
    lines
}
