//! The lines with which the bridge is asked to call OpenCode's API, and its replies.

use abide_core::model::Time;
use serde_json::{Value, json};

use crate::adapter::Output;
use crate::json::Lenient;

// The purposes of the requests whose replies matter. A request's id is its purpose, and then a colon and its
// subject if it has one. A reply may be read by a later version of abide, so these values must not change.
pub(super) const HANDSHAKE: &str = "greet";
pub(super) const SEND_INPUT: &str = "input";
pub(super) const LOAD_CHILD: &str = "revive";
pub(super) const FIND_WINDOW: &str = "window";
pub(super) const CHECK_STATUS: &str = "status";
pub(super) const ABORT: &str = "abort";
pub(super) const ANSWER: &str = "answer";

/// The body of a reply, or what went wrong.
pub(super) type Outcome<'a> = Result<&'a Value, HttpError>;

pub(super) struct HttpError {
    pub status: u64,
    pub text: String,
}

pub(super) fn get(id: &str, path: &str, out: &mut Output) {
    out.send(json!({"id": id, "path": path}));
}

pub(super) fn post(id: &str, path: &str, body: Value, out: &mut Output) {
    out.send(json!({"id": id, "path": path, "body": body}));
}

pub(super) fn patch(id: &str, path: &str, body: Value, out: &mut Output) {
    out.send(json!({"id": id, "path": path, "body": body, "patch": true}));
}

/// Posts a request that OpenCode answers only when the turn which it starts is over.
pub(super) fn post_long(id: &str, path: &str, body: Value, out: &mut Output) {
    out.send(json!({"id": id, "path": path, "body": body, "long": true}));
}

/// Posts a request that the bridge drops, with no reply, if it comes after the `deadline`.
pub(super) fn post_before(deadline: Time, id: &str, path: &str, body: Value, out: &mut Output) {
    out.send(json!({"id": id, "path": path, "body": body, "before": deadline}));
}

pub(super) fn outcome_of(reply: &Value) -> Outcome<'_> {
    let status = reply["status"].count();
    let body = &reply["body"];
    if status < 300 { Ok(body) } else { Err(HttpError { status, text: error_text(body) }) }
}

pub(super) fn error_text(error: &Value) -> String {
    let message = error["data"]["message"].string().or(error["message"].string());
    message.unwrap_or_else(|| error.to_string())
}
