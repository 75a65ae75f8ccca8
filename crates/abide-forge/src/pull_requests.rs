//! Finding, opening and reading a pull request.

use std::time::Instant;

use abide_core::problem::Code;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::conflicts::{Conflicts, Tips};
use crate::error::{ForgeError, Result};
use crate::http::escape;
use crate::refusals;
use crate::requests::{List, Requests};
use crate::types::{ForgeKind, NewPullRequest, PullRequest, PullRequestState};

const SUBJECT: &str = "the pull requests";
/// Gitea cannot list pull requests by their branch, and is slow to list thousands. So this many of its closed ones
/// are searched: those that changed last.
const CLOSED_ONES_SEARCHED: usize = 200;

#[derive(Deserialize)]
pub struct ApiPullRequest {
    number: u64,
    html_url: String,
    state: String,
    #[serde(default)]
    draft: bool,
    /// GitHub's lists have this, and not `merged`.
    merged_at: Option<String>,
    mergeable: Option<bool>,
    head: ApiBranch,
    base: ApiBranch,
}

#[derive(Deserialize)]
struct ApiBranch {
    #[serde(rename = "ref")]
    name: String,
    label: Option<String>,
    sha: String,
    /// This is missing if it was a fork that has been deleted.
    repo: Option<ApiRepository>,
}

#[derive(Deserialize, PartialEq)]
struct ApiRepository {
    id: i64,
}

pub async fn get(requests: &Requests<'_>, number: u64) -> Result<ApiPullRequest> {
    let response = requests.get(&requests.repository().path(&format!("pulls/{number}"))).await?;
    requests.read(&response, &format!("pull request {number}"))
}

pub async fn find(requests: &Requests<'_>, branch: &str) -> Result<Option<ApiPullRequest>> {
    match find_newest(requests, branch, "open").await? {
        Some(open) => Ok(Some(open)),
        None => find_newest(requests, branch, "closed").await,
    }
}

async fn find_newest(requests: &Requests<'_>, branch: &str, state: &str) -> Result<Option<ApiPullRequest>> {
    let kind = requests.kind();
    let mut path = format!("pulls?state={state}");
    let mut enough = usize::MAX;
    if kind == ForgeKind::Github {
        path += &format!("&head={}", escape(&format!("{}:{branch}", requests.repository().owner)));
    } else if state == "closed" {
        path += "&sort=recentupdate";
        enough = CLOSED_ONES_SEARCHED;
    }
    let mut listed: Vec<ApiPullRequest> =
        requests.list(List::new(&path, SUBJECT).at_most_about(enough)).await?;
    listed.retain(|pull_request| pull_request.is_from(branch, kind));
    Ok(listed.into_iter().max_by_key(|pull_request| pull_request.number))
}

pub async fn open(requests: &Requests<'_>, new: &NewPullRequest) -> Result<ApiPullRequest> {
    let repository = requests.repository();
    let response = requests.post(&repository.path("pulls"), &body_to_open(new, repository.kind)).await?;
    // For one that is open already, Gitea answers 409 and GitHub 422. For a missing branch, they answer 404 and 422.
    if !matches!(response.status, 404 | 409 | 422) {
        return requests.read(&response, SUBJECT);
    }
    // If it is the repository that is missing, this fails too, and says so.
    if let Some(open) = find_newest(requests, &new.branch, "open").await? {
        return Ok(open);
    }
    let NewPullRequest { branch, base, .. } = new;
    let reason = refusals::reason(&response);
    Err(ForgeError::lasting(
        Code::Conflict,
        format!("{} opens no pull request from {branch} into {base}: {reason}", repository.host),
        format!(
            "check that both branches are on the forge, and that {branch} has commits which {base} lacks"
        ),
    ))
}

fn body_to_open(new: &NewPullRequest, kind: ForgeKind) -> Value {
    let mut body = json!({"head": new.branch, "base": new.base, "title": new.title, "body": new.description});
    if new.is_draft {
        match kind {
            ForgeKind::Github => body["draft"] = json!(true),
            // Gitea knows a draft only by the start of its title.
            ForgeKind::Gitea => body["title"] = json!(format!("WIP: {}", new.title)),
        }
    }
    body
}

impl ApiPullRequest {
    /// Anybody can open a pull request from a branch of the same name in a fork, and that one is not ours.
    fn is_from(&self, branch: &str, kind: ForgeKind) -> bool {
        let name = match kind {
            ForgeKind::Github => Some(self.head.name.as_str()),
            // Once the branch is deleted, only the label still has its name.
            ForgeKind::Gitea => self.head.label.as_deref(),
        };
        name == Some(branch) && self.head.repo.is_some() && self.head.repo == self.base.repo
    }

    pub fn into_pull_request(self, kind: ForgeKind, conflicts: &Conflicts) -> PullRequest {
        let state = self.state();
        let has_conflict = match kind {
            ForgeKind::Github if self.state == "open" => self.mergeable.map(|mergeable| !mergeable),
            ForgeKind::Github => None,
            ForgeKind::Gitea => self.has_conflict_on_gitea(conflicts),
        };
        PullRequest {
            number: self.number,
            url: self.html_url,
            state,
            head: self.head.sha,
            base: self.base.name,
            has_conflict,
        }
    }

    fn state(&self) -> PullRequestState {
        if self.merged_at.is_some() {
            PullRequestState::Merged
        } else if self.state != "open" {
            PullRequestState::Closed
        } else if self.draft {
            PullRequestState::Draft
        } else {
            PullRequestState::Open
        }
    }

    /// Gitea never calls a draft mergeable, so whether one has a conflict cannot be known.
    fn has_conflict_on_gitea(&self, conflicts: &Conflicts) -> Option<bool> {
        let is_open = self.state() == PullRequestState::Open;
        if is_open && self.mergeable == Some(false) {
            let tips = Tips { head: self.head.sha.clone(), base: self.base.sha.clone() };
            let is_certain = conflicts.note_unmergeable(self.number, tips, Instant::now());
            return is_certain.then_some(true);
        }
        conflicts.forget(self.number);
        is_open.then_some(false)
    }
}
