//! Every error has one shape.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

use abide_core::problem::Code;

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
