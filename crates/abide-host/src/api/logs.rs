//! The host's log, and what a thread's agents have printed on stderr.

use std::sync::Arc;

use abide_api::LogPiece;
use abide_keeper::{LogText, TextLog};
use abide_machine::ReadAgentLog;
use axum::Json;
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use utoipa::IntoParams;

use super::errors::ApiResult;
use super::params::ThreadPath;
use crate::blocking::blocking;
use crate::host::Host;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    /// The `next` of the piece before. Without it, the piece has all that is kept.
    from: Option<u64>,
}

/// The log of the hosts that have run in the background.
#[utoipa::path(get, path = "/api/host/log", params(LogQuery), responses((status = OK, body = LogPiece)))]
pub async fn host_log(
    State(host): State<Arc<Host>>,
    Query(query): Query<LogQuery>,
) -> ApiResult<Json<LogPiece>> {
    let LogText { text, next } = blocking(move || Ok(TextLog(host.home.log()).read(query.from)?)).await?;
    Ok(Json(LogPiece { text, next }))
}

/// What the thread's agents have printed on stderr on its present machine, with secrets masked.
#[utoipa::path(
    get, path = "/api/threads/{id}/log", params(ThreadPath, LogQuery),
    responses((status = OK, body = LogPiece))
)]
pub async fn agent_log(
    State(host): State<Arc<Host>>,
    Path(path): Path<ThreadPath>,
    Query(query): Query<LogQuery>,
) -> ApiResult<Json<LogPiece>> {
    let (_, thread) = host.store.find(path.id).await?;
    let machine = host.machines.of(&thread).await?;
    let LogText { text, next } = machine.ask(ReadAgentLog { thread: thread.id, from: query.from }).await?;
    Ok(Json(LogPiece { text, next }))
}
