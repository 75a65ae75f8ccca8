//! The one route that an agent's token opens.

use std::sync::Arc;
use std::time::Duration;

use abide_core::model::DelegationTask;
use axum::extract::State;
use axum::{Extension, Json};

use super::guard::AgentCaller;
use crate::crash;
use crate::git::worktree;
use crate::host::{Host, Phase, now};
use abide_api::{DelegationCall, DelegationReply, Tool};
use abide_core::problem::{Code, Result};

/// After this a call is answered with nothing, so that none is left waiting for a caller that has gone.
const LONGEST_CALL: Duration = Duration::from_secs(300);

/// Runs a tool for the agent whose token is given, on the subagents of its own thread.
#[utoipa::path(
    post, path = "/api/errands", request_body = DelegationCall,
    responses((status = OK, body = DelegationReply))
)]
pub async fn run(
    State(host): State<Arc<Host>>,
    Extension(AgentCaller { thread, process }): Extension<AgentCaller>,
    Json(DelegationCall { call, tool }): Json<DelegationCall>,
) -> Result<Json<DelegationReply>> {
    let call = uuid::Uuid::try_parse(&call)
        .map_err(|error| Code::Invalid.problem(error, "give a UUID as `call`"))?
        .to_string();
    let ((number, _), mut environment) = (host.thread(&thread).await?, None);
    // Some models fill in every field, with nothing.
    let given = |name: Option<String>| name.filter(|name| !name.is_empty());
    let task = match tool {
        Tool::SpawnSubagent { name, prompt, agent, model, worktree } => {
            let (mut job, parents) = host.job(number, name, prompt, given(agent), given(model)).await?;
            if worktree == Some(true) {
                let (dir, project) = host
                    .state()
                    .engine
                    .look(number, |parent| (parent.dir.clone(), parent.project().to_owned()))?;
                job.worktree =
                    Some(worktree::choose(&host.home, &call, &dir, &project, parents.variables()).await?);
            }
            environment = Some(parents);
            DelegationTask::Spawn(job.into())
        }
        Tool::MessageSubagent { id, prompt } => DelegationTask::Message { child: id, prompt },
        Tool::WaitSubagents { ids } => DelegationTask::Wait(ids.unwrap_or_default()),
        Tool::StopSubagent { id } => DelegationTask::Stop(id),
        Tool::ListSubagents {} => DelegationTask::List,
        Tool::ReadSubagent { id, run, offset } => {
            DelegationTask::Read { child: id, run, offset: offset.unwrap_or_default() }
        }
    };
    let (subject, mut text) = (crash::subject(|| format!("{task:?}")), None);
    if *host.phase.borrow() == Phase::Serving {
        text = host.commit(|engine| engine.errand(now(), number, process, call.clone(), task))?;
    }
    if text.is_some() {
        crash::point("errand-stored", || subject);
        let mut state = host.state();
        if let Some((child, environment)) = state.engine.journal.reader().number(&call)?.zip(environment) {
            state.lend(child, environment, false);
        }
    } else {
        // Nothing is awaited between the commit and here, so no change is missed.
        let last_event =
            |state: &crate::host::State| state.engine.look(number, |thread| thread.last_event).ok();
        let (seen, mut phase) = (last_event(&host.state()), host.phase.subscribe());
        tokio::select! {
            () = host.until(LONGEST_CALL, |state| last_event(state) != seen) => {}
            _ = phase.wait_for(|phase| matches!(phase, Phase::Leaving { .. })) => {}
        }
    }
    Ok(Json(DelegationReply { text }))
}
