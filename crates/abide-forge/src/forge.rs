//! One repository on one forge, and all that a caller can ask of it.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use crate::api::Api;
use crate::checks::Listed;
use crate::conflicts::Conflicts;
use crate::error::ForgeError;
use crate::permissions::Permissions;
use crate::repository::Repository;
use crate::requests::Requests;
use crate::types::{Check, ForgeKind, ForgeSettings, Look, NewPullRequest, PullRequest};
use crate::{checks, comments, job_log, pull_requests};

/// Keep one of these for as long as a repository is polled, since it remembers the forge's earlier answers.
/// Dropping any of its futures ends the program that was running for it.
pub struct Forge {
    api: Api,
    permissions: Permissions,
    conflicts: Conflicts,
}

impl Forge {
    /// Returns `None` if the remote's URL names no known forge. github.com needs no entry in `configured`.
    /// `env` is the whole environment of `gh`, `curl` and the token's command.
    pub fn of_remote(
        remote_url: &str,
        configured: &BTreeMap<String, ForgeSettings>,
        env: BTreeMap<String, String>,
    ) -> Option<Forge> {
        let repository = Repository::of_remote(remote_url, configured)?;
        let api = Api::new(repository, env);
        Some(Forge { api, permissions: Permissions::default(), conflicts: Conflicts::default() })
    }

    pub fn kind(&self) -> ForgeKind {
        self.api.repository.kind
    }

    /// Returns the open pull request whose head is this repository's `branch`, or else the newest closed or merged
    /// one. It may leave `has_conflict` unknown where [`Forge::look`] would not.
    pub async fn find(&self, branch: &str) -> Result<Option<PullRequest>, ForgeError> {
        let found = pull_requests::find(&Requests::new(&self.api), branch).await?;
        Ok(found.map(|found| found.into_pull_request(self.kind(), &self.conflicts)))
    }

    /// This is safe to repeat: if the forge says that one is open already, it returns that one.
    pub async fn open(&self, new: &NewPullRequest) -> Result<PullRequest, ForgeError> {
        let opened = pull_requests::open(&Requests::new(&self.api), new).await?;
        Ok(opened.into_pull_request(self.kind(), &self.conflicts))
    }

    /// Returns everything as it stands now. The requests go one at a time, as GitHub asks of its clients.
    pub async fn look(&self, number: u64) -> Result<Look, ForgeError> {
        let requests = Requests::new(&self.api);
        let pull_request = pull_requests::get(&requests, number).await?;
        let pull_request = pull_request.into_pull_request(self.kind(), &self.conflicts);
        let Listed { checks, gap } = checks::list(&requests, &pull_request.head).await?;
        let comments = comments::list(&requests, number, &self.permissions).await?;
        Ok(Look { pull_request, checks, comments, gap })
    }

    /// How many requests have counted against a rate limit since this was last asked.
    pub fn take_request_count(&self) -> u32 {
        self.api.counted.swap(0, Ordering::Relaxed)
    }

    /// Returns at most 4 KB of a failed check's log, as plain text. Only a job of the forge's own Actions has one.
    pub async fn end_of_log(&self, check: &Check) -> Result<Option<String>, ForgeError> {
        job_log::end(&self.api, check).await
    }
}
