//! What a test can do with either forge.

use std::fs;
use std::path::PathBuf;

use super::git;
use crate::running::{Ran, Running};
use crate::sandbox::Sandbox;

/// The file with the token of the sandbox's user, by its path from their home.
pub(super) const TOKEN_FILE: &str = ".forge-token";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum User {
    /// The sandbox's user, unless a test signs another in.
    Owner,
    /// Has write access, and is no administrator.
    Maintainer,
    /// Can read the repository and comment, as anybody can.
    Stranger,
}

impl User {
    pub const ALL: [User; 3] = [User::Owner, User::Maintainer, User::Stranger];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ListedPullRequest {
    pub number: u64,
    pub url: String,
    pub branch: String,
    pub base: String,
    /// This is without the prefix by which Gitea marks a draft.
    pub title: String,
    pub description: String,
    pub state: State,
    pub head: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Open,
    Draft,
    Merged,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Pending,
    Passed,
    Failed,
}

impl Outcome {
    /// Returns the word for it in a commit status.
    pub(super) fn word(self) -> &'static str {
        match self {
            Outcome::Pending => "pending",
            Outcome::Passed => "success",
            Outcome::Failed => "failure",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Comment,
    RequestChanges,
    Approve,
    /// The review is begun and not submitted.
    Pending,
}

pub struct Review<'a> {
    pub by: User,
    pub verdict: Verdict,
    pub text: &'a str,
    /// Each is a path, a line in that file, and the comment on it.
    pub on_lines: &'a [(&'a str, u64, &'a str)],
}

pub trait TestForge {
    /// Returns its table for config.toml.
    fn table(&self) -> String;

    /// Returns the URL for `git remote add`. The sandbox's git has the credentials for it.
    fn remote_url(&self) -> String;

    /// Returns the forge's own bare repository.
    fn git_dir(&self) -> PathBuf;

    fn token(&self, user: User) -> String;

    /// Gives the sandbox's user this token, for git and for the API. With `None`, they are signed out.
    fn set_token(&self, sandbox: &Sandbox, token: Option<&str>);

    /// Returns all pull requests, the oldest first.
    fn pull_requests(&self) -> Vec<ListedPullRequest>;

    /// Opens a pull request into `main` as the owner would in a browser, and returns its number.
    fn open_pull_request(&self, branch: &str, title: &str) -> u64;

    /// Reports a new run of a check. On GitHub it is a job of Actions, whose log is `summary` too.
    fn set_check(&self, commit: &str, name: &str, outcome: Outcome, summary: &str);

    fn comment(&self, number: u64, by: User, text: &str);

    /// The author of a pull request can neither approve it nor request changes.
    fn review(&self, number: u64, review: Review);

    fn close(&self, number: u64);

    /// It leaves the branch there.
    fn squash_merge(&self, number: u64);

    /// That closes a pull request which is open for it.
    fn delete_branch(&self, branch: &str);

    /// Refuses every push to the branch from now on.
    fn protect_branch(&self, branch: &str);

    /// Nothing is answered until [`TestForge::come_back`]. A test does what it wants to on the forge before this.
    fn go_down(&self);

    fn come_back(&self);

    /// Returns once the forge has taken in the first push.
    fn wait_until_not_empty(&self) {}

    /// Makes this forge `origin` of the sandbox's project, and pushes the project's commit there as `main`.
    fn publish(&self, sandbox: &Sandbox) {
        git_in(sandbox, &["remote", "add", "origin", &self.remote_url()]);
        git_in(sandbox, &["push", "--quiet", "--set-upstream", "origin", "HEAD:refs/heads/main"]);
        self.wait_until_not_empty();
    }

    /// Runs git in the forge's own repository, to read it.
    fn git(&self, args: &[&str]) -> Ran {
        git::run_in_bare(&self.git_dir(), args)
    }

    /// Returns the commit of a branch on the forge, if that exists.
    fn tip(&self, branch: &str) -> Option<String> {
        git::tip(&self.git_dir(), branch)
    }

    /// Has the maintainer push a commit that writes one file, and returns that commit.
    fn push_as_maintainer(&self, branch: &str, path: &str, content: &str) -> String {
        let credentials = format!("http://maintainer:{}@", self.token(User::Maintainer));
        let url = self.remote_url().replace("http://", &credentials);
        let clone = tempfile::tempdir().unwrap();
        let in_clone = |args: &[&str]| git::run(clone.path(), args).ok();
        in_clone(&["clone", "--quiet", &format!("--branch={branch}"), &url, "."]);
        let file = clone.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        in_clone(&["add", "--all"]);
        in_clone(&["commit", "--quiet", "--message", &format!("Change {path}")]);
        in_clone(&["push", "--quiet", "origin", "HEAD"]);
        in_clone(&["rev-parse", "HEAD"])
    }
}

/// Writes or removes the token's file, and has git read its password for the forge at `address` from there.
pub(super) fn store_token(sandbox: &Sandbox, address: &str, token: Option<&str>) {
    let file = sandbox.home.join(TOKEN_FILE);
    match token {
        Some(token) => fs::write(&file, format!("{token}\n")).unwrap(),
        None => fs::remove_file(&file).unwrap(),
    }
    let file = file.display();
    let helper =
        format!("!f() {{ test -f {file} && echo username=token && echo password=$(cat {file}); }}; f");
    git_in(sandbox, &["config", "--global", &format!("credential.http://{address}.helper"), &helper]);
}

#[track_caller]
fn git_in(sandbox: &Sandbox, args: &[&str]) {
    Running::start(&mut sandbox.program("git", args)).finish().ok();
}
