//! JSON-RPC, one message to a line.

use abide_core::agent::Observation;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::adapter::Output;
use crate::json::{Lenient, parse_object};

const METHOD_NOT_FOUND: i32 = -32601;

/// The result of a request, or its error.
pub type Outcome = Result<Value, Value>;

pub enum Incoming {
    Notification {
        method: String,
        params: Value,
    },
    /// `key` is the request's id as JSON, since an id may be a number or a string.
    Request {
        key: String,
        method: String,
        params: Value,
    },
    /// `purpose` is the one that our request was sent with.
    Reply {
        purpose: String,
        outcome: Outcome,
    },
}

/// Numbers the requests that abide sends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rpc {
    sent: u64,
}

impl Rpc {
    /// A request's id starts with its purpose, so that the reply needs no table to be understood.
    pub fn request(&mut self, purpose: &str, method: &str, params: impl Serialize, out: &mut Output) {
        self.sent = self.sent.wrapping_add(1);
        let id = format!("{purpose}#{}", self.sent);
        out.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
    }
}

pub fn notify(method: &str, params: impl Serialize, out: &mut Output) {
    out.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
}

pub fn reply(key: &str, result: Value, out: &mut Output) {
    out.send(json!({"jsonrpc": "2.0", "id": id_of(key), "result": result}));
}

/// Answers a request with an error, and tells the user what was asked.
pub fn decline(key: &str, asked: &str, out: &mut Output) {
    let error = json!({"code": METHOD_NOT_FOUND, "message": "abide does not support this request"});
    out.send(json!({"jsonrpc": "2.0", "id": id_of(key), "error": error}));
    out.warn(format!("abide cannot show this request, and declined it: {asked}"));
}

pub fn keep_unknown(method: &str, params: &Value, out: &mut Output) {
    let message = json!({"method": method, "params": params});
    out.observe(Observation::Unknown(message.to_string()));
}

fn id_of(key: &str) -> Value {
    serde_json::from_str(key).unwrap_or_default()
}

/// Returns `None` for a line that is no message, which has then been observed as such.
pub fn parse(line: &[u8], out: &mut Output) -> Option<Incoming> {
    if line.trim_ascii().is_empty() {
        return None;
    }
    let mut frame = match parse_object(line) {
        Ok(frame) => frame,
        Err(garbled) => {
            out.observe(*garbled);
            return None;
        }
    };
    if let Some(method) = frame["method"].string() {
        let params = take_field(&mut frame, "params");
        return Some(match &frame["id"] {
            Value::Null => Incoming::Notification { method, params },
            id => Incoming::Request { key: id.to_string(), method, params },
        });
    }
    let Some((purpose, _number)) = frame["id"].text().rsplit_once('#') else {
        out.observe(Observation::Unknown(frame.to_string()));
        return None;
    };
    let purpose = purpose.to_owned();
    let outcome = match take_field(&mut frame, "error") {
        Value::Null => Ok(take_field(&mut frame, "result")),
        error => Err(error),
    };
    Some(Incoming::Reply { purpose, outcome })
}

fn take_field(frame: &mut Value, name: &str) -> Value {
    frame.get_mut(name).map(Value::take).unwrap_or_default()
}
