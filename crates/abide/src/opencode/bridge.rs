//! `opencode-bridge` runs OpenCode, and turns its HTTP API into lines, so that a keeper can hold it like any
//! other agent.
//!
//! Each line on stdin is for the deputy, or is a call, `{"id", "path", "body"?, "patch"?, "long"?, "before"?}`: a
//! POST or a PATCH, or without a body a GET. Each line on stdout is the deputy's, a reply, `{"id", "status", "body"}`,
//! or one of OpenCode's events with the time of its arrival, `{"event", "at"}`. Calls are made in order, but no call
//! waits for one that is `long`.
//!
//! If OpenCode turns out to have rules that must be overridden, it is started a second time, before any call is made.

use std::io::{self, BufRead, Write};
use std::net::Ipv4Addr;
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use abide_agents::{OpenCodeDeputy, opencode_overrides};
use abide_api::BRIDGE_PASSWORD_VARIABLE;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use hyper::{Method, Request, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use sse_stream::SseByteStream;
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use super::gate::Gate;
use super::server::{EXIT_TIMEOUT, ServerCommand, USER_NAME};
use crate::bridging::{SharedDeputy, exit_code};

/// OpenCode's port opens before it answers, and what is asked in between is never answered.
const HEALTH_CHECK_TIMEOUT: Duration = Duration::from_millis(500);
const HEALTH_CHECK_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Deserialize)]
struct BridgeCall {
    id: String,
    path: String,
    body: Option<Value>,
    #[serde(default)]
    patch: bool,
    #[serde(default)]
    long: bool,
    /// The call is dropped if its turn comes after this time, in milliseconds since the Unix epoch.
    before: Option<i64>,
}

/// Queues the calls that the adapter and its deputy make.
#[derive(Clone)]
struct Callers {
    deputy: SharedDeputy,
    calls: mpsc::UnboundedSender<BridgeCall>,
}

impl Callers {
    fn queue(&self, line: &str) {
        if let Ok(call) = serde_json::from_str(line) {
            // Sending fails only while the bridge is on its way out.
            let _ = self.calls.send(call);
        }
    }

    /// Prints a line that may hold a request, which the deputy may then answer.
    fn tell(&self, line: &str) -> io::Result<()> {
        for answer in self.deputy.print(format!("{line}\n").as_bytes())? {
            self.queue(&answer);
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Bridge {
    gate: Gate,
    callers: Callers,
    port: u16,
    authorization: String,
}

/// OpenCode has to be started again with these variables. No call has been made yet.
struct Restart {
    overrides: Vec<(&'static str, String)>,
    calls: mpsc::UnboundedReceiver<BridgeCall>,
}

/// Returns OpenCode's exit code, for the bridge to exit with.
pub async fn run(scratch: &Path, program: &str, args: &[String]) -> io::Result<i32> {
    let password = std::env::var(BRIDGE_PASSWORD_VARIABLE).map_err(io::Error::other)?;
    let (sender, mut calls) = mpsc::unbounded_channel();
    let callers = Callers { deputy: SharedDeputy::new(OpenCodeDeputy::default()), calls: sender };
    let gate = Gate::open(scratch, {
        let callers = callers.clone();
        move |line| callers.tell(line)
    })?;
    let lifeline = read_calls(callers.clone());
    let command = ServerCommand { program, args, password: &password, shell: &gate.shell_script, lifeline };
    let authorization = format!("Basic {}", BASE64_STANDARD.encode(format!("{USER_NAME}:{password}")));

    let mut overrides = Vec::new();
    loop {
        let mut server = command.start(&overrides)?;
        let bridge = Bridge {
            gate: gate.clone(),
            callers: callers.clone(),
            port: server.port,
            authorization: authorization.clone(),
        };
        let is_first_start = overrides.is_empty();
        let relayed = tokio::select! {
            status = server.process.wait() => return Ok(exit_code(status?)),
            relayed = bridge.relay(calls, is_first_start) => relayed,
        };
        match relayed {
            Ok(restart) => {
                server.end().await?;
                overrides = restart.overrides;
                calls = restart.calls;
            }
            // Without its events OpenCode would work on unrecorded, so the bridge does not outlast them.
            Err(error) => {
                let Ok(status) = timeout(EXIT_TIMEOUT, server.process.wait()).await else {
                    return Err(error);
                };
                return Ok(exit_code(status?));
            }
        }
    }
}

/// Reads calls from stdin on a thread of its own. The channel that it returns closes when stdin does.
fn read_calls(callers: Callers) -> watch::Receiver<()> {
    let (held_while_open, lifeline) = watch::channel(());
    std::thread::spawn(move || {
        for line in io::stdin().lock().lines().map_while(Result::ok) {
            if !callers.deputy.take_instructions(line.as_bytes()) {
                callers.queue(&line);
            }
        }
        drop(held_while_open);
    });
    lifeline
}

impl Bridge {
    /// Makes the calls and prints the events. Unless it asks for a restart first, it ends only with an error, once
    /// the events have ended.
    async fn relay(
        self,
        calls: mpsc::UnboundedReceiver<BridgeCall>,
        is_first_start: bool,
    ) -> io::Result<Restart> {
        self.wait_until_healthy().await;
        let response = self.request(Method::GET, "/event", None).await?;
        let status = response.status();

        // Events cannot be had again, so no call is made until the first bytes of the stream have come.
        // Those need not be an event: OpenCode reports a mistake in its configuration this way, and the
        // first call then gets the same answer.
        let mut chunks = pin!(response.into_body().into_data_stream().peekable());
        if let Some(Ok(_)) = chunks.as_mut().peek().await {
            let overrides = if is_first_start { self.find_overrides().await } else { Vec::new() };
            if !overrides.is_empty() {
                return Ok(Restart { overrides, calls });
            }
            tokio::spawn(self.clone().make_calls(calls));
        }

        let mut events = SseByteStream::new(chunks);
        while let Some(event) = events.next().await {
            if let Some(data) = event.map_err(io::Error::other)?.data {
                self.callers.tell(&event_line(&data))?;
            }
        }
        Err(io::Error::other(format!("OpenCode's event stream ended (status {status})")))
    }

    /// If OpenCode does not answer, the adapter's handshake fails in the same way and reports it.
    async fn find_overrides(&self) -> Vec<(&'static str, String)> {
        let agents = self.get_json("/agent").await.unwrap_or_default();
        let config = self.get_json("/config").await.unwrap_or_default();
        opencode_overrides(&agents, &config, |name| std::env::var(name).ok())
    }

    async fn get_json(&self, path: &str) -> Option<Value> {
        let response = self.request(Method::GET, path, None).await.ok()?;
        let collected = response.into_body().collect().await.ok()?;
        serde_json::from_slice(&collected.to_bytes()).ok()
    }

    async fn wait_until_healthy(&self) {
        loop {
            let health_check = self.request(Method::GET, "/global/health", None);
            if let Ok(Ok(_)) = timeout(HEALTH_CHECK_TIMEOUT, health_check).await {
                return;
            }
            sleep(HEALTH_CHECK_INTERVAL).await;
        }
    }

    async fn make_calls(self, mut calls: mpsc::UnboundedReceiver<BridgeCall>) {
        while let Some(call) = calls.recv().await {
            if call.before.is_some_and(|deadline| abide_sys::now_ms() >= deadline) {
                continue;
            }
            let is_long = call.long;
            let task = tokio::spawn(self.clone().make_call(call));
            if !is_long {
                let _ = task.await;
            }
        }
    }

    async fn make_call(self, BridgeCall { id, path, body, patch, .. }: BridgeCall) {
        if self.gate.answer(&path, body.as_ref()) {
            return;
        }
        let method = match body {
            Some(_) if patch => Method::PATCH,
            Some(_) => Method::POST,
            None => Method::GET,
        };
        // If no whole reply comes, OpenCode is on its way out, and its exit says the rest.
        let Ok(response) = self.request(method, &path, body).await else { return };
        let status = response.status().as_u16();
        let Ok(collected) = response.into_body().collect().await else { return };

        let bytes = collected.to_bytes();
        let mut body = match serde_json::from_slice(&bytes) {
            Ok(json) => json,
            Err(_) => json!({"message": String::from_utf8_lossy(&bytes)}),
        };
        // These replies hold the user's keys, which must not reach the keeper's log.
        match path.as_str() {
            "/config/providers" | "/agent" => remove_credentials(&mut body),
            "/config" => body = json!({"shell": body["shell"]}),
            _ => {}
        }
        let _ = writeln!(io::stdout(), "{}", json!({"id": id, "status": status, "body": body}));
    }

    async fn request(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> io::Result<Response<Incoming>> {
        let body = body.map(|json| Bytes::from(json.to_string())).unwrap_or_default();
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(HOST, format!("127.0.0.1:{}", self.port))
            .header(AUTHORIZATION, &self.authorization)
            .header(CONTENT_TYPE, "application/json")
            .body(Full::new(body))
            .map_err(io::Error::other)?;
        let stream = tokio::net::TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).await?;
        abide_api::client::exchange(stream, request).await.map_err(io::Error::other)
    }
}

/// Wraps an event's JSON without parsing it. JSON may span several lines of an event, and has to fit on one
/// here.
fn event_line(json: &str) -> String {
    let json = json.trim_ascii().replace('\n', " ");
    format!("{{\"event\":{json},\"at\":{}}}", abide_sys::now_ms())
}

fn remove_credentials(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| !matches!(name.as_str(), "key" | "options" | "headers"));
            for field in fields.values_mut() {
                remove_credentials(field);
            }
        }
        Value::Array(elements) => {
            for element in elements {
                remove_credentials(element);
            }
        }
        _ => {}
    }
}
