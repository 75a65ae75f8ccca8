//! The checks of a commit. Both forges have commit statuses, and GitHub has check runs besides.

use std::collections::BTreeMap;

use abide_core::problem::Problem;
use serde::Deserialize;

use crate::error::{Result, Retry};
use crate::http::escape;
use crate::repository::Repository;
use crate::requests::{List, Requests};
use crate::types::{Check, CheckState, ForgeKind};

const CHECK_RUN_PREFIX: &str = "check-run-";

#[derive(Deserialize)]
struct ApiStatus {
    id: u64,
    context: String,
    /// Gitea calls this `status`.
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

#[derive(Deserialize)]
struct ApiCheckRun {
    id: u64,
    name: String,
    /// It has none until it is complete.
    conclusion: Option<String>,
    html_url: Option<String>,
    output: ApiOutput,
    check_suite: Option<ApiCheckSuite>,
}

#[derive(Deserialize)]
struct ApiOutput {
    title: Option<String>,
    summary: Option<String>,
}

#[derive(Deserialize)]
struct ApiCheckSuite {
    id: u64,
}

pub struct Listed {
    pub checks: Vec<Check>,
    /// Why the check runs are missing, if they are.
    pub gap: Option<Problem>,
}

pub async fn list(requests: &Requests<'_>, commit: &str) -> Result<Listed> {
    let mut checks = statuses(requests, commit).await?;
    let mut gap = None;
    if requests.kind() == ForgeKind::Github {
        match check_runs(requests, commit).await {
            Ok(runs) => checks.extend(runs),
            // A token may be allowed all the rest, and that is still of use.
            Err(error) if error.retry == Retry::Never => gap = Some(error.problem),
            Err(error) => return Err(error),
        }
    }
    checks.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(Listed { checks, gap })
}

/// Returns GitHub's id for a check run, or `None` for a status.
pub fn check_run_id(check: &Check) -> Option<u64> {
    check.id.strip_prefix(CHECK_RUN_PREFIX)?.parse().ok()
}

/// A status never changes. A new one with the same context takes its place.
async fn statuses(requests: &Requests<'_>, commit: &str) -> Result<Vec<Check>> {
    let mut path = format!("commits/{}/statuses", escape(commit));
    if requests.kind() == ForgeKind::Gitea {
        // Its usual order is by the second, which leaves open what is on which page.
        path += "?sort=highestindex";
    }
    let mut statuses: Vec<ApiStatus> = requests.list(List::new(&path, "the commit statuses")).await?;
    statuses.sort_by_key(|status| status.id);
    let mut latest = BTreeMap::new();
    for status in statuses {
        latest.insert(status.context.clone(), status.into_check(requests.repository()));
    }
    Ok(latest.into_values().collect())
}

/// Two workflows may each have a job of one name, so a run only takes the place of one in its own suite.
async fn check_runs(requests: &Requests<'_>, commit: &str) -> Result<Vec<Check>> {
    let path = format!("commits/{}/check-runs?filter=latest", escape(commit));
    let list = List::new(&path, "the check runs").in_member("check_runs");
    let mut runs: Vec<ApiCheckRun> = requests.list(list).await?;
    runs.sort_by_key(|run| run.id);
    let mut latest = BTreeMap::new();
    for run in runs {
        let suite = run.check_suite.as_ref().map(|suite| suite.id);
        latest.insert((suite, run.name.clone()), run.into_check());
    }
    Ok(latest.into_values().collect())
}

impl ApiStatus {
    fn into_check(self, repository: &Repository) -> Check {
        let link = self.target_url.filter(|link| !link.is_empty());
        Check {
            id: format!("status-{}", self.id),
            name: self.context,
            state: state_of(&self.state),
            summary: self.description.unwrap_or_default(),
            url: link.map(|link| repository.absolute_url(link)).filter(|url| is_web_address(url)),
        }
    }
}

impl ApiCheckRun {
    fn into_check(self) -> Check {
        let mut summary = Vec::new();
        summary.extend(self.output.title);
        summary.extend(self.output.summary);
        summary.retain(|part| !part.is_empty());
        Check {
            id: format!("{CHECK_RUN_PREFIX}{}", self.id),
            name: self.name,
            state: self.conclusion.as_deref().map_or(CheckState::Pending, state_of),
            summary: summary.join("\n"),
            url: self.html_url,
        }
    }
}

/// Whoever sets a status chooses its link, and a client will offer that for a click.
fn is_web_address(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

/// Reads the state of a status or the conclusion of a check run. A word that is new is taken for no verdict.
fn state_of(word: &str) -> CheckState {
    match word {
        "success" | "neutral" | "skipped" | "warning" => CheckState::Passed,
        "failure" | "error" | "timed_out" | "cancelled" | "action_required" | "startup_failure" => {
            CheckState::Failed
        }
        _ => CheckState::Pending,
    }
}
