//! Every error has one shape.

use abide_core::Refusal;
use abide_core::problem::{Code, Problem};
use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

pub struct ApiError(Problem);

pub type ApiResult<T> = Result<T, ApiError>;

impl<Error: Into<Problem>> From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            Code::Invalid => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Conflict => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Setup => StatusCode::UNPROCESSABLE_ENTITY,
            Code::Unconfirmed => StatusCode::PRECONDITION_REQUIRED,
            Code::Unreachable => StatusCode::BAD_GATEWAY,
            Code::DiskFull => StatusCode::INSUFFICIENT_STORAGE,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(self.0)).into_response()
    }
}

/// Gives the framework's own rejections the shape of every other error.
pub async fn as_problem(response: Response) -> Response {
    let status = response.status();
    let is_json = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if is_json || !status.is_client_error() {
        return response;
    }
    let text = axum::body::to_bytes(response.into_body(), 4096).await.unwrap_or_default();
    let hint = "GET /api/openapi.json describes every route";
    let problem = match status {
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
            Code::NotFound.problem("there is no such route", hint)
        }
        StatusCode::PAYLOAD_TOO_LARGE => Refusal::TextTooLong.into(),
        _ => Code::Invalid.problem(String::from_utf8_lossy(&text), hint),
    };
    ApiError(problem).into_response()
}
