//! A pull request on GitHub, Gitea or Forgejo: opening it, finding it, and reading its state, checks and comments.
//!
//! GitHub is reached through the user's own `gh`, and the others through `curl`, which keeps TLS out of the build.
//! Gitea's API is modelled on GitHub's, so each subject has one file for both, which names their differences.
//! This crate knows nothing of threads, the journal or git.

mod api;
mod checks;
mod comments;
mod conflicts;
mod curl;
mod error;
mod etags;
mod forge;
mod gh;
mod gitea_jobs;
mod http;
mod job_log;
mod permissions;
mod program;
mod pull_requests;
mod refusals;
mod repository;
mod requests;
mod token;
mod types;

pub use self::error::{ForgeError, Retry};
pub use self::forge::Forge;
pub use self::types::{
    Check, CheckState, Comment, CommentKind, ForgeKind, ForgeSettings, Look, NewPullRequest, PullRequest,
    PullRequestState,
};
