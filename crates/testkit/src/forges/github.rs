//! A stand-in for GitHub on loopback, which the real `gh` and the real git talk to.

mod accounts;
mod git_http;
mod limits;
mod reply;
mod repository;
mod rest;
mod server;

use std::fs;
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tempfile::TempDir;

use self::limits::Limits;
pub use self::limits::RequestCounts;
use self::repository::{NewPullRequest, Repository, WEB_URL};
use self::server::Site;
use super::interface::{ListedPullRequest, Outcome, Review, State, TestForge, User, store_token};
use super::programs;
use crate::sandbox::Sandbox;

/// Pages are small at first, so that a test with a few items goes through several.
const SMALL_PAGE: usize = 2;

pub struct GitHub {
    site: Arc<Mutex<Site>>,
    address: SocketAddr,
    /// This comes after the site, so that it is dropped later.
    _wake_server: WakeOnDrop,
    _root: TempDir,
}

impl GitHub {
    /// Starts it in the calling thread's network, puts `gh` on the sandbox's `PATH`, and signs that in as the owner.
    pub fn start(sandbox: &Sandbox) -> Self {
        let root = tempfile::Builder::new().prefix("github-").tempdir_in("/tmp").unwrap();
        let site = Arc::new(Mutex::new(Site {
            root: root.path().into(),
            repository: Repository::create(root.path()),
            limits: Limits::default(),
            largest_page: SMALL_PAGE,
            is_down: false,
        }));
        let address = server::start(&site);

        // `gh` takes no port, so the stand-in is its proxy. A script says so, to keep that from every other program.
        let proxy = format!("HTTP_PROXY=http://{address} HTTPS_PROXY=http://{address}");
        let quiet = "GH_TELEMETRY=false DO_NOT_TRACK=1 GH_NO_UPDATE_NOTIFIER=1";
        let gh = programs::gh();
        sandbox.script("gh", &format!("#!/bin/sh\nexport {proxy} {quiet}\nexec '{}' \"$@\"\n", gh.display()));
        sandbox.write("../.config/gh/config.yml", "version: \"1\"\n");

        let github = Self { site, address, _wake_server: WakeOnDrop(address), _root: root };
        github.set_token(sandbox, Some(&github.token(User::Owner)));
        github
    }

    /// Counts the requests to the API since the start. Those of git, and the test's own actions, are not among them.
    pub fn requests(&self) -> RequestCounts {
        self.site().limits.counts
    }

    /// Uses up the hourly allowance, which is renewed after `lasting`.
    pub fn exhaust_rate_limit(&self, lasting: Duration) {
        self.site().limits.exhaust(lasting);
    }

    /// Refuses each request with `Retry-After`, though some of the allowance is left.
    pub fn impose_secondary_rate_limit(&self, lasting: Duration) {
        self.site().limits.impose_secondary(lasting);
    }

    pub fn lift_rate_limits(&self) {
        self.site().limits.lift();
    }

    /// Gives up to 100 items on a page from now on, as GitHub does.
    pub fn use_full_pages(&self) {
        self.site().largest_page = usize::MAX;
    }

    /// Answers as it does to a token that lacks the permission for checks.
    pub fn forbid_check_runs(&self) {
        self.site().repository.forbids_check_runs = true;
    }

    /// Reports a commit status, as a service outside GitHub does.
    pub fn set_status(&self, commit: &str, name: &str, outcome: Outcome, summary: &str) {
        self.site().repository.add_status(commit, name, outcome, summary);
    }

    /// Reports a check run. With a log it is a job of Actions, and without one it is another app's.
    pub fn set_check_run(
        &self,
        commit: &str,
        name: &str,
        outcome: Outcome,
        summary: &str,
        log: Option<&str>,
    ) {
        self.site().repository.add_check_run(commit, name, outcome, summary, log);
    }

    fn site(&self) -> MutexGuard<'_, Site> {
        self.site.lock().unwrap()
    }
}

impl TestForge for GitHub {
    fn table(&self) -> String {
        format!("[forges.\"{}\"]\nkind = 'github'\nurl = '{WEB_URL}'\n", self.address)
    }

    fn remote_url(&self) -> String {
        format!("http://{}/owner/project.git", self.address)
    }

    fn git_dir(&self) -> PathBuf {
        self.site().repository.git_dir.clone()
    }

    fn token(&self, user: User) -> String {
        accounts::token(user)
    }

    fn set_token(&self, sandbox: &Sandbox, token: Option<&str>) {
        store_token(sandbox, &self.address.to_string(), token);
        let hosts = sandbox.home.join(".config/gh/hosts.yml");
        match token {
            Some(token) => fs::write(hosts, format!("github.localhost:\n  oauth_token: {token}\n")).unwrap(),
            None => fs::remove_file(hosts).unwrap(),
        }
    }

    fn pull_requests(&self) -> Vec<ListedPullRequest> {
        self.site().repository.pull_requests.iter().map(|pull_request| pull_request.listed.clone()).collect()
    }

    fn open_pull_request(&self, branch: &str, title: &str) -> u64 {
        let new = NewPullRequest { branch, base: "main", title, description: "", is_draft: false };
        self.site().repository.open(&new).unwrap()
    }

    fn set_check(&self, commit: &str, name: &str, outcome: Outcome, summary: &str) {
        self.set_check_run(commit, name, outcome, summary, Some(summary));
    }

    fn comment(&self, number: u64, by: User, text: &str) {
        self.site().repository.add_comment(number, by, text);
    }

    fn review(&self, number: u64, review: Review) {
        self.site().repository.add_review(number, &review);
    }

    fn close(&self, number: u64) {
        self.site().repository.pull_request(number).unwrap().listed.state = State::Closed;
    }

    fn squash_merge(&self, number: u64) {
        self.site().repository.squash_merge(number);
    }

    fn delete_branch(&self, branch: &str) {
        self.site().repository.delete_branch(branch);
    }

    fn protect_branch(&self, branch: &str) {
        self.site().repository.protect_branch(branch);
    }

    fn go_down(&self) {
        self.site().is_down = true;
    }

    fn come_back(&self) {
        self.site().is_down = false;
    }
}

/// Connects to the server once more, which lets its thread see that the site is gone.
struct WakeOnDrop(SocketAddr);

impl Drop for WakeOnDrop {
    fn drop(&mut self) {
        let _ = TcpStream::connect(self.0);
    }
}
