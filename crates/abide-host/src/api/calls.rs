//! Calls that change a thread. Each is on the disk before it is answered, and is safe to repeat under its key.

use std::sync::Arc;

use abide_agents::Feature;
use abide_core::model::{Attachment, Choices, Draft, Id, MAX_ATTACHMENTS, MODES, Reach, Settings};
use abide_core::view::parse_request_id;
use abide_core::{Call, Input, Refusal, Thread};
use abide_journal::Number;
use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use futures_util::StreamExt;

use super::accept::{CallKey, Reply};
use super::threads::ThreadPath;
use super::wire::{
    Accepted, CallerEnv, Configure, Continue, EditQueued, NewAnswer, NewMessage, NewThread, Release, Stop,
    UploadId, Uploaded,
};
use crate::config::Agent;
use crate::engine::{self, Stored};
use crate::environment::Environment;
use crate::host::{Host, now};
use crate::problem::{Code, Result};

impl Host {
    fn attach(&self, thread: &str, uploads: &[Uploaded]) -> Result<Vec<Attachment>> {
        if uploads.len() > MAX_ATTACHMENTS {
            return Err(Refusal::TooManyAttachments.into());
        }
        uploads.iter().map(|upload| self.attachments().attach(thread, &upload.id, &upload.name)).collect()
    }

    fn agent_of(&self, number: Number) -> Result<Agent> {
        let name = self.state().engine.look(number, |thread| thread.agent.clone())?;
        self.config()?.agent(&name)
    }
}

/// The settings, if `agent` can take them.
fn choices(agent: &Agent, Configure { model, effort, mode }: Configure) -> Result<Choices> {
    for (what, name) in [("a model", &model), ("an effort", &effort), ("a mode", &mode)] {
        if name
            .as_ref()
            .is_some_and(|name| name.is_empty() || name.len() > 500 || name.contains(char::is_control))
        {
            return Err(Code::Invalid.problem(
                format!("that is not the name of {what}"),
                "give a name that the agent knows, or leave it out",
            ));
        }
    }
    mode.iter().try_for_each(|mode| agent.check_mode(mode))?;
    effort.iter().try_for_each(|_| agent.require(Feature::Effort))?;
    Ok(Choices { model, effort, mode })
}

fn real_dir(dir: &str) -> Result<String> {
    let unusable = |why: &dyn std::fmt::Display| {
        Code::Invalid.problem(format!("cannot work in {dir}: {why}"), "name a directory that exists")
    };
    if !std::path::Path::new(dir).is_absolute() {
        return Err(unusable(&"the path is not absolute"));
    }
    let real = std::fs::canonicalize(dir).map_err(|error| unusable(&error))?;
    let real = Some(real).filter(|real| real.is_dir()).ok_or_else(|| unusable(&"it is not a directory"))?;
    real.into_os_string().into_string().map_err(|_| unusable(&"its real name is not valid UTF-8"))
}

/// Starts a thread.
#[utoipa::path(post, path = "/api/threads", params(CallKey), request_body = NewThread, responses((status = OK, body = Accepted)))]
pub async fn create(State(host): State<Arc<Host>>, key: CallKey, Json(mut new): Json<NewThread>) -> Reply {
    let env = new.env.take();
    let key = key.of(("create", &new));
    let repeated = host.state().engine.repeated(key.as_ref())?;
    if let Some(stored) = repeated {
        host.caught_up(Some(stored.thread)).await;
        return host.accept(stored, host.loan(stored.thread, env, |_| false)?).await;
    }

    let (dir, config) = (real_dir(&new.dir)?, host.config()?);
    let defaults = config.defaults(dir.as_ref());
    let named = new.agent.as_ref().or(defaults.agent.as_ref()).map(|name| config.agent(name)).transpose()?;
    let environment = match env.clone() {
        Some(CallerEnv(variables)) => Environment::of_caller(variables, true),
        None => Environment::of_login_shell(&dir, None).await?,
    };
    let installed = || config.installed(&environment, &dir, &host.program);
    let agent = named.map_or_else(installed, Ok)?;
    // A project's model is one of its own agent's.
    let is_usual =
        defaults.agent.or_else(|| Some(installed().ok()?.name)).is_some_and(|usual| usual == agent.name);
    let (model, mode) = (new.model.or(defaults.model.filter(|_| is_usual)), new.mode.or(defaults.mode));
    let Choices { model, effort, mode } = choices(&agent, Configure { model, effort: new.effort, mode })?;
    let settings = Settings { model, effort, mode, rules: Vec::new() };
    agent.locate(&environment.for_agent(&agent, &dir), dir.as_ref(), &host.program)?;

    let id = uuid::Uuid::new_v4().to_string();
    let draft = Draft { text: new.prompt, attachments: host.attach(&id, &new.attachments)?, steer: false };
    let new = engine::NewThread { id: &id, agent: &agent.name, dir: &dir, settings, draft };
    let stored = host.commit(|engine| engine.create(now(), new, key.as_ref()))?;
    host.state().lend(stored.thread, environment, true);
    host.accept(stored, host.loan(stored.thread, env, |_| false)?).await
}

/// Sends a message. During a turn it waits in the queue, unless it steers.
#[utoipa::path(
    post, path = "/api/threads/{id}/messages", params(ThreadPath, CallKey), request_body = NewMessage,
    responses((status = OK, body = Accepted))
)]
pub async fn send(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    key: CallKey,
    Json(mut new): Json<NewMessage>,
) -> Reply {
    let (number, id) = host.thread(&path.id).await?;
    let env = host.loan(number, new.env.take(), Thread::needs_new_agent)?;
    let key = key.of(("send", &id, &new));
    let repeated = host.state().engine.repeated(key.as_ref())?;
    if let Some(stored) = repeated {
        return host.accept(stored, env).await;
    }
    let agent = host.agent_of(number)?;
    new.steer.then(|| agent.require(Feature::Steer)).transpose()?;
    let configure =
        Call::Configure(choices(&agent, Configure { model: new.model, effort: new.effort, mode: new.mode })?);
    let draft =
        Draft { text: new.prompt, attachments: host.attach(&id, &new.attachments)?, steer: new.steer };
    host.call(number, vec![configure, Call::Send(draft)], key, env).await
}

/// Changes the thread's model or mode.
#[utoipa::path(
    patch, path = "/api/threads/{id}", params(ThreadPath, CallKey), request_body = Configure,
    responses((status = OK, body = Accepted))
)]
pub async fn configure(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    key: CallKey,
    Json(body): Json<Configure>,
) -> Reply {
    let (number, id) = host.thread(&path.id).await?;
    let key = key.of(("configure", id, &body));
    host.call(number, vec![Call::Configure(choices(&host.agent_of(number)?, body)?)], key, None).await
}

/// Changes a queued message's text or its place in the queue.
#[utoipa::path(
    patch, path = "/api/threads/{id}/queue/{message}", params(ThreadPath, ("message" = Id, Path), CallKey),
    request_body = EditQueued, responses((status = OK, body = Accepted))
)]
pub async fn edit(
    State(host): State<Arc<Host>>,
    Path((id, message)): Path<(String, Id)>,
    key: CallKey,
    Json(body): Json<EditQueued>,
) -> Reply {
    let (number, id) = host.thread(&id).await?;
    let key = key.of(("edit", id, message, &body));
    let edit = body.prompt.map(|text| Call::Edit { message, text });
    let calls = edit.into_iter().chain(body.position.map(|to| Call::Move { message, to }));
    host.call(number, calls.collect(), key, None).await
}

/// Takes a message out of the queue.
#[utoipa::path(
    delete, path = "/api/threads/{id}/queue/{message}", params(ThreadPath, ("message" = Id, Path), CallKey),
    responses((status = OK, body = Accepted))
)]
pub async fn withdraw(
    State(host): State<Arc<Host>>,
    Path((id, message)): Path<(String, Id)>,
    key: CallKey,
) -> Reply {
    let (number, id) = host.thread(&id).await?;
    host.call(number, vec![Call::Withdraw { message }], key.of(("withdraw", id, message)), None).await
}

/// Answers a request. A second answer gets a conflict that says how it was settled.
#[utoipa::path(
    post, path = "/api/threads/{id}/requests/{request}", params(ThreadPath, ("request" = String, Path), CallKey),
    request_body = NewAnswer, responses((status = OK, body = Accepted))
)]
pub async fn answer(
    State(host): State<Arc<Host>>,
    Path((id, request)): Path<(String, String)>,
    key: CallKey,
    Json(body): Json<NewAnswer>,
) -> Reply {
    let (number, id) = host.thread(&id).await?;
    let request = parse_request_id(&id, &request).ok_or(Refusal::NoSuchRequest)?;
    let key = key.of(("answer", id, request, &body.answer));
    host.call(
        number,
        vec![Call::Answer { request, answer: body.answer }],
        key,
        host.loan(number, body.env, |_| false)?,
    )
    .await
}

/// Stops the thread's work, or a part of it, for good.
#[utoipa::path(
    post, path = "/api/threads/{id}/stop", params(ThreadPath, CallKey), request_body = Stop,
    responses((status = OK, body = Accepted))
)]
pub async fn stop(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    key: CallKey,
    Json(body): Json<Stop>,
) -> Reply {
    let (number, id) = host.thread(&path.id).await?;
    let key = key.of(("stop", &id, &body));
    let call = match body {
        Stop { turn: true, subagent: Some(_) } => {
            return Err(Code::Invalid.problem("a stop is of the turn or of a subagent", "make two calls"));
        }
        Stop { subagent: Some(part), .. } => Call::StopPart(part),
        Stop { turn: true, .. } => {
            host.agent_of(number)?.require(Feature::StopTurn)?;
            Call::Stop(Reach::Turn)
        }
        Stop { .. } => Call::Stop(Reach::Thread),
    };
    let is_whole = call == Call::Stop(Reach::Thread);
    match host.call(number, vec![call], key, None).await {
        Err(problem) if is_whole && matches!(problem.code, Code::DiskFull | Code::Internal) => {
            host.stop_without_room(number).map(|()| Json(Accepted { id, message: None }))
        }
        reply => reply,
    }
}

/// Continues a paused or failed thread, or lets a held queue go on. It can change the thread's agent.
#[utoipa::path(
    post, path = "/api/threads/{id}/continue", params(ThreadPath, CallKey), request_body = Continue,
    responses((status = OK, body = Accepted))
)]
pub async fn resume(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    key: CallKey,
    Json(Continue { agent, model, effort, mode, env }): Json<Continue>,
) -> Reply {
    let ((number, id), mut settings) = (host.thread(&path.id).await?, Configure { model, effort, mode });
    let key = key.of(("continue", id, &agent, &settings));
    let thread = host.state().engine.look(number, Thread::clone)?;
    let calls = match agent.filter(|name| *name != thread.agent) {
        None => vec![Call::Configure(choices(&host.agent_of(number)?, settings)?), Call::Continue],
        Some(name) => {
            let agent = host.config()?.agent(&name)?;
            if let Some(CallerEnv(variables)) = env.clone() {
                let variables = Environment::of_caller(variables, true).for_agent(&agent, &thread.dir);
                agent.locate(&variables, thread.dir.as_ref(), &host.program)?;
            }
            // One agent's own mode means nothing to another.
            let kept = thread
                .settings
                .mode
                .map(|mode| if MODES.contains(&mode.as_str()) { mode } else { "ask".into() });
            settings.mode = settings.mode.or(kept);
            vec![Call::ChangeAgent(name), Call::Configure(choices(&agent, settings)?)]
        }
    };
    host.call(number, calls, key, host.loan(number, env, |_| true)?).await
}

/// Lets a held thread go on as it would have by itself. It does nothing to any other.
#[utoipa::path(
    post, path = "/api/threads/{id}/release", params(ThreadPath), request_body = Release,
    responses((status = OK, body = Accepted))
)]
pub async fn release(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Json(body): Json<Release>,
) -> Reply {
    let (number, _) = host.thread(&path.id).await?;
    // Only a caller that resumes a thread lends it an environment.
    let is_stuck = host.state().engine.look(number, |thread| thread.held || thread.cannot_start())?;
    let env = host.loan(number, body.env.filter(|_| is_stuck), |_| false)?;
    host.try_input(number, Input::Release);
    host.accept(Stored { thread: number, message: None }, env).await
}

/// Stores a file, for a message to name within a day.
#[utoipa::path(
    post, path = "/api/uploads", request_body(content = [u8], content_type = "application/octet-stream"),
    responses((status = OK, body = UploadId))
)]
pub async fn upload(State(host): State<Arc<Host>>, body: Body) -> Result<Json<UploadId>> {
    let (mut upload, mut chunks) = (host.attachments().upload()?, body.into_data_stream());
    while let Some(chunk) = chunks.next().await {
        upload.write(&chunk.map_err(|error| Code::Invalid.problem(error, "upload the file again"))?)?;
    }
    Ok(Json(UploadId { id: upload.finish()? }))
}
