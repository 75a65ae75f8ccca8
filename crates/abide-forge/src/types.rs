//! What a caller says to a forge and hears from it, in the same words for every forge.

use abide_core::problem::Problem;
use serde::Deserialize;

/// One `[forges."HOST[:PORT]"]` table of the configuration.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ForgeSettings {
    pub kind: ForgeKind,
    /// The address of the forge's web pages. It is needed only where the remote's URL does not imply it.
    pub url: Option<String>,
    /// A shell command that prints the token. Gitea needs one. On GitHub it takes the place of `gh`'s own sign-in.
    pub token_command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    Github,
    #[serde(alias = "forgejo")]
    Gitea,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewPullRequest {
    pub branch: String,
    pub base: String,
    pub title: String,
    pub description: String,
    pub is_draft: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub state: PullRequestState,
    /// The commit at its tip.
    pub head: String,
    /// The branch that it is to be merged into.
    pub base: String,
    /// This is `None` while the forge is still working it out, and once the pull request is closed or merged.
    pub has_conflict: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullRequestState {
    Open,
    Draft,
    Merged,
    Closed,
}

/// A pull request and all that is attached to it, as it stands now.
#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    pub pull_request: PullRequest,
    /// The latest run of each check on the pull request's head, in the order of their names.
    pub checks: Vec<Check>,
    /// The oldest comes first.
    pub comments: Vec<Comment>,
    /// Why some of the checks are missing, if they are.
    pub gap: Option<Problem>,
}

/// One run of a check: a check run or a commit status.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// No other run in the repository has this id. Examples are `status-12` and `check-run-7`.
    pub id: String,
    pub name: String,
    pub state: CheckState,
    pub summary: String,
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckState {
    Pending,
    Passed,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    /// No other comment in the repository has this id. Examples are `review-3`, `review-comment-9` and `comment-4`.
    pub id: String,
    pub kind: CommentKind,
    pub author: String,
    /// Whether the forge says that the author may push to the repository. It is false if the forge will not say.
    pub may_write: bool,
    pub text: String,
    /// `path:line` for a comment on a line, and the path alone for one on a whole file.
    pub place: Option<String>,
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentKind {
    Comment,
    ChangesRequested,
    Approval,
}
