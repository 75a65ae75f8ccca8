//! Rewinding a thread, and undoing that.

use std::sync::Arc;
use std::time::Duration;

use abide_api::{NewRewind, RewindPreview};
use abide_core::problem::{Code, Problem, Result};
use abide_core::{Refusal, Thread, UserCall};
use abide_engine::Key;
use abide_journal::ThreadNumber;
use axum::Json;
use axum::extract::{Path, State};

use super::accepting::{Reply, accept, agent_of, call, earlier_call};
use super::errors::ApiResult;
use super::params::{CallKey, ThreadPath};
use crate::host::Host;
use crate::rewinding::{self, Prepared};

/// An agent gets 5 s to obey a stop and 5 s more to end, and a snapshot may follow.
const REST_PATIENCE: Duration = Duration::from_secs(20);
const REWIND_PATIENCE: Duration = Duration::from_secs(120);
/// Any event makes a plan stale, even one that changes nothing for it. So it is made again, this many times at most.
const PLANS: usize = 3;

/// What a rewind or an undo would do. It changes nothing.
#[utoipa::path(
    post, path = "/api/threads/{id}/rewind/preview", params(ThreadPath), request_body = NewRewind,
    responses((status = OK, body = RewindPreview))
)]
pub async fn preview(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Json(asked): Json<NewRewind>,
) -> ApiResult<Json<RewindPreview>> {
    let (number, _) = host.store.find(path.id).await?;
    Ok(Json(prepare(&host, number, &asked).await?.preview))
}

/// Takes the thread back to just before a response, or takes the last rewind back. It answers once that is done.
#[utoipa::path(
    post, path = "/api/threads/{id}/rewind", params(ThreadPath, CallKey), request_body = NewRewind,
    responses((status = OK, body = abide_api::Accepted))
)]
pub async fn rewind(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    key: CallKey,
    Json(asked): Json<NewRewind>,
) -> Reply {
    let (number, thread) = host.store.find(path.id).await?;
    let key = key.with_content(("rewind", &thread.id, &asked));
    let mut accepted = match earlier_call(&host, key.as_ref()).await? {
        Some(stored) => accept(&host, None, move |_, _| Ok(stored)).await?,
        None => plan_and_begin(&host, number, &asked, key).await?,
    };

    if !host
        .store
        .wait_until_thread(number, REWIND_PATIENCE, |thread| !thread.is_changing_conversation())
        .await
    {
        let hint = "it goes on by itself, and `abide show` says if it waits for anything";
        return Err(Code::Conflict.problem("the rewind has not finished yet", hint).into());
    }
    let thread = host.store.thread(number).await?;
    if let Some(why) = thread.rewinds.problem {
        return Err(Code::Conflict
            .problem(format!("nothing was rewound: {why}"), "look at it, and try again")
            .into());
    }
    for path in &thread.rewinds.left_alone {
        accepted.notes.push(format!("Left {path} as it is, since it changed during the rewind."));
    }
    if thread.starts_from_recap() {
        accepted.notes.push(format!("{} will go on from a recap of the conversation.", thread.agent));
    }
    Ok(Json(accepted))
}

async fn plan_and_begin(
    host: &Host,
    number: ThreadNumber,
    asked: &NewRewind,
    key: Option<Key>,
) -> Result<abide_api::Accepted> {
    let stale = Problem::from(Refusal::StalePlan);
    for _ in 0..PLANS {
        let Prepared { preview, rewind, as_of } = prepare(host, number, asked).await?;
        if asked.shown.as_ref().is_some_and(|shown| *shown != preview.version) {
            let message = "nothing was rewound, since the thread or its files have changed since the preview";
            return Err(Code::Conflict.problem(message, "look at it, and try again"));
        }
        if let Some(refusal) = preview.refusal {
            return Err(refusal);
        }
        let calls = vec![UserCall::Rewind { rewind: Box::new(rewind), as_of }];
        match call(host, number, calls, key.clone(), None).await {
            Err(problem) if problem == stale => {}
            outcome => return outcome,
        }
    }
    Err(stale)
}

async fn prepare(host: &Host, number: ThreadNumber, asked: &NewRewind) -> Result<Prepared> {
    if asked.undo && (asked.to.is_some() || asked.only.is_some()) {
        return Err(Code::Invalid
            .problem("an undo takes all of the last rewind back", "ask for nothing more with it"));
    }
    // So a rewind can follow a stop at once. One that is under way is not waited for, or a second click would
    // rewind a second response.
    let can_be_planned = |thread: &Thread| !thread.is_finishing_up() || thread.is_changing_conversation();
    host.store.wait_until_thread(number, REST_PATIENCE, can_be_planned).await;
    let thread = host.store.thread(number).await?;
    thread.require_rewindable()?;
    if let Ok(agent) = agent_of(host, &thread).await {
        // The responses are numbered as the transcript has them, so that has to be whole.
        host.histories.import_all(number, &thread, &agent, None).await?;
        host.store.wait_until_thread(number, REST_PATIENCE, can_be_planned).await;
    }
    rewinding::prepare(host, number, asked).await
}
