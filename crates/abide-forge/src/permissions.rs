//! Whether a comment's author may push to the repository.
//!
//! GitHub's `author_association` is never used: a `MEMBER` or a `COLLABORATOR` may have no more than read access.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::http::{Response, escape};
use crate::requests::Requests;
use crate::types::ForgeKind;

/// Somebody whose access is taken away is trusted for at most this much longer.
const REMEMBERED_FOR: Duration = Duration::from_secs(5 * 60);

/// The forge's recent answers, by the name of the account.
#[derive(Default)]
pub struct Permissions(Mutex<HashMap<String, Answer>>);

struct Answer {
    may_write: bool,
    given_at: Instant,
}

#[derive(Deserialize)]
struct ApiPermission {
    permission: String,
}

#[derive(Deserialize)]
struct ApiUser {
    login: String,
}

#[derive(Deserialize)]
struct ApiRole {
    is_owner: bool,
}

#[derive(Deserialize)]
struct ApiTeam {
    id: u64,
    /// The team's access to each part of a repository.
    units_map: Option<HashMap<String, String>>,
}

impl Permissions {
    pub async fn may_write(&self, requests: &Requests<'_>, login: &str) -> Result<bool> {
        if let Some(may_write) = self.remembered(login) {
            return Ok(may_write);
        }
        let may_write = ask(requests, login).await?;
        self.0.lock().unwrap().insert(login.into(), Answer { may_write, given_at: Instant::now() });
        Ok(may_write)
    }

    fn remembered(&self, login: &str) -> Option<bool> {
        let mut answers = self.0.lock().unwrap();
        answers.retain(|_, answer| answer.given_at.elapsed() < REMEMBERED_FOR);
        answers.get(login).map(|answer| answer.may_write)
    }
}

async fn ask(requests: &Requests<'_>, login: &str) -> Result<bool> {
    let path = requests.repository().path(&format!("collaborators/{}/permission", escape(login)));
    let response = requests.get(&path).await?;
    // Gitea tells only a repository's administrators about other people.
    if response.status == 403 && requests.kind() == ForgeKind::Gitea {
        return infer_on_gitea(requests, login).await;
    }
    let answer: Option<ApiPermission> = read_unless_refused(requests, &response)?;
    Ok(answer.is_some_and(|answer| allows_writing(&answer.permission)))
}

/// Gitea lets any reader list who can be assigned to an issue. Those are all who may write, and also the members of
/// every team of the repository, even of one that may only read.
async fn infer_on_gitea(requests: &Requests<'_>, login: &str) -> Result<bool> {
    const NOT_OF_AN_ORGANISATION: u16 = 405;

    let response = requests.get(&requests.repository().path("assignees")).await?;
    let assignees: Vec<ApiUser> = read_unless_refused(requests, &response)?.unwrap_or_default();
    if !assignees.iter().any(|assignee| assignee.login == login) {
        return Ok(false);
    }
    let response = requests.get(&requests.repository().path("teams")).await?;
    if response.status == NOT_OF_AN_ORGANISATION {
        return Ok(true);
    }
    let teams: Option<Vec<ApiTeam>> = read_unless_refused(requests, &response)?;
    let Some(teams) = teams else { return Ok(false) };
    if teams.iter().all(ApiTeam::may_push) || owns_organisation(requests, login).await? {
        return Ok(true);
    }
    for team in &teams {
        if team.may_push() && is_member(requests, team, login).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn owns_organisation(requests: &Requests<'_>, login: &str) -> Result<bool> {
    let path = format!("users/{}/orgs/{}/permissions", escape(login), requests.repository().owner);
    let response = requests.get(&path).await?;
    let role: Option<ApiRole> = read_unless_refused(requests, &response)?;
    Ok(role.is_some_and(|role| role.is_owner))
}

/// Gitea answers this only for the teams that the user is in too.
async fn is_member(requests: &Requests<'_>, team: &ApiTeam, login: &str) -> Result<bool> {
    let response = requests.get(&format!("teams/{}/members/{}", team.id, escape(login))).await?;
    let member: Option<ApiUser> = read_unless_refused(requests, &response)?;
    Ok(member.is_some())
}

/// A refusal that may pass has become an error before this, so one that gets here is the forge's last word.
fn read_unless_refused<T: DeserializeOwned>(requests: &Requests, response: &Response) -> Result<Option<T>> {
    if !response.is_success() {
        return Ok(None);
    }
    requests.read(response, "the permissions")
}

impl ApiTeam {
    fn may_push(&self) -> bool {
        let access_to_code = self.units_map.as_ref().and_then(|units| units.get("repo.code"));
        access_to_code.is_some_and(|access| allows_writing(access))
    }
}

/// GitHub gives its role `maintain` as `write`, and `triage` as `read`. Only Gitea has `owner`.
fn allows_writing(permission: &str) -> bool {
    matches!(permission, "write" | "admin" | "owner")
}
