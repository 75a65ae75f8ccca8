//! Signing browsers in and out.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::guard::UserCaller;
use crate::host::{Host, now};
use abide_api::{DeviceInfo, Pairing};
use abide_core::problem::{Code, Result};

/// Makes a one-time link that signs a browser in.
#[utoipa::path(post, path = "/api/pairings", responses((status = OK, body = Pairing)))]
pub async fn invite(State(host): State<Arc<Host>>) -> Result<Json<Pairing>> {
    let (public, (code, expires_at)) = (host.config()?.public_origin(), host.devices.invite(now())?);
    // A fragment reaches no server's log.
    let link = |origin: &str| format!("{origin}/#pair={code}");
    let (link, public_link) = (link(&host.url), public.as_deref().map(link));
    let qr = qrcode::QrCode::new(public_link.as_ref().unwrap_or(&link))
        .map_err(|error| Code::Setup.problem(error, "choose a shorter `public_url`"))?;
    let row = |row: &[qrcode::Color]| row.iter().map(|color| color.select('1', '0')).collect();
    Ok(Json(Pairing {
        link,
        public_link,
        qr: qr.to_colors().chunks(qr.width()).map(row).collect(),
        expires_at,
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDevice {
    /// From a link.
    code: String,
    name: String,
}

#[derive(Serialize, ToSchema)]
pub struct DeviceToken {
    id: String,
    token: String,
}

/// Trades a link's code for a token. It takes none itself.
#[utoipa::path(
    post, path = "/api/devices", security(()), request_body = NewDevice,
    responses((status = OK, body = DeviceToken))
)]
pub async fn pair(State(host): State<Arc<Host>>, Json(new): Json<NewDevice>) -> Result<Json<DeviceToken>> {
    let (id, token) = host.devices.pair(now(), &new.code, &new.name)?;
    Ok(Json(DeviceToken { id, token }))
}

/// The browsers that are signed in.
#[utoipa::path(
    get, path = "/api/devices", operation_id = "devices",
    responses((status = OK, body = Vec<DeviceInfo>))
)]
pub async fn list(
    State(host): State<Arc<Host>>,
    Extension(caller): Extension<UserCaller>,
) -> Json<Vec<DeviceInfo>> {
    let devices = host.devices.register.borrow().devices.clone().into_iter().map(|device| DeviceInfo {
        current: caller.device.as_ref() == Some(&device.id),
        id: device.id,
        name: device.name,
        paired_at: device.paired_at,
    });
    Json(devices.collect())
}

/// Signs a browser out, ends its streams, and gives those that are left.
#[utoipa::path(
    delete, path = "/api/devices/{id}", params(("id" = String, Path)),
    responses((status = OK, body = Vec<DeviceInfo>))
)]
pub async fn revoke(
    host: State<Arc<Host>>,
    caller: Extension<UserCaller>,
    Path(id): Path<String>,
) -> Result<Json<Vec<DeviceInfo>>> {
    host.devices.revoke(now(), &id)?;
    Ok(list(host, caller).await)
}
