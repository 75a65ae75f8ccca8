//! Whoever reaches the API can run commands as the user, so every request is checked, with no way to turn it off.

use std::sync::Arc;

use abide_api::{OUTDATED_HEADER, VERSION, VERSION_HEADER};
use abide_core::problem::{Code, Problem, Result};
use axum::extract::{Request, State};
use axum::http::header::{
    AUTHORIZATION, CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method};
use axum::middleware::Next;
use axum::response::Response;

use super::errors::ApiResult;
use crate::host::Host;

/// Nothing runs or loads but the app's own files. Styles may be inline, since that is how xterm.js draws.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' blob: data:; font-src 'self'; connect-src 'self'; manifest-src 'self'; worker-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Clone)]
pub struct UserCaller {
    /// It is `None` with the home's own token.
    pub device: Option<String>,
}

impl UserCaller {
    pub fn check_may_see_environment(&self) -> Result<()> {
        if self.device.is_some() {
            let message = "a device cannot have a thread's environment, which holds its secrets";
            return Err(Code::Forbidden.problem(message, "run the command on the host's machine"));
        }
        Ok(())
    }
}

impl UserCaller {
    pub fn with_token(host: &Host, token: &str) -> Result<Self> {
        if host.tokens.is_users(token) {
            return Ok(Self { device: None });
        }
        let device = host.devices.holder(token).ok_or_else(unauthorized)?;
        Ok(Self { device: Some(device) })
    }

    pub async fn until_revoked(&self, host: &Host) {
        match &self.device {
            Some(device) => host.devices.until_revoked(device).await,
            None => std::future::pending().await,
        }
    }
}

pub fn unauthorized() -> Problem {
    let hint = "send `Authorization: Bearer` with the content of the file `token` in abide's home, \
        or run `abide pair` for a browser";
    Code::Unauthorized.problem("the token is missing or wrong", hint)
}

pub async fn admit(State(host): State<Arc<Host>>, mut request: Request, next: Next) -> ApiResult<Response> {
    check_host_and_origin(&host, request.headers()).await?;
    identify_caller(&host, &mut request)?;
    let mut response = next.run(request).await;

    let is_outdated = if host.program.has_been_replaced() { "true" } else { "false" };
    for (name, value) in [
        (CACHE_CONTROL, "no-store"),
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "no-referrer"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (HeaderName::from_static(VERSION_HEADER), VERSION),
        (HeaderName::from_static(OUTDATED_HEADER), is_outdated),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    Ok(response)
}

/// Adds whoever the token stands for to the request, for its route to read.
fn identify_caller(host: &Host, request: &mut Request) -> Result<()> {
    let token = bearer_token(request.headers());
    match (request.method(), request.uri().path()) {
        (&Method::GET | &Method::HEAD, path) if !path.starts_with("/api/") => {}
        // These bring their proof in what they say.
        (&Method::POST, "/api/devices") | (&Method::GET, "/api/feed" | "/api/terminal") => {}
        (_, "/api/errands") => {
            let Some(agent) = host.tokens.agent_with(token) else {
                let hint = "only `abide mcp` calls this route";
                return Err(Code::Unauthorized.problem("the token is not an agent's", hint));
            };
            request.extensions_mut().insert(agent);
        }
        _ => {
            let user = UserCaller::with_token(host, token)?;
            request.extensions_mut().insert(user);
        }
    }
    Ok(())
}

/// A header that is not text counts as empty, and not as absent.
fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn bearer_token(headers: &HeaderMap) -> &str {
    match header_text(headers, AUTHORIZATION).and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token.trim(),
        _ => "",
    }
}

async fn check_host_and_origin(host: &Host, headers: &HeaderMap) -> Result<()> {
    let name = header_text(headers, HOST).unwrap_or_default();
    let origin = header_text(headers, ORIGIN);
    let is_loopback = is_loopback(name);
    if is_loopback && origin.is_none_or(|origin| origin.strip_prefix("http://") == Some(name)) {
        return Ok(());
    }

    let public_origin = host.config.load().await.ok().and_then(|config| config.public_origin());
    let public_name =
        public_origin.as_ref().and_then(|public| public.split_once("://")).map(|(_, name)| name);
    if !is_loopback && public_name != Some(name) {
        let hint = "use 127.0.0.1 or localhost, or set `public_url` in config.toml";
        return Err(Code::Forbidden.problem("the Host header is not a name of this host", hint));
    }
    if origin.is_some() && origin != public_origin.as_deref() {
        return Err(
            Code::Forbidden.problem("the request comes from another origin", "call the API from a program")
        );
    }
    Ok(())
}

/// Any port will do, since a tunnel has its own. It is a foreign name that would let a web page in.
fn is_loopback(name: &str) -> bool {
    let Ok(authority) = name.parse::<Authority>() else { return false };
    !name.contains('@') && matches!(authority.host(), "127.0.0.1" | "localhost" | "[::1]")
}
