//! `doctor`. It starts no host, and changes nothing.

use std::io;
use std::time::Duration;

use abide_api::client::ApiCall;
use abide_api::{Finding, HostStatus, VERSION, Verdict};
use abide_core::{Code, Problem};
use abide_host::config::Config;
use abide_host::{Home, Journal, checkup, port};
use indicatif::DecimalBytes;

use crate::client::Client;
use crate::failure::{Exit, Failure, Result};
use crate::launch::service::Service;
use crate::terminal::print;
use crate::terminal::style::{BOLD, DIM, GREEN, RED, paint};
use crate::terminal::text::{clean, pad};

/// Prints each verdict as it comes, and remembers whether any was a problem.
#[derive(Default)]
struct Report {
    has_problem: bool,
}

pub async fn run(client: &Client) -> Result {
    let home = Home::find()?;
    let config = Config::load(&home.config);
    let mut report = Report::default();

    let config_verdict = match &config {
        Ok(_) => Verdict::Well(describe_config_file(&home)),
        Err(problem) => Verdict::Unwell(problem.clone()),
    };
    report.add("config", &config_verdict)?;
    // The sizes are taken first, since opening the journal may add files beside it.
    let disk_use = describe_disk_use(&home);
    report.add("journal", &check_journal(&home).into())?;
    report.add("disk", &Verdict::Well(disk_use))?;
    report.add("host", &check_host(client, &home).await.into())?;

    // A configuration or a journal that cannot be read has been reported above, and says nothing of any machine.
    if let Ok(config) = &config
        && let Ok(findings) = checkup::removed_machines(&home, config)
    {
        report.add_all(&findings)?;
    }

    let config = config.unwrap_or_default();
    let dir = std::env::current_dir()?;
    let findings = checkup::from_here(&home, &config, &dir.to_string_lossy()).await?;
    report.add_all(&findings)?;
    report.add_all(&checkup::other_machines(&home, &config).await?)?;

    let service = Service::of(client.home());
    if service.is_installed() {
        check_inside_service(&service, &mut report).await?;
    }
    Ok(if report.has_problem { Exit::Failed } else { Exit::Completed })
}

fn describe_config_file(home: &Home) -> String {
    let note = if home.config.exists() { "" } else { " (none, and none is needed)" };
    format!("{}{note}", home.config.display())
}

fn describe_disk_use(home: &Home) -> String {
    let mut sizes = Vec::new();
    for used in home.disk_use() {
        sizes.push(format!("{} {}", used.what, DecimalBytes(used.bytes)));
    }
    sizes.join(", ")
}

fn check_journal(home: &Home) -> std::result::Result<String, Problem> {
    let path = home.journal();
    if !Journal::was_made(&path) {
        return Ok(format!("{} (not made yet)", path.display()));
    }
    Journal::open_to_read(&path)?;
    Ok(path.display().to_string())
}

async fn check_host(client: &Client, home: &Home) -> std::result::Result<String, Problem> {
    client.give_up_after(Duration::ZERO);
    let status: Option<HostStatus> =
        client.call_if_running(&ApiCall::get("/api/host")).await.map_err(as_problem)?;
    let Some(status) = status else {
        // The next host will want the port that the last one had.
        if let Some(remembered) = port::remembered(home) {
            port::bind(remembered)?;
        }
        return Ok("not running; any command that needs it starts it".into());
    };
    if status.version != VERSION {
        let message = format!("it is version {}, and this command is {VERSION}", status.version);
        return Err(Code::Setup.problem(message, "`abide host restart`"));
    }
    Ok(format!("{} (pid {})", status.url, status.pid))
}

/// A service has another environment than the user's terminal, so the host checks the agents again.
async fn check_inside_service(service: &Service, report: &mut Report) -> Result<()> {
    let heading = format!("From inside the service ({})", service.file.display());
    print(&[String::new(), paint(BOLD, &heading)])?;
    // This takes a new client, because `check_host` has given the first one a deadline.
    let client = Client::new()?;
    match client.call_if_running::<Vec<Finding>>(&ApiCall::post("/api/host/checkup", &())).await {
        Ok(Some(findings)) => report.add_all(&findings)?,
        Ok(None) => {
            report.add("service", &Verdict::Spare("not running; `abide host start` starts it".into()))?
        }
        Err(failure) => report.add("service", &Verdict::Unwell(as_problem(failure)))?,
    }
    Ok(())
}

fn as_problem(failure: Failure) -> Problem {
    Code::Setup.problem(failure.message, failure.hint)
}

impl Report {
    fn add(&mut self, subject: &str, verdict: &Verdict) -> io::Result<()> {
        let subject = pad(subject, 8);
        match verdict {
            Verdict::Well(text) => print(&[format!("{} {subject} {}", paint(GREEN, "✓"), clean(text))]),
            Verdict::Spare(text) => print(&[paint(DIM, &format!("- {subject} {text}"))]),
            Verdict::Unwell(problem) => {
                self.has_problem = true;
                print(&[
                    format!("{} {subject} {}", paint(RED, "✗"), clean(&problem.message)),
                    paint(DIM, &format!("           next: {}", problem.hint)),
                ])
            }
        }
    }

    fn add_all(&mut self, findings: &[Finding]) -> io::Result<()> {
        for finding in findings {
            self.add(&finding.about, &finding.verdict)?;
        }
        Ok(())
    }
}
