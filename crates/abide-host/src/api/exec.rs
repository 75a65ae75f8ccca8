//! Running a command of the user's in a thread's directory, with the thread's environment.

use std::sync::Arc;
use std::time::Duration;

use abide_api::{COMMAND_PROTOCOL, NewCommand, ThreadEnvironment};
use abide_core::Thread;
use abide_core::problem::{Code, Result};
use abide_machine::{AddPort, Machine, RunUsersCommand};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CONNECTION, UPGRADE};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;

use super::accepting::agent_of;
use super::errors::ApiResult;
use super::guard::UserCaller;
use super::params::ThreadPath;
use crate::host::Host;
use crate::installed::{InstalledAgents, WantedAgent};
use crate::repositories::require_dir;

const WORKTREE_PATIENCE: Duration = Duration::from_secs(60);

/// The thread's directory and variables, on its machine. These hold its secrets, so a device's token is refused.
#[utoipa::path(
    get, path = "/api/threads/{id}/environment", params(ThreadPath),
    responses((status = OK, body = ThreadEnvironment))
)]
pub async fn environment(
    State(host): State<Arc<Host>>,
    Extension(caller): Extension<UserCaller>,
    Path(path): Path<ThreadPath>,
) -> ApiResult<Json<ThreadEnvironment>> {
    caller.check_may_see_environment()?;
    let (_, environment) = prepare(&host, path.id).await?;
    Ok(Json(environment))
}

/// Runs a command in the thread's directory, on its machine. A device's token is refused.
///
/// Send `Connection: upgrade` and `Upgrade: abide-command`. The connection then carries lines of JSON, with bytes in
/// base64. The client sends `{"stdin": …}` and `"end_of_stdin"`. It gets `{"stdout": …}`, `{"stderr": …}`, `"alive"`,
/// and at last `{"exit": STATUS}`. If it closes the connection before that, the command gets SIGHUP.
#[utoipa::path(
    post, path = "/api/threads/{id}/exec", params(ThreadPath), request_body = NewCommand,
    responses((status = SWITCHING_PROTOCOLS))
)]
pub async fn exec(
    State(host): State<Arc<Host>>,
    Extension(caller): Extension<UserCaller>,
    upgrade: Option<Extension<OnUpgrade>>,
    Path(path): Path<ThreadPath>,
    Json(NewCommand { command }): Json<NewCommand>,
) -> ApiResult<impl IntoResponse> {
    caller.check_may_see_environment()?;
    let Some(Extension(upgrade)) = upgrade else {
        let hint = format!("send `Connection: upgrade` and `Upgrade: {COMMAND_PROTOCOL}`");
        return Err(Code::Invalid.problem("a command needs the connection for itself", hint).into());
    };
    let Some((program, args)) = command.split_first() else {
        return Err(Code::Invalid.problem("the command is empty", "name a program").into());
    };
    let (machine, ThreadEnvironment { dir, variables, umask }) = prepare(&host, path.id).await?;
    let request =
        RunUsersCommand { program: program.clone(), args: args.to_vec(), dir, env: variables, umask };
    let ((), stream) = machine.open(request).await?;
    let mut stream =
        stream.ok_or_else(|| Code::Internal.problem("the command has no stream", "please report it"))?;

    tokio::spawn(async move {
        // A link that nobody holds is hung up, and its pod is stopped.
        let _in_use = machine;
        if let Ok(connection) = upgrade.await {
            // Either end learns of a failure by the end of its own stream.
            let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(connection), &mut stream).await;
        }
    });
    Ok((StatusCode::SWITCHING_PROTOCOLS, [(CONNECTION, "upgrade"), (UPGRADE, COMMAND_PROTOCOL)]))
}

/// Waits for the thread's directory, and finds the environment for a command or a terminal there.
pub async fn prepare(host: &Host, id: String) -> Result<(Arc<dyn Machine>, ThreadEnvironment)> {
    let (number, thread) = host.store.find(id).await?;
    let machine = host.machines.of(&thread).await?;
    let is_not_launching =
        |thread: &Thread| thread.process.as_ref().is_none_or(|process| process.started.is_some());
    // A worktree is made as a part of its thread's launch.
    if thread.worktree.is_some()
        && !host.store.wait_until_thread(number, WORKTREE_PATIENCE, is_not_launching).await
    {
        return Err(
            Code::Conflict.problem("its worktree is still being set up", "try again once its agent runs")
        );
    }
    require_dir(&machine, &thread).await?;

    let mut environment = host.environments.known_or_login_shell(number, &thread).await?;
    // The command gets the `PATH` that a launch would give the agent.
    let config = host.config.load().await?;
    let wanted = WantedAgent { name: Some(&thread.agent), dir: &thread.dir, shell_dir: &thread.dir };
    InstalledAgents::find_widening_path(&machine, &config, &mut environment, wanted).await?;
    let env = environment.for_agent(&agent_of(host, &thread).await?, &thread.dir);
    let variables = machine.ask(AddPort { dir: thread.dir.clone(), env }).await?;
    Ok((machine, ThreadEnvironment { dir: thread.dir, variables, umask: environment.umask() }))
}
