//! The real Gitea on loopback, which a test drives through its API.

mod home;
mod runner;
mod server;

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Mutex;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use self::home::Home;
pub use self::runner::Runner;
use self::server::Server;
use super::interface::{
    ListedPullRequest, Outcome, Review, State, TOKEN_FILE, TestForge, User, Verdict, store_token,
};
use crate::eventually;
use crate::http::Http;
use crate::sandbox::Sandbox;

const REPOSITORY: &str = "/repos/owner/project";

pub struct Gitea {
    /// This comes before the home, so that it has ended when that is removed.
    server: Mutex<Option<Server>>,
    home: Home,
    address: String,
    token_file: PathBuf,
}

impl Gitea {
    /// Starts it in the calling thread's network, and signs the sandbox's user in as the owner.
    pub fn start(sandbox: &Sandbox) -> Self {
        let free_address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let gitea = Self {
            server: Mutex::default(),
            home: Home::with_users(free_address.port()),
            address: free_address.to_string(),
            token_file: sandbox.home.join(TOKEN_FILE),
        };
        gitea.come_back();
        gitea.call(User::Owner, "POST", "/user/repos", json!({"name": "project", "default_branch": "main"}));
        gitea.as_owner("PUT", "/collaborators/maintainer", json!({"permission": "write"}));
        gitea.set_token(sandbox, Some(&gitea.token(User::Owner)));
        gitea
    }

    /// Turns Actions on for the repository, so that a push of a workflow makes jobs, and returns a runner for them.
    pub fn add_runner(&self, label: &str) -> Runner {
        self.as_owner("PATCH", "", json!({"has_actions": true}));
        let registration = self.as_owner("POST", "/actions/runners/registration-token", Value::Null);
        Runner::register(&self.address, &registration["token"], label)
    }

    /// Makes a call that has to succeed. The path is the part after `/api/v1`.
    #[track_caller]
    pub fn call(&self, user: User, method: &str, path: &str, body: Value) -> Value {
        let reply = self.client(user).call(method, &format!("/api/v1{path}"), &body);
        assert!(reply.status < 300, "{method} {path}: {reply:?}");
        reply.body
    }

    /// The path is within the repository.
    #[track_caller]
    fn as_owner(&self, method: &str, path: &str, body: Value) -> Value {
        self.call(User::Owner, method, &format!("{REPOSITORY}{path}"), body)
    }

    fn client(&self, user: User) -> Http {
        let authorization = format!("token {}", home::token(user));
        let headers = vec![("Host".into(), self.address.clone()), ("Authorization".into(), authorization)];
        Http { address: self.address.clone(), headers }
    }
}

impl TestForge for Gitea {
    fn table(&self) -> String {
        let token_file = self.token_file.display();
        format!("[forges.\"{}\"]\nkind = 'gitea'\ntoken_command = 'cat {token_file}'\n", self.address)
    }

    fn remote_url(&self) -> String {
        format!("http://{}/owner/project.git", self.address)
    }

    fn git_dir(&self) -> PathBuf {
        self.home.path().join("data/gitea-repositories/owner/project.git")
    }

    fn token(&self, user: User) -> String {
        home::token(user)
    }

    fn set_token(&self, sandbox: &Sandbox, token: Option<&str>) {
        store_token(sandbox, &self.address, token);
    }

    fn pull_requests(&self) -> Vec<ListedPullRequest> {
        let mut listed = Vec::new();
        for number in 1.. {
            let page = self.as_owner("GET", &format!("/pulls?state=all&page={number}"), Value::Null);
            let page = page.as_array().unwrap();
            if page.is_empty() {
                break;
            }
            listed.extend(page.iter().map(read_pull_request));
        }
        listed.sort_by_key(|pull_request| pull_request.number);
        listed
    }

    fn open_pull_request(&self, branch: &str, title: &str) -> u64 {
        let opened = self.as_owner("POST", "/pulls", json!({"head": branch, "base": "main", "title": title}));
        opened["number"].as_u64().unwrap()
    }

    fn set_check(&self, commit: &str, name: &str, outcome: Outcome, summary: &str) {
        let status = json!({"context": name, "state": outcome.word(), "description": summary});
        self.as_owner("POST", &format!("/statuses/{commit}"), status);
    }

    fn comment(&self, number: u64, by: User, text: &str) {
        self.call(by, "POST", &format!("{REPOSITORY}/issues/{number}/comments"), json!({"body": text}));
    }

    fn review(&self, number: u64, review: Review) {
        let event = match review.verdict {
            Verdict::Comment => "COMMENT",
            Verdict::RequestChanges => "REQUEST_CHANGES",
            Verdict::Approve => "APPROVED",
            Verdict::Pending => "PENDING",
        };
        let mut comments = Vec::new();
        for (path, line, text) in review.on_lines {
            comments.push(json!({"path": path, "new_position": line, "body": text}));
        }
        let body = json!({"event": event, "body": review.text, "comments": comments});
        self.call(review.by, "POST", &format!("{REPOSITORY}/pulls/{number}/reviews"), body);
    }

    fn close(&self, number: u64) {
        self.as_owner("PATCH", &format!("/pulls/{number}"), json!({"state": "closed"}));
    }

    fn squash_merge(&self, number: u64) {
        let path = format!("/api/v1{REPOSITORY}/pulls/{number}/merge");
        eventually("Gitea has checked the pull request for conflicts", || {
            let reply = self.client(User::Owner).call("POST", &path, &json!({"Do": "squash"}));
            let is_checking = reply.body["message"] == "Please try again later";
            assert!(reply.status == 200 || is_checking, "{reply:?}");
            !is_checking
        });
    }

    fn delete_branch(&self, branch: &str) {
        let escaped = utf8_percent_encode(branch, NON_ALPHANUMERIC);
        self.as_owner("DELETE", &format!("/branches/{escaped}"), Value::Null);
        eventually("Gitea has closed the branch's pull request", || {
            let is_open = |listed: &ListedPullRequest| matches!(listed.state, State::Open | State::Draft);
            !self.pull_requests().iter().any(|listed| listed.branch == branch && is_open(listed))
        });
    }

    fn protect_branch(&self, branch: &str) {
        self.as_owner("POST", "/branch_protections", json!({"rule_name": branch, "enable_push": false}));
    }

    fn go_down(&self) {
        *self.server.lock().unwrap() = None;
    }

    fn come_back(&self) {
        *self.server.lock().unwrap() = Some(Server::start(&self.home, &self.address));
    }

    fn wait_until_not_empty(&self) {
        eventually("Gitea has seen the first push", || {
            self.as_owner("GET", "", Value::Null)["empty"] == false
        });
    }
}

fn read_pull_request(json: &Value) -> ListedPullRequest {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let state = if json["merged"] == true {
        State::Merged
    } else if json["state"] == "closed" {
        State::Closed
    } else if json["draft"] == true {
        State::Draft
    } else {
        State::Open
    };
    let title = text(&json["title"]);
    ListedPullRequest {
        number: json["number"].as_u64().unwrap(),
        url: text(&json["html_url"]),
        branch: text(&json["head"]["label"]),
        base: text(&json["base"]["ref"]),
        title: title.strip_prefix("WIP: ").unwrap_or(&title).into(),
        description: text(&json["body"]),
        state,
        head: text(&json["head"]["sha"]),
    }
}
