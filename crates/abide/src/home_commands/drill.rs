//! `drill` tries abide's promise on this machine. Scripted threads work in a scratch home while their
//! processes are killed at random, and what they did is then compared with what was asked of them.

pub mod agent;
mod audit;
mod ledger;
mod processes;
mod task;
mod user;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use abide_api::{Home, ShutDown};
use futures_util::future::try_join_all;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use tokio::signal::unix::{SignalKind, signal};

use self::audit::Findings;
use self::processes::{DrillProcesses, Kills};
use self::user::UserRecord;
use super::journal;
use crate::api_commands::host;
use crate::args::Drill;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::format::count;
use crate::terminal::style::{GREEN, RED, paint};
use crate::terminal::text::clean;
use crate::terminal::{print, print_json};

const THREADS: usize = 8;
const FINDINGS_SHOWN_PER_KIND: usize = 10;

#[derive(Serialize)]
struct Report {
    kills: Kills,
    messages: usize,
    continuations: usize,
    #[serde(flatten)]
    findings: Findings,
}

/// Runs the drill in a process that knows nothing of the user's home, and clears up however that ends.
pub async fn run(args: Drill) -> Result {
    let scratch = tempfile::Builder::new().prefix("abide-drill-").tempdir()?;
    let dir = scratch.path().canonicalize()?;
    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;

    let mut drill = start_in_scratch_home(&dir, &args)?;
    let exit = tokio::select! {
        biased;
        _ = interrupts.recv() => Exit::Interrupted,
        _ = terminations.recv() => Exit::Terminated,
        status = drill.wait() => if status?.success() { Exit::Completed } else { Exit::Failed },
    };
    DrillProcesses::of(&dir).kill_all();
    if exit == Exit::Failed {
        let kept = scratch.keep();
        let hint = format!("please report it, with {}, which is kept", kept.display());
        return Err(exit.because("the drill failed", hint));
    }
    Ok(exit)
}

fn start_in_scratch_home(dir: &Path, args: &Drill) -> std::io::Result<tokio::process::Child> {
    let mut command = tokio::process::Command::new(std::env::current_exe()?);
    command.arg("drill-inside").arg(format!("--kills={}", args.kills));
    if args.json {
        command.arg("--json");
    }
    command.env_clear().env("HOME", dir).env("ABIDE_HOME", dir);
    command.env("PATH", "/usr/bin:/bin").env("SHELL", "/bin/sh");
    // These decide only how the report looks.
    for name in ["TERM", "NO_COLOR"] {
        if let Some(value) = std::env::var_os(name) {
            command.env(name, value);
        }
    }
    command.stdin(Stdio::null()).spawn()
}

/// `drill-inside`, which is the drill itself.
pub async fn run_in_scratch_home(client: &Client, args: Drill) -> Result {
    let home = client.home();
    write_config(home, &client.launcher.program)?;
    host::start_and_release(client, None).await?;

    let style =
        ProgressStyle::with_template("{wide_bar} {pos} of {len} kills").expect("the template is sound");
    let bar = ProgressBar::new(args.kills.into()).with_style(style);
    let killer = {
        let processes = DrillProcesses::of(&home.dir);
        let bar = bar.clone();
        std::thread::spawn(move || processes.kill_at_random(args.kills, || bar.inc(1)))
    };
    let dirs: Vec<PathBuf> = (1..=THREADS).map(|number| home.dir.join(format!("project-{number}"))).collect();
    let users = dirs.iter().map(|dir| user::run(client, dir, || killer.is_finished()));
    let records = try_join_all(users).await?;
    let kills = killer.join().expect("the killer does not panic");
    bar.finish_and_clear();

    let mut findings = Findings::default();
    for (record, dir) in records.iter().zip(&dirs) {
        findings.audit_thread(record, &ledger::read(dir)?);
    }
    host::shut_down(client, ShutDown { end_agents: true }).await?;
    findings.left_running = DrillProcesses::of(&home.dir).survivors();
    findings.untrue.extend(journal::find_problems()?);

    let messages = records.iter().map(|record| record.tasks_sent as usize).sum();
    let continuations = records.iter().map(UserRecord::continuations).sum();
    let report = Report { kills, messages, continuations, findings };
    if args.json {
        print_json(&report)?;
    } else {
        print(&report.lines())?;
    }
    Ok(if report.findings.is_empty() { Exit::Completed } else { Exit::Failed })
}

fn write_config(home: &Home, program: &Path) -> Result<()> {
    // A JSON list of strings is valid TOML too.
    let command = serde_json::to_string(&(program, "drill-agent"))?;
    let config =
        format!("keep_awake = false\n[agents.{}]\nprotocol = 'demo'\ncommand = {command}\n", agent::NAME);
    // This never replaces a file, whatever home it is run in.
    let mut file = File::create_new(&home.config)?;
    file.write_all(config.as_bytes())?;
    Ok(())
}

impl Report {
    fn lines(&self) -> Vec<String> {
        let Kills { total, hosts, keepers, agents, everything } = self.kills;
        let kills = count(total.into(), "kill");
        let messages = count(self.messages as u64, "message");
        let restarts = count(self.continuations as u64, "restart");
        let mut lines = vec![
            format!(
                "{kills}: {hosts} of the host, {keepers} of a keeper, {agents} of an agent, {everything} of everything at once."
            ),
            format!("Meanwhile {THREADS} threads were sent {messages}, and continued after {restarts}."),
        ];
        for (kind, findings) in self.findings.by_kind() {
            let style = if findings.is_empty() { GREEN } else { RED };
            lines.push(paint(style, &format!("{:>5} {kind}", findings.len())));
            for finding in findings.iter().take(FINDINGS_SHOWN_PER_KIND) {
                lines.push(format!("        {}", clean(finding)));
            }
        }
        lines
    }
}
