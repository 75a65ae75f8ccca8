//! Conversations coming from the agents' own programs, and going to them.

use std::sync::Arc;
use std::time::Duration;

use abide_api::{CallerEnv, Conversation, Handover, Imported, NewHandover, NewImport, WithEnv};
use abide_core::problem::Code;
use abide_core::view::TerminalKind;
use abide_core::{Thread, UserCall};
use abide_machine::{AddPort, ConnectTerminal, FindTerminal, StartTerminal, TerminalId, TerminalState};
use abide_terminal::protocol::Size;
use axum::extract::{Path, State};
use axum::{Extension, Json};

use super::errors::ApiResult;
use super::guard::UserCaller;
use super::params::ThreadPath;
use crate::environment::Environment;
use crate::histories::Resuming;
use crate::host::Host;
use crate::installed::InstalledAgents;
use crate::repositories::require_dir;
use crate::terminals;

/// An agent gets 5 s to end, and its history is then copied.
const HANDOVER_PATIENCE: Duration = Duration::from_secs(20);
const SIZE_UNTIL_ATTACHED: Size = Size { columns: 80, rows: 24 };

/// The conversations that Claude Code, Codex and OpenCode have on this machine, newest first. It changes nothing.
#[utoipa::path(
    post, path = "/api/conversations", request_body = WithEnv,
    responses((status = OK, body = Vec<Conversation>))
)]
pub async fn conversations(
    State(host): State<Arc<Host>>,
    Json(body): Json<WithEnv>,
) -> ApiResult<Json<Vec<Conversation>>> {
    host.store.until_all_heard().await;
    let environment = Environment::of_caller_or_login_shell(&host.machines.local, body.env, "/").await?;
    Ok(Json(host.histories.list(&environment).await?))
}

/// Imports the next piece of a conversation. It adds only what is new, so it is safe to repeat.
#[utoipa::path(
    post, path = "/api/imports", request_body = NewImport,
    responses((status = OK, body = Imported))
)]
pub async fn import(State(host): State<Arc<Host>>, Json(new): Json<NewImport>) -> ApiResult<Json<Imported>> {
    let agent = host.config.load().await?.agent(&new.agent)?;
    let environment = Environment::of_caller_or_login_shell(&host.machines.local, new.env, "/").await?;
    let (number, session) = host.histories.thread_for_file(agent, new.file.as_ref(), &environment).await?;
    // After a rewind or a change of agent, the file may be that of a session which the thread has left.
    let is_current = host.store.thread(number).await?.session == Some(session);
    let file = if is_current { Some(new.file.as_ref()) } else { None };
    Ok(Json(host.histories.import_piece(number, file, Some(&environment)).await?))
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
) -> ApiResult<Json<Imported>> {
    let (number, _) = host.store.find(path.id).await?;
    let callers = body.env.map(Environment::from);
    Ok(Json(host.histories.import_piece(number, None, callers.as_ref()).await?))
}

/// Ends the thread's idle agent, and says how to open the conversation in that agent's own terminal. On another
/// machine, it starts that itself. A device's token is refused.
#[utoipa::path(
    post, path = "/api/threads/{id}/handover", params(ThreadPath), request_body = NewHandover,
    responses((status = OK, body = Handover))
)]
pub async fn hand_over(
    State(host): State<Arc<Host>>,
    Extension(caller): Extension<UserCaller>,
    Path(path): Path<ThreadPath>,
    Json(body): Json<NewHandover>,
) -> ApiResult<Json<Handover>> {
    caller.check_may_see_environment()?;
    let (number, thread) = host.store.find(path.id).await?;
    let config = host.config.load().await?;
    let agent = config.agent(&thread.agent)?;
    let machine = host.machines.of(&thread).await?;
    let terminal = TerminalId { thread: thread.id.clone(), kind: TerminalKind::Agent };
    let mut handover = Handover {
        agent: agent.name.clone(),
        dir: thread.dir.clone(),
        command: Vec::new(),
        env: None,
        is_in_terminal: !thread.is_local(),
    };
    if handover.is_in_terminal {
        thread.require_room_for_terminal()?;
        // The user has detached from it, or has lost their connection.
        if matches!(machine.ask(ConnectTerminal(terminal.clone())).await?, TerminalState::Running) {
            return Ok(Json(handover));
        }
    }
    let session = host.histories.session_of(number, &thread, &agent).await?;
    let Some(session) = session.filter(|session| session.histories.kind.format().terminal.is_some()) else {
        let message = format!("abide cannot open this thread in {}", agent.name);
        let hint = "it can those of Claude Code, Codex and OpenCode, after their first turn";
        return Err(Code::Invalid.problem(message, hint).into());
    };
    require_dir(&machine, &thread).await?;

    let has_env = body.env.is_some();
    let environment = Environment::of_caller_or_login_shell(&machine, body.env, &thread.dir).await?;
    // The terminal must not take the conversation to another account either.
    environment.record(&machine, &agent, &thread.dir, thread.environment.as_ref()).await?;
    let env = environment.for_agent(&agent, &thread.dir);
    let env = machine.ask(AddPort { dir: thread.dir.clone(), env }).await?;
    let mut command =
        InstalledAgents::find(&machine, &config, &environment, &thread.dir).await?.command_of(&agent)?;
    let request = FindTerminal {
        kind: session.histories.kind,
        dir: thread.dir.clone(),
        env: env.clone(),
        command: command.clone(),
        session: session.id.clone(),
        mode: thread.settings.mode.clone(),
    };
    let terminal_args = machine.ask(request).await?;

    let call = UserCall::HandOver { ends_background: body.ends_background };
    host.store.change(move |engine, now| engine.call(now, number, vec![call], None)).await?;
    let has_let_go = |thread: &Thread| thread.process.is_none() && !thread.has_job_before_launch();
    if !host.store.wait_until_thread(number, HANDOVER_PATIENCE, has_let_go).await {
        return Err(Code::Conflict
            .problem("the thread's agent has not ended", "`abide show` says why")
            .into());
    }
    let resuming = Resuming { agent: &agent, command: &command, environment: &environment };
    host.histories.restore(number, &thread, session, resuming).await?;
    command.extend(terminal_args);
    if handover.is_in_terminal {
        let request = StartTerminal {
            terminal,
            command: Some(command),
            dir: thread.dir,
            env,
            umask: environment.umask(),
            size: SIZE_UNTIL_ATTACHED,
        };
        terminals::start(&host, number, &machine, request).await?;
    } else {
        handover.command = command;
        handover.env = has_env.then_some(CallerEnv(env));
    }
    Ok(Json(handover))
}
