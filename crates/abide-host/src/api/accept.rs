//! What every call that changes a thread has in common: its key, its caller's environment, and its reply.

use std::sync::Arc;
use std::time::Duration;

use abide_core::{Input, Thread, UserCall};
use abide_journal::ThreadNumber;
use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use serde::Serialize;
use utoipa::IntoParams;

use crate::crash;
use crate::engine::{Key, Stored};
use crate::environment::Environment;
use crate::host::{Host, now};
use abide_api::{Accepted, CallerEnv, KEY_HEADER};
use abide_core::problem::{Code, Problem, Result};

pub type Reply = Result<Json<Accepted>>;

/// How long a reply waits for the keeper that is to hold the caller's environment.
const LAUNCH_PATIENCE: Duration = Duration::from_secs(2);

#[derive(IntoParams)]
#[into_params(parameter_in = Header, names("Idempotency-Key"))]
pub struct CallKey(
    /// The same key twice is one call. With other content it is an error.
    Option<String>,
);

impl<S: Sync> FromRequestParts<S> for CallKey {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        match parts.headers.get(KEY_HEADER).map(|key| String::from_utf8_lossy(key.as_bytes())) {
            Some(key) if key.is_empty() => {
                Err(Code::Invalid.problem("the key is empty", "give one, or leave it out"))
            }
            key => Ok(Self(key.map(Into::into))),
        }
    }
}

impl CallKey {
    /// `content` is all that makes the call what it is, which its caller's environment does not.
    pub fn of(&self, content: impl Serialize) -> Option<Key> {
        Some(Key::new(self.0.as_ref()?, &serde_json::to_vec(&content).ok()?))
    }
}

pub async fn environment_or_login(env: Option<CallerEnv>, dir: &str) -> Result<Environment> {
    match env {
        Some(CallerEnv(variables)) => Ok(Environment::of_caller(variables, true)),
        None => Environment::of_login_shell(dir, None).await,
    }
}

/// A caller's environment. Only one that is `chosen` may take a thread to another account or endpoint.
pub struct Loan {
    env: CallerEnv,
    chosen: bool,
    /// Whether it takes the place of one that the thread has.
    replaces: bool,
}

impl Host {
    /// How the thread would take `env`, by how it stands before the call.
    pub(super) fn loan(
        &self,
        number: ThreadNumber,
        env: Option<CallerEnv>,
        is_choice: fn(&Thread) -> bool,
    ) -> Result<Option<Loan>> {
        let (chosen, is_stuck) =
            self.state().engine.look(number, |thread| (is_choice(thread), thread.cannot_start()))?;
        Ok(env.map(|env| Loan { env, chosen, replaces: chosen || is_stuck }))
    }

    /// Makes `calls`, and lets the thread go on with the caller's environment.
    pub(super) async fn call(
        self: &Arc<Self>,
        number: ThreadNumber,
        calls: Vec<UserCall>,
        key: Option<Key>,
        env: Option<Loan>,
    ) -> Reply {
        let stored = self.commit(|engine| engine.call(now(), number, calls, key.as_ref()))?;
        self.accept(stored, env).await
    }

    /// Runners only run once this awaits, so none can launch an agent before it has `env`.
    pub(super) async fn accept(
        self: &Arc<Self>,
        Stored { thread: number, message }: Stored,
        env: Option<Loan>,
    ) -> Reply {
        crash::point("call-stored", String::new);
        if let Some(Loan { env: CallerEnv(variables), chosen, replaces }) = env {
            let environment = Environment::of_caller(variables, chosen);
            self.state().lend(number, environment.clone(), replaces);
            let family = self.state().engine.at_work_from(number)?;
            for child in family.into_iter().skip(1) {
                let mut state = self.state();
                let has_no_agent = state.engine.look(child, |child| {
                    child.process.as_ref().is_none_or(|process| process.started.is_none())
                })?;
                state.lend(child, environment.clone(), replaces && has_no_agent);
            }
            // A repeat stores nothing, but may be the first that this host has heard of its caller.
            self.try_input(number, Input::Release);
            self.until(LAUNCH_PATIENCE, |state| !state.engine.awaits_launch(number)).await;
        }
        crash::point("call-unanswered", String::new);
        Ok(Json(Accepted {
            id: self.state().engine.look(number, |thread| thread.id.clone())?,
            message,
            notes: Vec::new(),
        }))
    }
}
