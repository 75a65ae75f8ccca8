//! Finds the job of Gitea Actions that set a status. All that joins the two is the link to the job's page.

use serde::Deserialize;

use crate::error::{Result, Retry};
use crate::requests::{List, Requests};
use crate::types::Check;

/// The newest runs come first, and a check on a pull request's head is of a recent one.
const RUNS_SEARCHED: usize = 200;

/// A run of a workflow, or one of its jobs.
#[derive(Deserialize)]
struct ApiLinked {
    id: u64,
    html_url: Option<String>,
}

/// Returns the job's id in the API, which the numbers in the link are not.
pub async fn find(requests: &Requests<'_>, check: &Check) -> Result<Option<u64>> {
    let Some(job_page) = check.url.as_deref().and_then(page_within_runs) else { return Ok(None) };
    let Some((run_page, _job)) = job_page.split_once("/jobs/") else { return Ok(None) };

    let runs = List::new("actions/runs", "the runs").in_member("workflow_runs").at_most_about(RUNS_SEARCHED);
    let Some(run) = id_with_page(requests, runs, run_page).await? else { return Ok(None) };
    let path = format!("actions/runs/{run}/jobs");
    id_with_page(requests, List::new(&path, "the jobs").in_member("jobs"), job_page).await
}

async fn id_with_page(requests: &Requests<'_>, list: List<'_>, page: &str) -> Result<Option<u64>> {
    let items: Vec<ApiLinked> = match requests.list(list).await {
        Ok(items) => items,
        // The user may not be allowed to see this list, or the forge may be a version that lacks it.
        Err(error) if error.retry == Retry::Never => return Ok(None),
        Err(error) => return Err(error),
    };
    let has_page = |item: &&ApiLinked| item.html_url.as_deref().and_then(page_within_runs) == Some(page);
    Ok(items.iter().find(has_page).map(|item| item.id))
}

/// Returns the end of a link, such as `7/jobs/0`. Its start differs with the name by which the forge was reached.
fn page_within_runs(url: &str) -> Option<&str> {
    url.rsplit_once("/actions/runs/").map(|(_repository, page)| page)
}
