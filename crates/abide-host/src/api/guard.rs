//! Whoever reaches the API can run commands as the user, so every request is checked, with no way to turn it off.

use std::sync::Arc;

use abide_core::model::Id;
use axum::extract::{Request, State};
use axum::http::header::{
    AUTHORIZATION, CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method};
use axum::middleware::Next;
use axum::response::Response;
use subtle::ConstantTimeEq;

use crate::host::Host;
use abide_api::{OUTDATED_HEADER, VERSION_HEADER};
use abide_core::problem::{Code, Problem, Result};

/// Nothing runs or loads but the app's own files.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; \
    font-src 'self'; connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'";

#[derive(Clone)]
pub struct UserCaller {
    /// `None` with the home's own token.
    pub device: Option<String>,
}

#[derive(Clone)]
pub struct AgentCaller {
    pub thread: String,
    pub process: Id,
}

pub async fn admit(State(host): State<Arc<Host>>, mut request: Request, next: Next) -> Result<Response> {
    check_place(request.headers(), &host)?;
    let (scheme, token) =
        text(request.headers(), AUTHORIZATION).and_then(|value| value.split_once(' ')).unwrap_or_default();
    let token = if scheme.eq_ignore_ascii_case("bearer") { token.trim().to_owned() } else { String::new() };
    match (request.method(), request.uri().path()) {
        (&Method::GET | &Method::HEAD, path) if !path.starts_with("/api/") => {}
        // These two bring their proof in what they say.
        (&Method::POST, "/api/devices") | (&Method::GET, "/api/feed") => {}
        (_, "/api/errands") => _ = request.extensions_mut().insert(host.agent_with(&token)?),
        _ => _ = request.extensions_mut().insert(host.user_with(&token)?),
    }
    let mut response = next.run(request).await;
    for (name, value) in [
        (CACHE_CONTROL, "no-store"),
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "no-referrer"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (HeaderName::from_static(VERSION_HEADER), crate::VERSION),
        (HeaderName::from_static(OUTDATED_HEADER), if host.is_outdated() { "true" } else { "false" }),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    Ok(response)
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn check_place(headers: &HeaderMap, host: &Host) -> Result<()> {
    let public = || host.config().ok()?.public_origin();
    // Any port, since a tunnel has its own. It is a foreign name that would let a web page in.
    let name = text(headers, HOST).unwrap_or_default();
    let is_loopback = !name.contains('@')
        && name
            .parse()
            .is_ok_and(|name: Authority| matches!(name.host(), "127.0.0.1" | "localhost" | "[::1]"));
    if !is_loopback
        && public().is_none_or(|public| public.split_once("://").is_none_or(|(_, ours)| ours != name))
    {
        let hint = "use 127.0.0.1 or localhost, or set `public_url` in config.toml";
        return Err(Code::Forbidden.problem("the Host header is not a name of this host", hint));
    }
    let is_ours = |origin: &str| {
        is_loopback && origin.strip_prefix("http://") == Some(name) || public().as_deref() == Some(origin)
    };
    if !text(headers, ORIGIN).is_none_or(is_ours) {
        return Err(
            Code::Forbidden.problem("the request comes from another origin", "call the API from a program")
        );
    }
    Ok(())
}

pub fn unauthorized() -> Problem {
    let hint = "send `Authorization: Bearer` with the content of the file `token` in abide's home, \
        or run `abide pair` for a browser";
    Code::Unauthorized.problem("the token is missing or wrong", hint)
}

fn is_same(given: &str, token: &str) -> bool {
    given.as_bytes().ct_eq(token.as_bytes()).into()
}

impl Host {
    pub(super) fn user_with(&self, token: &str) -> Result<UserCaller> {
        if is_same(token, &self.token) {
            return Ok(UserCaller { device: None });
        }
        Ok(UserCaller { device: Some(self.devices.holder(token).ok_or_else(unauthorized)?) })
    }

    fn agent_with(&self, token: &str) -> Result<AgentCaller> {
        let mut parts = token.split('.');
        let (thread, process) =
            (parts.next().unwrap_or_default(), parts.next().and_then(|id| id.parse().ok()).map(Id));
        let process = process.filter(|&process| is_same(token, &self.agent_token(thread, process)));
        let refused =
            || Code::Unauthorized.problem("the token is not an agent's", "only `abide mcp` calls this route");
        Ok(AgentCaller { thread: thread.into(), process: process.ok_or_else(refused)? })
    }
}
