//! The host itself.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::VERSION;
use crate::checkup;
use crate::environment::{self, Environment};
use crate::host::{Host, blocking, now};
use abide_api::Finding;
use abide_api::{AgentInfo, DiskUse, HostStatus, ShutDown};
use abide_core::problem::Result;

fn status_of(host: &Host) -> Result<Json<HostStatus>> {
    let trouble = host.state().engine.unstored_troubles.values().next().cloned();
    let started_at = host.state().startup.at;
    Ok(Json(HostStatus {
        trouble,
        pid: std::process::id(),
        url: host.url.clone(),
        version: VERSION.into(),
        app: super::app::VERSION.clone(),
        started_at,
        now: now(),
        user_home: std::env::home_dir().map(|home| home.display().to_string()),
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
#[utoipa::path(
    post, path = "/api/host/shutdown", request_body = ShutDown,
    responses((status = OK, body = HostStatus))
)]
pub async fn shut_down(
    State(host): State<Arc<Host>>,
    Json(body): Json<ShutDown>,
) -> Result<Json<HostStatus>> {
    host.shut_down(body.end_agents);
    status_of(&host)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AgentQuery {
    /// Where a thread would work. By default the user's home directory.
    dir: Option<String>,
}

/// The configured agents, and what each can do.
#[utoipa::path(
    get, path = "/api/agents", params(AgentQuery),
    responses((status = OK, body = Vec<AgentInfo>))
)]
pub async fn agents(
    State(host): State<Arc<Host>>,
    Query(query): Query<AgentQuery>,
) -> Result<Json<Vec<AgentInfo>>> {
    let (dir, config) = (super::calls::real_dir(query.dir.as_deref().unwrap_or("~"))?, host.config()?);
    // A shell that gives nothing is reported when a thread is started.
    let environment = Environment::of_login_shell(&dir, None)
        .await
        .unwrap_or_else(|_| Environment::of_caller(environment::bare(), false));
    let choose = |name| config.choose(name, &environment, &dir, &host.program);
    let (usual, agents) = (choose(None).ok(), config.agents());
    let infos = agents.iter().map(|agent| {
        let (_, choices) = choose(Some(&agent.name))?;
        Ok(AgentInfo {
            name: agent.name.clone(),
            protocol: agent.protocol,
            installed: agent.is_installed(&environment, &dir, &host.program),
            install_hint: agent.install_hint(),
            default: usual.as_ref().is_some_and(|(usual, _)| usual == agent),
            default_mode: choices.mode.map(Into::into),
            default_model: choices.model,
            catalog: host.state().engine.journal.reader().catalog(&agent.name, &dir)?.unwrap_or_default(),
            capabilities: agent.protocol.capabilities(),
        })
    });
    infos.collect::<Result<_>>().map(Json)
}

/// Starts each agent as the host would for a thread that comes with no environment of its own.
#[utoipa::path(post, path = "/api/host/checkup", responses((status = OK, body = Vec<Finding>)))]
pub async fn checkup(State(host): State<Arc<Host>>) -> Result<Json<Vec<Finding>>> {
    let dir = super::calls::real_dir("~")?;
    let environment = Environment::of_login_shell(&dir, None).await?;
    Ok(Json(checkup::agents(&host.config()?, &environment, &dir, &host.program).await))
}

/// What takes room in the home.
#[utoipa::path(get, path = "/api/host/disk", responses((status = OK, body = Vec<DiskUse>)))]
pub async fn disk(State(host): State<Arc<Host>>) -> Result<Json<Vec<DiskUse>>> {
    blocking(move || Ok(Json(host.home.disk_use()))).await
}
