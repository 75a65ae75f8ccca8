//! `drill`: abide's promise, tried on this machine. Scripted threads work in a scratch home while their
//! processes are killed at random, and what they did is then held against what was asked of them.

pub mod agent;
mod audit;
mod job;
mod killer;
mod ledger;
mod user;

use std::path::Path;
use std::process::Stdio;

use abide_core::Problem;
use abide_host::{Home, Journal};
use futures_util::future::try_join_all;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use tokio::signal::unix::{SignalKind, signal};

use self::audit::Findings;
use self::killer::{Kills, Processes};
use crate::args::Drill;
use crate::client::Client;
use crate::commands::{host, print_json};
use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::style::{GREEN, RED, paint};
use crate::terminal::text::{clean, count};

const THREADS: usize = 8;

#[derive(Serialize)]
struct Report {
    kills: Kills,
    messages: usize,
    continuations: usize,
    #[serde(flatten)]
    findings: Findings,
}

/// Runs the drill in a process that knows nothing of the user's home, and clears up however that ends.
pub async fn run(Drill { kills, json }: Drill) -> Result {
    let scratch = tempfile::Builder::new().prefix("abide-drill-").tempdir()?;
    let dir = scratch.path().canonicalize()?;
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let shown = std::env::vars_os().filter(|(name, _)| name == "TERM" || name == "NO_COLOR");
    let mut drill = tokio::process::Command::new(std::env::current_exe()?)
        .args(["drill-inside", &format!("--kills={kills}")])
        .args(json.then_some("--json"))
        .env_clear()
        .envs([("HOME", &dir), ("ABIDE_HOME", &dir)])
        .envs([("PATH", "/usr/bin:/bin"), ("SHELL", "/bin/sh")])
        .envs(shown)
        .stdin(Stdio::null())
        .spawn()?;
    let exit = tokio::select! {
        biased;
        _ = interrupt.recv() => Exit::Interrupted,
        _ = terminate.recv() => Exit::Terminated,
        status = drill.wait() => if status?.success() { Exit::Completed } else { Exit::Failed },
    };
    Processes::of(&dir).end_all();
    if exit == Exit::Failed {
        let hint = format!("please report it, with {}, which is kept", scratch.keep().display());
        return Err(exit.because("the drill failed", hint));
    }
    Ok(exit)
}

pub async fn inside(client: &Client, Drill { kills, json }: Drill) -> Result {
    let home = &client.starter.home;
    configure(home, &client.starter.program)?;
    host::start(client, None).await?;

    let style =
        ProgressStyle::with_template("{wide_bar} {pos} of {len} kills").expect("the template is sound");
    let bar = ProgressBar::new(kills.into()).with_style(style);
    let (processes, progress) = (Processes::of(&home.dir), bar.clone());
    let killer = std::thread::spawn(move || processes.kill_at_random(kills, || progress.inc(1)));
    let dirs: Vec<_> = (1..=THREADS).map(|number| home.dir.join(format!("project-{number}"))).collect();
    let accounts =
        try_join_all(dirs.iter().map(|dir| user::work(client, dir, || killer.is_finished()))).await?;
    let kills = killer.join().expect("the killer does not panic");
    bar.finish_and_clear();

    let mut findings = Findings::default();
    for (account, dir) in accounts.iter().zip(&dirs) {
        findings.audit(account, &ledger::read(dir)?);
    }
    host::shut_down(client, true).await?;
    findings.left_running = Processes::of(&home.dir).survivors();
    let checked = Journal::open_to_read(&home.journal()).and_then(|journal| journal.check());
    findings.untrue.extend(checked.map_err(Problem::from)?.problems);

    let messages = accounts.iter().map(|account| account.jobs as usize).sum();
    let continuations = accounts.iter().map(user::Account::continuations).sum();
    let report = Report { kills, messages, continuations, findings };
    if json {
        print_json(&report)?
    } else {
        print(&report.lines())?
    }
    Ok(if report.findings.is_clean() { Exit::Completed } else { Exit::Failed })
}

fn configure(home: &Home, program: &Path) -> Result<()> {
    // JSON's lists of strings are TOML's too.
    let command = serde_json::to_string(&(program, "drill-agent"))?;
    let config =
        format!("keep_awake = false\n[agents.{}]\nprotocol = 'demo'\ncommand = {command}\n", agent::NAME);
    // It never replaces a file, whatever home it is run in.
    Ok(std::io::Write::write_all(&mut std::fs::File::create_new(&home.config)?, config.as_bytes())?)
}

impl Report {
    fn lines(&self) -> Vec<String> {
        let Kills { total, hosts, keepers, agents, everything } = self.kills;
        let mut lines = vec![
            format!(
                "{}: {hosts} of the host, {keepers} of a keeper, {agents} of an agent, {everything} of everything at once.",
                count(total.into(), "kill")
            ),
            format!(
                "Meanwhile {THREADS} threads were sent {}, and continued after {}.",
                count(self.messages as u64, "message"),
                count(self.continuations as u64, "restart")
            ),
        ];
        for (what, found) in self.findings.by_kind() {
            lines.push(paint(
                if found.is_empty() { GREEN } else { RED },
                &format!("{:>5} {what}", found.len()),
            ));
            lines.extend(found.iter().take(10).map(|finding| format!("        {}", clean(finding))));
        }
        lines
    }
}
