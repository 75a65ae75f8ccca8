//! Calls that change a thread. Each is on the disk before it is answered, and is safe to repeat under its key.

use std::sync::Arc;

use abide_agents::Feature;
use abide_core::model::{Attachment, Choices, Draft, Id, MAX_ATTACHMENTS, Settings, StopScope};

use abide_core::{Input, Refusal, Thread, UserCall};
use abide_journal::ThreadNumber;
use axum::Json;

use axum::extract::{Path, State};

use super::accept::{CallKey, Reply, environment_or_login};
use super::threads::ThreadPath;
use crate::Agent;
use crate::engine::Stored;
use crate::environment::Environment;
use crate::git::worktree;
use crate::host::{Host, now};
use abide_api::{
    Accepted, CallerEnv, Configure, Continue, EditQueued, NewAnswer, NewMessage, NewThread, Release, Stop,
    Uploaded,
};
use abide_core::problem::{Code, Result};

impl Host {
    fn attach(&self, thread: &str, uploads: &[Uploaded]) -> Result<Vec<Attachment>> {
        if uploads.len() > MAX_ATTACHMENTS {
            return Err(Refusal::TooManyAttachments.into());
        }
        uploads.iter().map(|upload| self.attachments().attach(thread, &upload.id, &upload.name)).collect()
    }

    /// A worktree is in abide's home, so where its project is gone, it is the project that has moved.
    async fn relocation(&self, number: ThreadNumber, dir: String) -> Result<UserCall> {
        let thread = self.state().engine.look(number, Thread::clone)?;
        match thread.worktree.as_ref().filter(|tree| !std::path::Path::new(&tree.project).exists()) {
            Some(tree) => {
                worktree::repair(&thread, tree, &dir).await.map(|()| UserCall::RelocateProject(dir))
            }
            None => Ok(UserCall::Relocate(dir)),
        }
    }

    pub(super) fn agent_of(&self, number: ThreadNumber) -> Result<Agent> {
        let name = self.state().engine.look(number, |thread| thread.agent.clone())?;
        self.config()?.agent(&name)
    }
}

pub(super) fn real_dir(dir: &str) -> Result<String> {
    let unusable = |why: &dyn std::fmt::Display| {
        Code::Invalid.problem(format!("cannot work in {dir}: {why}"), "name a directory that exists")
    };
    let path = crate::config::expand(dir);
    if !path.is_absolute() {
        return Err(unusable(&"the path is not absolute"));
    }
    let real = path.canonicalize().map_err(|error| unusable(&error))?;
    let real = Some(real).filter(|real| real.is_dir()).ok_or_else(|| unusable(&"it is not a directory"))?;
    real.into_os_string().into_string().map_err(|_| unusable(&"its real name is not valid UTF-8"))
}

/// Starts a thread.
#[utoipa::path(
    post, path = "/api/threads", params(CallKey), request_body = NewThread,
    responses((status = OK, body = Accepted))
)]
pub async fn create(State(host): State<Arc<Host>>, key: CallKey, Json(mut new): Json<NewThread>) -> Reply {
    let env = new.env.take();
    let key = key.of(("create", &new));
    let repeated = host.state().engine.repeated(key.as_ref())?;
    if let Some(stored) = repeated {
        host.caught_up(Some(stored.thread)).await;
        return host.accept(stored, host.loan(stored.thread, env, |_| false)?).await;
    }

    let (dir, config) = (real_dir(&new.dir)?, host.config()?);

    let environment = environment_or_login(env.clone(), &dir).await?;
    let (agent, usual) = config.choose(new.agent.as_deref(), &environment, &dir, &host.program)?;
    let chosen =
        Choices { model: new.model.or(usual.model), effort: new.effort, mode: new.mode.or(usual.mode) };
    let Choices { model, effort, mode } = agent.choices(chosen)?;
    let settings = Settings { model, effort, mode, rules: Vec::new() };
    agent.locate(&environment.for_agent(&agent, &dir), dir.as_ref(), &host.program)?;

    let id = uuid::Uuid::new_v4().to_string();
    let draft = Draft { text: new.prompt, attachments: host.attach(&id, &new.attachments)?, steer: false };
    let own = if new.worktree {
        Some(worktree::choose(&host.home, &id, &dir, &dir, environment.variables()).await?)
    } else {
        None
    };
    let (own_dir, worktree) = own.unzip();
    let new = abide_core::NewThread {
        id: &id,
        agent: &agent.name,
        dir: &own_dir.unwrap_or(dir),
        worktree,
        settings,
        is_trusted: new.trust,
        draft,
    };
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
    let callers = new.env.clone().map(|CallerEnv(variables)| Environment::of_caller(variables, true));
    let env = host.loan(number, new.env.take(), Thread::needs_new_agent)?;
    let key = key.of(("send", &id, &new));
    let repeated = host.state().engine.repeated(key.as_ref())?;
    if let Some(stored) = repeated {
        return host.accept(stored, env).await;
    }
    let agent = host.agent_of(number)?;
    new.steer.then(|| agent.require(Feature::Steer)).transpose()?;
    let configure = UserCall::Configure(agent.choices(Choices {
        model: new.model,
        effort: new.effort,
        mode: new.mode,
    })?);
    let draft =
        Draft { text: new.prompt, attachments: host.attach(&id, &new.attachments)?, steer: new.steer };
    host.catch_up_with_history(number, &agent, callers.as_ref()).await?;
    host.call(number, vec![configure, UserCall::Send(draft)], key, env).await
}

/// Changes the thread's settings or title, or archives it.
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
    let Configure { model, effort, mode, title, dir, archived } = body;
    let mut calls =
        Vec::from_iter(title.map(UserCall::Rename).into_iter().chain(archived.map(UserCall::Archive)));
    if let Some(dir) = dir {
        calls.push(host.relocation(number, real_dir(&dir)?).await?);
    }
    // A thread can be put away even if its agent is no longer configured.
    if let Some(choices) =
        Some(Choices { model, effort, mode }).filter(|choices| *choices != Choices::default())
    {
        calls.push(UserCall::Configure(host.agent_of(number)?.choices(choices)?));
    }
    let mut accepted = host.call(number, calls, key, None).await?;
    if archived == Some(true) {
        accepted.notes = host.clear_worktrees(number).await?;
    }
    Ok(accepted)
}

/// Deletes the thread and its children for good: their text, attachments, snapshots and copies of history.
#[utoipa::path(
    delete, path = "/api/threads/{id}", params(ThreadPath),
    responses((status = OK, body = Accepted))
)]
pub async fn delete(State(host): State<Arc<Host>>, Path(path): Path<ThreadPath>) -> Reply {
    let (number, id) = host.thread(&path.id).await?;
    Ok(Json(Accepted { id, message: None, notes: host.delete(number).await? }))
}

/// Clears the thread's `unread`.
#[utoipa::path(
    post, path = "/api/threads/{id}/seen", params(ThreadPath),
    responses((status = OK, body = Accepted))
)]
pub async fn see(State(host): State<Arc<Host>>, Path(path): Path<ThreadPath>) -> Reply {
    let (number, _) = host.thread(&path.id).await?;
    host.call(number, vec![UserCall::See], None, None).await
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
    let edit = body.prompt.map(|text| UserCall::Edit { message, text });
    let calls = edit.into_iter().chain(body.position.map(|to| UserCall::Move { message, to }));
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
    host.call(number, vec![UserCall::Withdraw { message }], key.of(("withdraw", id, message)), None).await
}

/// Answers a request of the thread, or of one of its delegated subagents.
///
/// A second answer gets a conflict that says how it was settled.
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
    let (shown_on, _) = host.thread(&id).await?;
    let key = key.of(("answer", &request, &body.answer));
    let (number, request) = host.state().engine.asker(shown_on, &request)?.ok_or(Refusal::NoSuchRequest)?;
    host.caught_up(Some(number)).await;
    let is_about_trust =
        host.state().engine.look(number, |thread| !thread.digests_awaiting_trust().is_empty())?;
    let env = host.loan(number, body.env, |_| false)?;
    let reply = host.call(number, vec![UserCall::Answer { request, answer: body.answer }], key, env).await;
    if is_about_trust {
        // Other threads may be asking about the same code.
        host.wake_all();
    }
    reply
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
        Stop { subagent: Some(part), .. } => UserCall::StopPart(part),
        Stop { turn: true, .. } => {
            host.agent_of(number)?.require(Feature::StopTurn)?;
            UserCall::Stop(StopScope::Turn)
        }
        Stop { .. } => UserCall::Stop(StopScope::Thread),
    };
    let is_whole = call == UserCall::Stop(StopScope::Thread);
    match host.call(number, vec![call], key, None).await {
        Err(problem) if is_whole && matches!(problem.code, Code::DiskFull | Code::Internal) => {
            host.stop_without_room(number).map(|()| Json(Accepted { id, message: None, notes: Vec::new() }))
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
    let ((number, id), settings) = (host.thread(&path.id).await?, Choices { model, effort, mode });
    let key = key.of(("continue", id, &agent, &settings));
    let thread = host.state().engine.look(number, Thread::clone)?;
    let calls = match agent.filter(|name| *name != thread.agent) {
        None => vec![UserCall::Configure(host.agent_of(number)?.choices(settings)?), UserCall::Continue],
        Some(name) => {
            let agent = host.config()?.agent(&name)?;
            if let Some(CallerEnv(variables)) = env.clone() {
                let variables = Environment::of_caller(variables, true).for_agent(&agent, &thread.dir);
                agent.locate(&variables, thread.dir.as_ref(), &host.program)?;
            }

            vec![UserCall::ChangeAgent(name), UserCall::Configure(agent.choices(settings)?)]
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
    let is_stuck = host.state().engine.look(number, Thread::awaits_release)?;
    let env = host.loan(number, body.env.filter(|_| is_stuck), |_| false)?;
    host.try_input(number, Input::Release);
    host.accept(Stored { thread: number, message: None }, env).await
}
