//! Whoever reaches the API can run commands as the user, so every request is checked, with no way to turn it off.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, CONTENT_TYPE, HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use crate::host::Host;
use crate::problem::{Code, Problem, Result};

pub async fn admit(State(host): State<Arc<Host>>, request: Request, next: Next) -> Result<Response> {
    check(request.headers(), &host.token)?;
    let mut response = next.run(request).await;
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    Ok(response)
}

fn check(headers: &HeaderMap, token: &str) -> Result<()> {
    let text = |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
    // Any port, since a tunnel has its own. It is a foreign name that would let a web page in.
    let host = text(HOST).unwrap_or_default();
    let is_loopback = |host: Authority| matches!(host.host(), "127.0.0.1" | "localhost" | "[::1]");
    if host.contains('@') || !host.parse().is_ok_and(is_loopback) {
        return Err(
            Code::Forbidden.problem("the Host header is not a loopback name", "use 127.0.0.1 or localhost")
        );
    }
    if text(ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
        return Err(
            Code::Forbidden.problem("the request comes from another origin", "call the API from a program")
        );
    }
    let (scheme, given) = text(AUTHORIZATION).and_then(|value| value.split_once(' ')).unwrap_or_default();
    if !scheme.eq_ignore_ascii_case("bearer") || !bool::from(given.trim().as_bytes().ct_eq(token.as_bytes()))
    {
        let hint = "send `Authorization: Bearer` with the content of the file `token` in abide's home";
        return Err(Code::Unauthorized.problem("the token is missing or wrong", hint));
    }
    Ok(())
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = match self.code {
            Code::Invalid => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Conflict => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Setup => StatusCode::UNPROCESSABLE_ENTITY,
            Code::DiskFull => StatusCode::INSUFFICIENT_STORAGE,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(self)).into_response()
    }
}

/// Gives the framework's own rejections the shape of every other error.
pub async fn as_problem(response: Response) -> Response {
    let status = response.status();
    if !status.is_client_error()
        || response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json")
    {
        return response;
    }
    let text = axum::body::to_bytes(response.into_body(), 4096).await.unwrap_or_default();
    let hint = "GET /api/openapi.json describes every route";
    let problem = match status {
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
            Code::NotFound.problem("there is no such route", hint)
        }
        StatusCode::PAYLOAD_TOO_LARGE => abide_core::Refusal::TextTooLong.into(),
        _ => Code::Invalid.problem(String::from_utf8_lossy(&text), hint),
    };
    problem.into_response()
}
