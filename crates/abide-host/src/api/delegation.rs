//! The one route that an agent's token opens. The rules of delegation are the core's.

use std::sync::Arc;
use std::time::Duration;

use abide_agents::Feature;
use abide_api::{DelegationCall, DelegationReply, Tool};
use abide_core::Thread;
use abide_core::model::{Choices, DelegationTask, SpawnRequest};
use abide_core::problem::{Code, Result};
use abide_journal::ThreadNumber;
use abide_machine::{ChooseWorktree, StartingPoint};
use axum::extract::State;
use axum::{Extension, Json};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::errors::ApiResult;
use crate::checkouts::choose_worktree_beside;
use crate::crash;
use crate::environment::Environment;
use crate::host::Host;
use crate::installed::InstalledAgents;
use crate::phase::Phase;
use crate::tokens::AgentProcess;

/// After this a call is answered with nothing, so that none is left waiting for a caller that has gone.
const LONGEST_CALL: Duration = Duration::from_secs(300);

/// A model's request for a subagent, before the host has looked into it.
struct WantedChild {
    /// A child's id is that of the call that spawns it.
    id: String,
    name: String,
    prompt: String,
    agent: Option<String>,
    model: Option<String>,
    has_worktree: bool,
}

/// Runs a tool for the agent whose token is given, on the subagents of its own thread.
#[utoipa::path(
    post, path = "/api/errands", request_body = DelegationCall,
    responses((status = OK, body = DelegationReply))
)]
pub async fn run(
    State(host): State<Arc<Host>>,
    Extension(caller): Extension<AgentProcess>,
    Json(DelegationCall { call, tool }): Json<DelegationCall>,
) -> ApiResult<Json<DelegationReply>> {
    let call = uuid::Uuid::try_parse(&call)
        .map_err(|error| Code::Invalid.problem(error, "give a UUID as `call`"))?;
    let call = call.to_string();
    let (number, parent) = host.store.find(caller.thread).await?;
    let (task, childs_environment) = task_for(&host, number, &parent, &call, tool).await?;
    if host.phase.get() != Phase::Serving {
        host.phase.until_leaving().await;
        return Ok(Json(DelegationReply { text: None }));
    }

    let environments = host.environments.clone();
    let called = host.store.change(move |engine, now| {
        let subject = crash::subject(|| format!("{task:?}"));
        let text = engine.delegation_call(now, number, caller.process, call.clone(), task)?;
        if text.is_some() {
            crash::point_about("errand-stored", &subject);
        }
        if let Some(environment) = childs_environment
            && let Some(child) = engine.journal.reader().number(&call)?
        {
            environments.set_if_none(engine, child, environment);
        }
        Ok((text, engine.look(number, |thread| thread.last_event)?))
    });
    let (text, last_event) = called.await?;
    if text.is_none() {
        // The caller repeats the call, which is worth doing once anything has happened on its thread.
        tokio::select! {
            _ = host.store.wait_until_thread(number, LONGEST_CALL, move |thread| thread.last_event != last_event) => {}
            () = host.phase.until_leaving() => {}
        }
    }
    Ok(Json(DelegationReply { text }))
}

/// A child gets its parent's environment, so for a spawn that is returned too.
async fn task_for(
    host: &Host,
    number: ThreadNumber,
    parent: &Thread,
    call: &str,
    tool: Tool,
) -> Result<(DelegationTask, Option<Environment>)> {
    let task = match tool {
        Tool::SpawnSubagent { name, prompt, agent, model, worktree } => {
            let wanted = WantedChild {
                id: call.into(),
                name,
                prompt,
                // Some models fill in every field, with nothing.
                agent: agent.filter(|agent| !agent.is_empty()),
                model: model.filter(|model| !model.is_empty()),
                has_worktree: worktree == Some(true),
            };
            let environment = host.environments.known_or_login_shell(number, parent).await?;
            let request = spawn_request(host, parent, &environment, wanted).await?;
            return Ok((DelegationTask::Spawn(request.into()), Some(environment)));
        }
        Tool::MessageSubagent { id, prompt } => DelegationTask::Message { child: id, prompt },
        Tool::WaitSubagents { ids } => DelegationTask::Wait(ids.unwrap_or_default()),
        Tool::StopSubagent { id } => DelegationTask::Stop(id),
        Tool::ListSubagents {} => DelegationTask::List,
        Tool::ReadSubagent { id, run, offset } => {
            DelegationTask::Read { child: id, run, offset: offset.unwrap_or_default() }
        }
    };
    Ok((task, None))
}

async fn spawn_request(
    host: &Host,
    parent: &Thread,
    environment: &Environment,
    wanted: WantedChild,
) -> Result<SpawnRequest> {
    let WantedChild { id, name, prompt, agent, model, has_worktree } = wanted;
    let config = host.config.load().await?;
    let machine = host.machines.of(parent).await?;
    let installed = InstalledAgents::find(&machine, &config, environment, &parent.dir).await?;
    let agent_name = agent.as_ref().unwrap_or(&parent.agent);
    if !installed.has(agent_name) {
        let hint = format!("use one of: {}", installed.delegates().join(", "));
        return Err(Code::Invalid.problem(format!("no agent named {agent_name:?} is installed"), hint));
    }
    let agent = config.agent(agent_name)?;
    let model = agent.check_choices(Choices { model, ..Choices::default() })?.model;

    let mut worktree = None;
    if has_worktree {
        let request = ChooseWorktree {
            thread: id,
            dir: parent.dir.clone(),
            project: parent.project().into(),
            env: environment.variables.clone(),
            snapshot: None,
            starting_point: StartingPoint::default(),
        };
        let place = choose_worktree_beside(&machine, parent, request).await?;
        worktree = Some((place.dir, place.worktree));
    }
    let fingerprint = Sha256::digest(json!([name, prompt, agent.name, model]).to_string());
    Ok(SpawnRequest {
        fingerprint: format!("{fingerprint:.16x}"),
        environment: environment.record(&machine, &agent, &parent.dir, None).await?,
        enforces_modes: agent.enforces_modes(),
        reports_cost: agent.protocol.can(Feature::Cost),
        agent: agent.name,
        worktree,
        name,
        prompt,
        model,
    })
}
