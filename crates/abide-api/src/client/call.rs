//! Building requests.

use std::collections::BTreeMap;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{AUTHORIZATION, CONNECTION, CONTENT_TYPE, HOST, UPGRADE};
use hyper::{Method, Request};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::{COMMAND_PROTOCOL, DelegationCall, KEY_HEADER, NewCommand};

/// A request that is safe to send any number of times.
pub struct ApiCall {
    method: Method,
    path: String,
    headers: BTreeMap<&'static str, String>,
    body: Bytes,
}

impl ApiCall {
    pub fn get(path: impl Into<String>) -> Self {
        Self::bare(Method::GET, path.into(), Bytes::new())
    }

    /// A call that changes something. It gets an idempotency key of its own, so it takes effect only once.
    pub fn new(method: Method, path: impl Into<String>, body: &impl Serialize) -> Self {
        let key = uuid::Uuid::new_v4().to_string();
        Self::json(method, path.into(), body).header(KEY_HEADER, &key)
    }

    pub fn post(path: impl Into<String>, body: &impl Serialize) -> Self {
        Self::new(Method::POST, path, body)
    }

    pub fn upload(bytes: Vec<u8>) -> Self {
        Self::bare(Method::POST, "/api/uploads".into(), bytes.into())
    }

    /// A delegation call needs no idempotency key, because its body holds an id for the same purpose.
    pub fn delegation(call: &DelegationCall) -> Self {
        Self::json(Method::POST, "/api/errands".into(), call)
    }

    /// Asks for a thread's events after `cursor`.
    pub fn thread_events(thread: &str, cursor: &str) -> Self {
        Self::get(thread_path(thread, "/events?partial=true")).header("last-event-id", cursor)
    }

    /// Asks for the changes to every thread's summary after `cursor`.
    pub fn summary_events(cursor: &str) -> Self {
        Self::get("/api/events?summaries=true").header("last-event-id", cursor)
    }

    /// Runs a command in a thread's directory. This call alone is not safe to repeat.
    pub fn command(thread: &str, command: &NewCommand) -> Self {
        let call = Self::json(Method::POST, thread_path(thread, "/exec"), command);
        call.header(CONNECTION.as_str(), "upgrade").header(UPGRADE.as_str(), COMMAND_PROTOCOL)
    }

    /// Asks for the WebSocket on which a terminal is attached to.
    pub fn terminal() -> Self {
        // The key only guards against caching proxies, and there is none on a Unix socket.
        Self::get("/api/terminal")
            .header(CONNECTION.as_str(), "upgrade")
            .header(UPGRADE.as_str(), "websocket")
            .header("sec-websocket-version", "13")
            .header("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA==")
    }

    /// Replaces the call's idempotency key with one that the user chose.
    pub fn with_key(self, key: &str) -> Self {
        self.header(KEY_HEADER, &escape(key))
    }

    pub(super) fn to_request(&self, token: &str) -> hyper::http::Result<Request<Full<Bytes>>> {
        let mut request = Request::builder()
            .method(&self.method)
            .uri(&self.path)
            .header(HOST, "localhost")
            .header(AUTHORIZATION, format!("Bearer {token}"));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        request.body(Full::new(self.body.clone()))
    }

    fn bare(method: Method, path: String, body: Bytes) -> Self {
        Self { method, path, headers: BTreeMap::new(), body }
    }

    fn json(method: Method, path: String, body: &impl Serialize) -> Self {
        let body = serde_json::to_vec(body).expect("requests are plain data");
        Self::bare(method, path, body.into()).header(CONTENT_TYPE.as_str(), "application/json")
    }

    fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.into());
        self
    }
}

/// Escapes `text` for use as one segment of a path, as a value in a query, or as a header's value.
pub fn escape(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// The path of a thread, followed by `suffix`, which the caller has escaped.
pub fn thread_path(thread: &str, suffix: &str) -> String {
    format!("/api/threads/{}{suffix}", escape(thread))
}
