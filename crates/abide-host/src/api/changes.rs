//! What a thread has changed in its repository.

use std::sync::Arc;

use abide_core::Thread;
use abide_core::model::Id;
use axum::Json;
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use utoipa::IntoParams;

use super::threads::ThreadPath;
use crate::git::Git;
use crate::host::Host;
use crate::runner::require_dir;
use abide_api::{CallerEnv, Changes, Committed, NewCommit, Span};
use abide_core::problem::{Code, Result};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ChangesQuery {
    #[serde(default)]
    #[param(inline)]
    of: Span,
    /// With `of=response`: its id. By default the newest.
    response: Option<Id>,
}

/// The diff of a response, the thread, its branch or what is uncommitted. An error says why there is none.
#[utoipa::path(
    get, path = "/api/threads/{id}/changes", params(ThreadPath, ChangesQuery),
    responses((status = OK, body = Changes))
)]
pub async fn changes(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Query(query): Query<ChangesQuery>,
) -> Result<Json<Changes>> {
    let (number, _) = host.thread(&path.id).await?;
    host.state().engine.look(number, |thread| require_dir(thread, &thread.dir))??;
    host.changes(number, query.of, query.response).await.map(Json)
}

/// Commits files with the user's identity and hooks. A repeat finds nothing to commit.
///
/// Once a diff has been fetched, a change that it did not show is a conflict, and nothing is committed.
#[utoipa::path(
    post, path = "/api/threads/{id}/commit", params(ThreadPath), request_body = NewCommit,
    responses((status = OK, body = Committed))
)]
pub async fn commit(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Json(mut new): Json<NewCommit>,
) -> Result<Json<Committed>> {
    if new.message.trim().is_empty() {
        return Err(Code::Invalid.problem("the commit's message is empty", "say what it changes"));
    }
    let (number, _) = host.thread(&path.id).await?;
    let thread = host.state().engine.look(number, Thread::clone)?;
    let variables = match new.env.take() {
        Some(CallerEnv(variables)) => variables,
        None => host.environment_of(number, &thread).await?.variables(),
    };
    let git = Git::users(&thread.dir, variables).at_top().await?;
    // Apart from the call, since a git that is killed with its caller leaves the repository locked.
    let committed = tokio::spawn(async move { host.commit_files(number, &thread, &git, new).await });
    Ok(Json(committed.await.map_err(std::io::Error::from)??))
}
