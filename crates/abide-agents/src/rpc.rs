//! JSON-RPC on lines, as Codex and ACP agents speak it.

use abide_core::agent::Observation;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Output;
use crate::json::{Lenient, parse_object};

pub enum Incoming {
    Notification {
        method: String,
        params: Value,
    },
    /// `key` is its id as JSON, since an id may be a number or a string.
    Request {
        key: String,
        method: String,
        params: Value,
    },
    /// The purpose that the request was sent with, and its result or its error.
    Reply {
        purpose: String,
        outcome: Result<Value, Value>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rpc {
    sent: u64,
}

impl Rpc {
    /// A request's id starts with its purpose, so that the reply needs no table to be understood.
    pub fn request(&mut self, purpose: &str, method: &str, params: Value, out: &mut Output) {
        self.sent += 1;
        out.print(json!({"jsonrpc": "2.0", "id": format!("{purpose}#{}", self.sent), "method": method, "params": params}));
    }
}

pub fn notify(method: &str, params: Value, out: &mut Output) {
    out.print(json!({"jsonrpc": "2.0", "method": method, "params": params}));
}

pub fn reply(key: &str, result: Value, out: &mut Output) {
    out.print(json!({"jsonrpc": "2.0", "id": id_of(key), "result": result}));
}

/// Left unanswered, a request that abide does not know would hang the agent.
pub fn refuse(key: &str, method: &str, params: &Value, out: &mut Output) {
    let error = json!({"code": -32601, "message": format!("abide does not support {method}")});
    out.print(json!({"jsonrpc": "2.0", "id": id_of(key), "error": error}));
    keep(method, params, out);
}

pub fn keep(method: &str, params: &Value, out: &mut Output) {
    out.see(Observation::Unknown(json!({"method": method, "params": params}).to_string()));
}

fn id_of(key: &str) -> Value {
    serde_json::from_str(key).unwrap_or_default()
}

/// `None` for a line that is no message, which has then been observed as such.
pub fn parse(line: &[u8], out: &mut Output) -> Option<Incoming> {
    if line.trim_ascii().is_empty() {
        return None;
    }
    let mut frame = parse_object(line).map_err(|garbled| out.see(*garbled)).ok()?;
    let purpose = frame["id"].text().rsplit_once('#').map(|(purpose, _)| purpose.to_owned());
    Some(match (frame["method"].owned(), frame["id"].is_null(), purpose) {
        (Some(method), true, _) => Incoming::Notification { method, params: frame["params"].take() },
        (Some(method), false, _) => {
            Incoming::Request { key: frame["id"].to_string(), method, params: frame["params"].take() }
        }
        (None, _, Some(purpose)) if frame["error"].is_null() => {
            Incoming::Reply { purpose, outcome: Ok(frame["result"].take()) }
        }
        (None, _, Some(purpose)) => Incoming::Reply { purpose, outcome: Err(frame["error"].take()) },
        (None, _, None) => {
            out.see(Observation::Unknown(frame.to_string()));
            return None;
        }
    })
}
