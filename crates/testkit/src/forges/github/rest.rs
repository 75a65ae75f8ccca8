//! The part of GitHub's REST API that concerns a pull request, in the shapes of its published description.

use std::hash::{DefaultHasher, Hash, Hasher};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::accounts;
use super::reply::Reply;
use super::repository::{NewPullRequest, PullRequest, Repository};
use crate::forges::interface::{State, User};
use crate::http_request::HttpRequest;

/// `gh` reaches the stand-in as its proxy, so a request's path is a whole URL.
pub const API_URL: &str = "http://api.github.localhost";
/// Logs are on another host, as they are at GitHub.
pub const LOGS_URL: &str = "http://logs.localhost/";

/// One request from a user who is signed in.
pub struct Call<'a> {
    pub request: &'a HttpRequest,
    pub user: User,
    pub largest_page: usize,
}

impl Call<'_> {
    pub fn answer(&self, repository: &mut Repository) -> Reply {
        let Some(path) = self.request.path.strip_prefix(&format!("{API_URL}/repos/owner/project/")) else {
            return Reply::not_found();
        };
        let segments: Vec<&str> = path.split('/').collect();
        let reply = match (self.request.method.as_str(), segments.as_slice()) {
            ("POST", ["pulls"]) => Some(self.open(repository)),
            ("GET", ["pulls"]) => Some(self.list_pull_requests(repository)),
            ("GET", ["pulls", number]) => get_pull_request(repository, number),
            ("GET", ["issues", number, "comments"]) => {
                numbered(repository, number).map(|pull_request| self.page(&pull_request.comments, None))
            }
            ("GET", ["pulls", number, "reviews"]) => numbered(repository, number)
                .map(|pull_request| self.page(&self.visible_reviews(pull_request), None)),
            ("GET", ["pulls", number, "comments"]) => {
                numbered(repository, number).map(|pull_request| self.list_line_comments(pull_request))
            }
            ("GET", ["commits", commit, "statuses"]) => {
                Some(self.page(&newest_first(repository.statuses.get(*commit)), None))
            }
            ("GET", ["commits", _, "check-runs"]) if repository.forbids_check_runs => {
                Some(Reply::error(403, "Resource not accessible by personal access token"))
            }
            ("GET", ["commits", commit, "check-runs"]) => {
                Some(self.page(&newest_first(repository.check_runs.get(*commit)), Some("check_runs")))
            }
            ("GET", ["actions", "jobs", job, "logs"]) if repository.logs.contains_key(*job) => {
                Some(Reply::new(302, "").with("Location", format!("{LOGS_URL}{job}")))
            }
            ("GET", ["collaborators", name, "permission"]) => self.permission(name),
            _ => None,
        };
        reply.unwrap_or_else(Reply::not_found)
    }

    fn open(&self, repository: &mut Repository) -> Reply {
        if self.user == User::Stranger {
            return Reply::error(403, "Resource not accessible by personal access token");
        }
        let Ok(body) = serde_json::from_slice::<Value>(&self.request.body) else {
            return Reply::error(400, "Problems parsing JSON");
        };
        let text = |name: &str| body[name].as_str().unwrap_or_default();
        let new = NewPullRequest {
            branch: text("head"),
            base: text("base"),
            title: text("title"),
            description: text("body"),
            is_draft: body["draft"] == true,
        };
        match repository.open(&new) {
            Ok(number) => Reply::json(201, &in_full(repository.pull_request(number).unwrap())),
            Err(error) => Reply::json(422, &json!({"message": "Validation Failed", "errors": [error]})),
        }
    }

    fn list_pull_requests(&self, repository: &Repository) -> Reply {
        let state = self.parameter("state").unwrap_or("open".into());
        let head = self.parameter("head");
        let mut listed = Vec::new();
        for pull_request in repository.pull_requests.iter().rev() {
            let json = in_brief(pull_request);
            let has_state = state == "all" || json["state"] == state;
            let has_head = head.as_ref().is_none_or(|head| json["head"]["label"] == *head);
            if has_state && has_head {
                listed.push(json);
            }
        }
        self.page(&listed, None)
    }

    /// A pending review is seen by its author alone.
    fn visible_reviews(&self, pull_request: &PullRequest) -> Vec<Value> {
        let mut reviews = pull_request.reviews.clone();
        reviews.retain(|review| review["state"] != "PENDING" || review["user"]["login"] == self.user.name());
        reviews
    }

    fn list_line_comments(&self, pull_request: &PullRequest) -> Reply {
        let reviews = self.visible_reviews(pull_request);
        let mut comments = pull_request.line_comments.clone();
        comments
            .retain(|comment| reviews.iter().any(|review| review["id"] == comment["pull_request_review_id"]));
        self.page(&comments, None)
    }

    fn permission(&self, name: &str) -> Option<Reply> {
        if self.user == User::Stranger {
            return Some(Reply::error(403, "Must have push access to view collaborator permission."));
        }
        let user = User::ALL.into_iter().find(|user| user.name() == name)?;
        let permission = accounts::permission(user);
        Some(tagged(&json!({"permission": permission, "role_name": permission}), false))
    }

    /// The items are the whole body, or else its `member`.
    fn page(&self, items: &[Value], member: Option<&str>) -> Reply {
        let number_in = |name: &str| self.parameter(name).map(|value| value.parse::<usize>().unwrap());
        let asked_size = number_in("per_page").unwrap_or(30).min(100);
        let size = asked_size.min(self.largest_page);
        let number = number_in("page").unwrap_or(1);
        let page: Vec<&Value> = items.iter().skip((number - 1) * size).take(size).collect();
        let has_next = number * size < items.len();
        let body = match member {
            Some(member) => json!({"total_count": items.len(), member: page}),
            None => json!(page),
        };
        // GitHub's ETag need not change when a full page gets a next one. A client cannot know that a page is full
        // if it is smaller than it asked for, which GitHub's never are, so the ETag of such a page does change.
        let reply = tagged(&body, has_next && size < asked_size);
        if !has_next {
            return reply;
        }
        let mut query: Vec<&str> =
            self.request.query.split('&').filter(|pair| !pair.starts_with("page=")).collect();
        let next_page = format!("page={}", number + 1);
        query.push(&next_page);
        reply.with("Link", format!("<{}?{}>; rel=\"next\"", self.request.path, query.join("&")))
    }

    fn parameter(&self, name: &str) -> Option<String> {
        let value =
            self.request.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
        Some(percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned())
    }
}

fn numbered<'a>(repository: &'a mut Repository, number: &str) -> Option<&'a mut PullRequest> {
    repository.pull_request(number.parse().ok()?)
}

/// The first request after a change gets no `mergeable`, and starts the work on it.
fn get_pull_request(repository: &mut Repository, number: &str) -> Option<Reply> {
    let pull_request = numbered(repository, number)?;
    let reply = tagged(&in_full(pull_request), false);
    if pull_request.is_open() {
        let number = pull_request.listed.number;
        repository.work_out_mergeable(number);
    }
    Some(reply)
}

fn newest_first(items: Option<&Vec<Value>>) -> Vec<Value> {
    items.into_iter().flatten().rev().cloned().collect()
}

/// Returns a success whose ETag stands for its body and for `extra`.
fn tagged(body: &Value, extra: bool) -> Reply {
    let mut hasher = DefaultHasher::new();
    body.to_string().hash(&mut hasher);
    extra.hash(&mut hasher);
    Reply::json(200, body).with("ETag", format!("W/\"{:x}\"", hasher.finish()))
}

/// Returns a pull request as a list has it.
fn in_brief(pull_request: &PullRequest) -> Value {
    let listed = &pull_request.listed;
    let branch = |name: &str, commit: &str| json!({"ref": name, "label": format!("owner:{name}"), "sha": commit, "repo": {"id": 1}});
    json!({
        "number": listed.number,
        "html_url": listed.url,
        "title": listed.title,
        "body": listed.description,
        "state": if pull_request.is_open() { "open" } else { "closed" },
        "draft": listed.state == State::Draft,
        "merged_at": (listed.state == State::Merged).then_some("2026-01-02T00:00:00Z"),
        "head": branch(&listed.branch, &listed.head),
        "base": branch(&listed.base, &pull_request.base_commit),
    })
}

fn in_full(pull_request: &PullRequest) -> Value {
    let mut json = in_brief(pull_request);
    json["merged"] = json!(pull_request.listed.state == State::Merged);
    json["mergeable"] = if pull_request.is_open() { json!(pull_request.mergeable) } else { Value::Null };
    json
}
