//! `doctor`. It starts no host, and changes nothing.

use std::time::Duration;

use abide_api::HostStatus;
use abide_api::VERSION;
use abide_api::{Finding, Verdict};
use abide_core::{Code, Problem};
use abide_host::checkup;
use abide_host::config::Config;
use abide_host::environment::{self, Environment};
use abide_host::{Home, Journal, port};
use indicatif::DecimalBytes;

use crate::client::{ApiCall, Client};
use crate::failure::{Exit, Failure, Result};
use crate::service::Service;
use crate::terminal::print;
use crate::terminal::style::{BOLD, DIM, GREEN, RED, paint};
use crate::terminal::text::{clean, pad};

type Found = std::result::Result<String, Problem>;

pub async fn run(client: &Client) -> Result {
    let (home, config) = (&client.starter.home, Config::load(&client.starter.home));
    let config_found = |_: &Config| {
        format!(
            "{}{}",
            home.config.display(),
            if home.config.exists() { "" } else { " (none, and none is needed)" }
        )
    };
    let sizes: Vec<_> = home
        .disk_use()
        .into_iter()
        .map(|used| format!("{} {}", used.what, DecimalBytes(used.bytes)))
        .collect();
    let mut is_well = report("config", &config.as_ref().map(config_found).map_err(Clone::clone).into())?;
    is_well &= report("journal", &journal(home).into())?;
    is_well &= report("disk", &Verdict::Well(sizes.join(", ")))?;
    is_well &= report("host", &host(client).await.into())?;

    let (environment, dir) = (Environment::of_caller(environment::own(), true), std::env::current_dir()?);
    let findings = checkup::agents(
        &config.unwrap_or_default(),
        &environment,
        &dir.to_string_lossy(),
        &client.starter.program,
    )
    .await;
    is_well &= report_all(&findings)?;
    let service = Service::of(home);
    if service.is_installed() {
        print(&[
            String::new(),
            paint(BOLD, &format!("From inside the service ({})", service.file.display())),
        ])?;
        is_well &= match Client::new()?
            .call_if_running::<Vec<Finding>>(&ApiCall::post("/api/host/checkup".into(), &()))
            .await
        {
            Ok(Some(findings)) => report_all(&findings)?,
            Ok(None) => {
                report("service", &Verdict::Spare("not running; `abide host start` starts it".into()))?
            }
            Err(failure) => report("service", &Verdict::Unwell(problem(failure)))?,
        };
    }
    Ok(if is_well { Exit::Completed } else { Exit::Failed })
}

fn problem(Failure { message, hint, .. }: Failure) -> Problem {
    Code::Setup.problem(message, hint)
}

fn report_all(findings: &[Finding]) -> Result<bool> {
    findings
        .iter()
        .try_fold(true, |is_well, Finding { about, verdict }| Ok(report(about, verdict)? && is_well))
}

fn report(what: &str, verdict: &Verdict) -> Result<bool> {
    let what = pad(what, 8);
    print(&match verdict {
        Verdict::Well(text) => vec![format!("{} {what} {}", paint(GREEN, "✓"), clean(text))],
        Verdict::Spare(text) => vec![paint(DIM, &format!("- {what} {text}"))],
        Verdict::Unwell(problem) => vec![
            format!("{} {what} {}", paint(RED, "✗"), clean(&problem.message)),
            paint(DIM, &format!("           next: {}", problem.hint)),
        ],
    })?;
    Ok(!matches!(verdict, Verdict::Unwell(_)))
}

fn journal(home: &Home) -> Found {
    let path = home.journal();
    if !Journal::was_made(&path) {
        return Ok(format!("{} (not made yet)", path.display()));
    }
    Journal::open_to_read(&path)?;
    Ok(path.display().to_string())
}

async fn host(client: &Client) -> Found {
    client.give_up_after(Some(Duration::ZERO));
    match client.call_if_running::<HostStatus>(&ApiCall::get("/api/host".into())).await.map_err(problem)? {
        None => {
            port::remembered(&client.starter.home).map(port::bind).transpose()?;
            Ok("not running; any command that needs it starts it".into())
        }
        Some(HostStatus { version, .. }) if version != VERSION => Err(Code::Setup.problem(
            format!("it is version {version}, and this command is {VERSION}"),
            "`abide host restart`",
        )),
        Some(HostStatus { url, pid, .. }) => Ok(format!("{url} (pid {pid})")),
    }
}
