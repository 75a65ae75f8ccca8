//! Conversations coming from the agents' own programs, and going to them.

use std::sync::Arc;

use abide_core::{Thread, UserCall};
use axum::Json;
use axum::extract::{Path, State};

use super::accept::environment_or_login;
use super::threads::ThreadPath;
use crate::environment::Environment;
use crate::folder::Folder;
use crate::host::{Host, now};
use crate::runner::require_dir;
use abide_api::{CallerEnv, Conversation, Handover, Imported, NewImport, WithEnv};
use abide_core::problem::{Code, Result};

/// The conversations that Claude Code and Codex have on this machine, newest first. It changes nothing.
#[utoipa::path(
    post, path = "/api/conversations", request_body = WithEnv,
    responses((status = OK, body = Vec<Conversation>))
)]
pub async fn conversations(
    State(host): State<Arc<Host>>,
    Json(body): Json<WithEnv>,
) -> Result<Json<Vec<Conversation>>> {
    host.caught_up(None).await;
    host.conversations(&environment_or_login(body.env, "/").await?).await.map(Json)
}

/// Imports the next piece of a conversation. It adds only what is new, so it is safe to repeat.
#[utoipa::path(
    post, path = "/api/imports", request_body = NewImport,
    responses((status = OK, body = Imported))
)]
pub async fn import(State(host): State<Arc<Host>>, Json(new): Json<NewImport>) -> Result<Json<Imported>> {
    let (agent, environment) = (host.config()?.agent(&new.agent)?, environment_or_login(new.env, "/").await?);
    let number = host.adopt(&agent, new.file.as_ref(), &environment).await?;
    host.import_piece(number, Some(&environment)).await.map(Json)
}

/// Imports the next piece of what the thread's agent has done outside abide.
#[utoipa::path(
    post, path = "/api/threads/{id}/import", params(ThreadPath), request_body = WithEnv,
    responses((status = OK, body = Imported))
)]
pub async fn import_more(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Json(body): Json<WithEnv>,
) -> Result<Json<Imported>> {
    let (number, _) = host.thread(&path.id).await?;
    let callers = body.env.map(|CallerEnv(variables)| Environment::of_caller(variables, true));
    host.import_piece(number, callers.as_ref()).await.map(Json)
}

/// Ends the thread's idle agent, and says how to open the conversation in that agent's own terminal.
#[utoipa::path(
    post, path = "/api/threads/{id}/handover", params(ThreadPath), request_body = WithEnv,
    responses((status = OK, body = Handover))
)]
pub async fn hand_over(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Json(body): Json<WithEnv>,
) -> Result<Json<Handover>> {
    let (number, _) = host.thread(&path.id).await?;
    let (agent, thread) = (host.agent_of(number)?, host.state().engine.look(number, Thread::clone)?);
    let session = host.session_of(number, &agent)?.ok_or_else(|| {
        Code::Invalid.problem(
            format!("abide cannot open this thread in {}", agent.name),
            "it can those of Claude Code and Codex, after their first turn",
        )
    })?;
    require_dir(&thread, &thread.dir)?;
    let has_env = body.env.is_some();
    let environment = environment_or_login(body.env, &thread.dir).await?;
    let variables = environment.for_agent(&agent, &thread.dir);
    environment.footprint(&agent, &variables, thread.environment.as_ref())?;
    let mut command = agent.locate(&variables, thread.dir.as_ref(), &host.program)?;
    let folder = Folder::at(&thread.dir);
    let terminal_args = session.shelf.archive.terminal_args;
    let args =
        terminal_args(&folder.surroundings(&variables, &command), &session.id, thread.settings.mode.as_ref());
    command.extend(args);
    host.commit(|engine| engine.call(now(), number, vec![UserCall::HandOver], None))?;
    host.await_rest(&[number]).await?;
    host.restore_history(&thread, session).await?;
    Ok(Json(Handover {
        agent: agent.name,
        dir: thread.dir,
        command,
        env: has_env.then_some(CallerEnv(variables)),
    }))
}
