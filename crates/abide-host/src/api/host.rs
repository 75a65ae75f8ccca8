//! The host itself.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;

use super::wire::{AgentInfo, HostStatus, ShutDown};
use crate::VERSION;
use crate::host::Host;
use crate::problem::Result;

fn status_of(host: &Host) -> Result<Json<HostStatus>> {
    let trouble = host.state().engine.unstored_troubles.values().next().cloned();
    Ok(Json(HostStatus {
        trouble,
        pid: std::process::id(),
        url: host.url.clone(),
        version: VERSION.into(),
        receipt: host.receipt()?,
    }))
}

/// The host, and what it did when it started.
#[utoipa::path(get, path = "/api/host", responses((status = OK, body = HostStatus)))]
pub async fn status(State(host): State<Arc<Host>>) -> Result<Json<HostStatus>> {
    host.caught_up(None).await;
    status_of(&host)
}

/// Lets every held thread go on.
#[utoipa::path(post, path = "/api/host/release", responses((status = OK, body = HostStatus)))]
pub async fn release_all(State(host): State<Arc<Host>>) -> Result<Json<HostStatus>> {
    host.release_all()?;
    status(State(host)).await
}

/// Has the host exit. It answers first.
#[utoipa::path(post, path = "/api/host/shutdown", request_body = ShutDown, responses((status = OK, body = HostStatus)))]
pub async fn shut_down(
    State(host): State<Arc<Host>>,
    Json(body): Json<ShutDown>,
) -> Result<Json<HostStatus>> {
    host.shut_down(body.end_agents);
    status_of(&host)
}

/// The configured agents, and what each can do.
#[utoipa::path(get, path = "/api/agents", responses((status = OK, body = Vec<AgentInfo>)))]
pub async fn agents(State(host): State<Arc<Host>>) -> Result<Json<Vec<AgentInfo>>> {
    let agents = host.config()?.agents().into_iter();
    Ok(Json(
        agents
            .map(|a| AgentInfo {
                name: a.name,
                protocol: a.protocol,
                capabilities: a.protocol.capabilities(),
            })
            .collect(),
    ))
}
