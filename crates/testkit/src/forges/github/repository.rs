//! The stand-in's repository: a bare one on disk, and what GitHub keeps beside it.

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::forges::git;
use crate::forges::interface::{ListedPullRequest, Outcome, Review, State, User, Verdict};
use crate::running::Ran;

/// This is the one host that `gh` talks to without TLS.
pub const WEB_URL: &str = "http://github.localhost";

const REFUSE_PROTECTED_BRANCHES: &str = r#"#!/bin/sh
while read -r old new ref; do
    if grep -qsFx -- "$ref" protected; then
        echo "error: GH006: Protected branch update failed for $ref." >&2
        exit 1
    fi
done
"#;

pub struct Repository {
    pub git_dir: PathBuf,
    pub pull_requests: Vec<PullRequest>,
    /// The statuses and the check runs of each commit, the oldest first.
    pub statuses: HashMap<String, Vec<Value>>,
    pub check_runs: HashMap<String, Vec<Value>>,
    pub forbids_check_runs: bool,
    /// By the id of the check run.
    pub logs: HashMap<String, String>,
    last_id: u64,
}

pub struct PullRequest {
    pub listed: ListedPullRequest,
    pub base_commit: String,
    /// This is `None` from each change of either branch until somebody has asked for it.
    pub mergeable: Option<bool>,
    pub comments: Vec<Value>,
    pub reviews: Vec<Value>,
    pub line_comments: Vec<Value>,
}

pub struct NewPullRequest<'a> {
    pub branch: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub description: &'a str,
    pub is_draft: bool,
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        matches!(self.listed.state, State::Open | State::Draft)
    }
}

impl Repository {
    pub fn create(root: &Path) -> Self {
        git::run(root, &["init", "--quiet", "--bare", "--initial-branch=main", "owner/project.git"]).ok();
        let git_dir = root.join("owner/project.git");
        let hook = git_dir.join("hooks/pre-receive");
        fs::create_dir_all(hook.parent().unwrap()).unwrap();
        fs::write(&hook, REFUSE_PROTECTED_BRANCHES).unwrap();
        fs::set_permissions(hook, Permissions::from_mode(0o755)).unwrap();
        Self {
            git_dir,
            pull_requests: Vec::new(),
            statuses: HashMap::new(),
            check_runs: HashMap::new(),
            forbids_check_runs: false,
            logs: HashMap::new(),
            last_id: 0,
        }
    }

    pub fn pull_request(&mut self, number: u64) -> Option<&mut PullRequest> {
        self.pull_requests.iter_mut().find(|pull_request| pull_request.listed.number == number)
    }

    /// Returns the new one's number, or the entry for `errors` with which GitHub refuses it.
    pub fn open(&mut self, new: &NewPullRequest) -> Result<u64, Value> {
        let NewPullRequest { branch, base, .. } = *new;
        let invalid = |field: &str| json!({"resource": "PullRequest", "field": field, "code": "invalid"});
        let custom =
            |message: String| json!({"resource": "PullRequest", "code": "custom", "message": message});
        let head = git::tip(&self.git_dir, branch).ok_or_else(|| invalid("head"))?;
        let base_commit = git::tip(&self.git_dir, base).ok_or_else(|| invalid("base"))?;
        let is_same = |other: &PullRequest| {
            other.is_open() && other.listed.branch == branch && other.listed.base == base
        };
        if self.pull_requests.iter().any(is_same) {
            return Err(custom(format!("A pull request already exists for owner:{branch}.")));
        }
        if self.git(&["merge-base", "--is-ancestor", &head, &base_commit]).code == 0 {
            return Err(custom(format!("No commits between {base} and {branch}")));
        }
        let number = self.pull_requests.len() as u64 + 1;
        let listed = ListedPullRequest {
            number,
            url: format!("{WEB_URL}/owner/project/pull/{number}"),
            branch: branch.into(),
            base: base.into(),
            title: new.title.into(),
            description: new.description.into(),
            state: if new.is_draft { State::Draft } else { State::Open },
            head,
        };
        self.git(&["update-ref", &format!("refs/pull/{number}/head"), &listed.head]).ok();
        self.pull_requests.push(PullRequest {
            listed,
            base_commit,
            mergeable: None,
            comments: Vec::new(),
            reviews: Vec::new(),
            line_comments: Vec::new(),
        });
        Ok(number)
    }

    /// Brings each open pull request up to date after a change of branches, and closes one that has lost either.
    pub fn follow_branches(&mut self) {
        for pull_request in self.pull_requests.iter_mut().filter(|pull_request| pull_request.is_open()) {
            let listed = &mut pull_request.listed;
            let head = git::tip(&self.git_dir, &listed.branch);
            let base_commit = git::tip(&self.git_dir, &listed.base);
            let (Some(head), Some(base_commit)) = (head, base_commit) else {
                listed.state = State::Closed;
                continue;
            };
            if head != listed.head || base_commit != pull_request.base_commit {
                let pull_ref = format!("refs/pull/{}/head", listed.number);
                git::run_in_bare(&self.git_dir, &["update-ref", &pull_ref, &head]).ok();
                listed.head = head;
                pull_request.base_commit = base_commit;
                pull_request.mergeable = None;
            }
        }
    }

    pub fn work_out_mergeable(&mut self, number: u64) {
        if self.pull_request(number).unwrap().mergeable.is_none() {
            let mergeable = self.merged_tree(number).is_some();
            self.pull_request(number).unwrap().mergeable = Some(mergeable);
        }
    }

    /// Returns `None` if there is a conflict.
    fn merged_tree(&mut self, number: u64) -> Option<String> {
        let pull_request = self.pull_request(number).unwrap();
        let base_commit = pull_request.base_commit.clone();
        let head = pull_request.listed.head.clone();
        let merge = self.git(&["merge-tree", "--write-tree", &base_commit, &head]);
        let has_conflict = merge.code == 1;
        (!has_conflict).then(|| merge.ok())
    }

    pub fn squash_merge(&mut self, number: u64) {
        let tree = self.merged_tree(number).expect("the pull request has a conflict");
        let pull_request = self.pull_request(number).unwrap();
        assert_eq!(pull_request.listed.state, State::Open);
        pull_request.listed.state = State::Merged;
        let message = format!("{} (#{number})", pull_request.listed.title);
        let base_ref = format!("refs/heads/{}", pull_request.listed.base);
        let parent = pull_request.base_commit.clone();
        let commit = self.git(&["commit-tree", "-p", &parent, "-m", &message, &tree]).ok();
        self.git(&["update-ref", &base_ref, &commit, &parent]).ok();
        self.follow_branches();
    }

    pub fn delete_branch(&mut self, branch: &str) {
        self.git(&["update-ref", "-d", &format!("refs/heads/{branch}")]).ok();
        self.follow_branches();
    }

    pub fn protect_branch(&self, branch: &str) {
        let list = self.git_dir.join("protected");
        let protected = fs::read_to_string(&list).unwrap_or_default();
        fs::write(list, format!("{protected}refs/heads/{branch}\n")).unwrap();
    }

    pub fn add_status(&mut self, commit: &str, name: &str, outcome: Outcome, summary: &str) {
        let id = self.next_id();
        let status = json!({"id": id, "context": name, "state": outcome.word(), "description": summary, "target_url": null});
        self.statuses.entry(commit.into()).or_default().push(status);
    }

    pub fn add_check_run(
        &mut self,
        commit: &str,
        name: &str,
        outcome: Outcome,
        summary: &str,
        log: Option<&str>,
    ) {
        let id = self.next_id();
        let is_complete = outcome != Outcome::Pending;
        let run = json!({
            "id": id,
            "name": name,
            "head_sha": commit,
            "status": if is_complete { "completed" } else { "in_progress" },
            "conclusion": is_complete.then(|| outcome.word()),
            "html_url": format!("{WEB_URL}/owner/project/actions/runs/1/job/{id}"),
            "output": {"title": null, "summary": summary},
            "check_suite": {"id": 1},
        });
        self.check_runs.entry(commit.into()).or_default().push(run);
        if let Some(log) = log {
            let timed_lines = log.lines().map(|line| format!("2026-01-01T00:00:00.0000000Z {line}\n"));
            self.logs.insert(id.to_string(), timed_lines.collect());
        }
    }

    pub fn add_comment(&mut self, number: u64, by: User, text: &str) {
        let comment = self.new_post(number, by, text, "created_at");
        self.pull_request(number).unwrap().comments.push(comment);
    }

    pub fn add_review(&mut self, number: u64, review: &Review) {
        let mut post = self.new_post(number, review.by, review.text, "submitted_at");
        post["state"] = json!(match review.verdict {
            Verdict::Comment => "COMMENTED",
            Verdict::RequestChanges => "CHANGES_REQUESTED",
            Verdict::Approve => "APPROVED",
            Verdict::Pending => "PENDING",
        });
        if review.verdict == Verdict::Pending {
            post.as_object_mut().unwrap().remove("submitted_at");
        }
        for (path, line, text) in review.on_lines {
            let mut comment = self.new_post(number, review.by, text, "created_at");
            comment["pull_request_review_id"] = post["id"].clone();
            comment["path"] = json!(path);
            comment["line"] = json!(line);
            comment["original_line"] = json!(line);
            // This counts lines of the diff, so it is seldom the line in the file.
            comment["position"] = json!(line + 3);
            self.pull_request(number).unwrap().line_comments.push(comment);
        }
        self.pull_request(number).unwrap().reviews.push(post);
    }

    /// Each post is one second later than the one before. Everybody is a `COLLABORATOR`, as one who can only read
    /// may be, so a client that trusts that word fails its test.
    fn new_post(&mut self, number: u64, by: User, text: &str, name_of_time: &str) -> Value {
        const START_SECOND: i64 = 1_767_225_600;
        let id = self.next_id();
        json!({
            "id": id,
            "user": {"id": by as u64 + 1, "login": by.name()},
            "author_association": "COLLABORATOR",
            "body": text,
            "html_url": format!("{WEB_URL}/owner/project/pull/{number}#post-{id}"),
            name_of_time: Timestamp::from_second(START_SECOND + id as i64).unwrap().to_string(),
        })
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn git(&self, args: &[&str]) -> Ran {
        git::run_in_bare(&self.git_dir, args)
    }
}
