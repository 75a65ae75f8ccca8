//! The way to one repository's forge: the program that reaches it, and the token.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::error::Result;
use crate::etags::EtagCache;
use crate::http::{Request, Response};
use crate::program::Environment;
use crate::repository::Repository;
use crate::token::{self, Token};
use crate::types::ForgeKind;
use crate::{curl, gh, refusals};

pub struct Api {
    pub repository: Repository,
    pub etags: EtagCache,
    /// The requests that count against a rate limit. One that finds no change does not.
    pub counted: AtomicU32,
    env: Environment,
    token: Token,
}

impl Api {
    pub fn new(repository: Repository, env: Environment) -> Self {
        Self {
            repository,
            etags: EtagCache::default(),
            counted: AtomicU32::new(0),
            env,
            token: Token::default(),
        }
    }

    /// What would stop any request is an error: no sign-in, a rate limit, a forge that is down. A refusal of this
    /// request in particular is returned as a response, since only the caller knows what it means.
    pub async fn send(&self, request: &Request<'_>) -> Result<Response> {
        let repository = &self.repository;
        let token = self.token.get(repository, &self.env).await?;
        let response = match (repository.kind, token.as_deref()) {
            (ForgeKind::Github, token) => gh::send(repository, &self.env, token, request).await?,
            (ForgeKind::Gitea, Some(token)) => curl::send(repository, &self.env, token, request).await?,
            (ForgeKind::Gitea, None) => return Err(token::missing(repository)),
        };
        if response.status != 304 {
            self.counted.fetch_add(1, Ordering::Relaxed);
        }
        if response.status == 401 {
            self.token.forget();
        }
        match refusals::of_every_request(repository, &response) {
            Some(error) => Err(error),
            None => Ok(response),
        }
    }
}
