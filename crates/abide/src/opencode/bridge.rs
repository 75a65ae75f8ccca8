//! `opencode-bridge` runs OpenCode, and turns its HTTP API into lines, so that a keeper can hold it like any
//! other agent.
//!
//! Each line on stdin is for the deputy, or is a call, `{"id", "path", "body"?, "long"?, "before"?}`: a POST, or
//! without a body a GET. Each line on stdout is the deputy's, a reply, `{"id", "status", "body"}`, or one of
//! OpenCode's events with the time of its arrival, `{"event", "at"}`. Calls are made in order, but no call waits
//! for one that is `long`.

use std::io::{self, BufRead, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use abide_agents::OpenCodeDeputy;
use abide_api::BRIDGE_PASSWORD_VARIABLE;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use hyper::{Request, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use sse_stream::SseByteStream;
use tokio::process::{Child, ChildStdin};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::gate::Gate;
use crate::bridging::{SharedDeputy, exit_code};

const USER_NAME: &str = "opencode";

/// OpenCode's port opens before it answers, and what is asked in between is never answered.
const HEALTH_CHECK_TIMEOUT: Duration = Duration::from_millis(500);
const HEALTH_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// OpenCode gets this long to exit after its event stream has ended.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct BridgeCall {
    id: String,
    path: String,
    body: Option<Value>,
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

/// Returns OpenCode's exit code, for the bridge to exit with.
pub async fn run(scratch: &Path, program: &str, args: &[String]) -> io::Result<i32> {
    let password = std::env::var(BRIDGE_PASSWORD_VARIABLE).map_err(io::Error::other)?;
    let port = find_free_port()?;
    let (sender, calls) = mpsc::unbounded_channel();
    let callers = Callers { deputy: SharedDeputy::new(OpenCodeDeputy::default()), calls: sender };
    let gate = Gate::open(scratch, {
        let callers = callers.clone();
        move |line| callers.tell(line)
    })?;
    let mut opencode = start_opencode(program, args, port, &password, &gate.shell_script)?;
    read_calls(callers.clone(), opencode.stdin.take());

    let credentials = BASE64_STANDARD.encode(format!("{USER_NAME}:{password}"));
    let bridge = Bridge { gate, callers, port, authorization: format!("Basic {credentials}") };
    let status = tokio::select! {
        status = opencode.wait() => status?,
        // Without its events OpenCode would work on unrecorded, so the bridge does not outlast them.
        Err(error) = bridge.relay(calls) => match timeout(EXIT_TIMEOUT, opencode.wait()).await {
            Ok(status) => status?,
            Err(_) => return Err(error),
        },
    };
    Ok(exit_code(status))
}

fn find_free_port() -> io::Result<u16> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    Ok(listener.local_addr()?.port())
}

fn start_opencode(
    program: &str,
    args: &[String],
    port: u16,
    password: &str,
    shell: &Path,
) -> io::Result<Child> {
    let mut command = std::process::Command::new(program);
    command
        .args(args)
        .args(["--hostname=127.0.0.1", &format!("--port={port}")])
        .env("SHELL", shell)
        .env_remove(BRIDGE_PASSWORD_VARIABLE)
        .env("OPENCODE_SERVER_PASSWORD", password)
        .env("OPENCODE_SERVER_USERNAME", USER_NAME)
        .stdin(Stdio::piped())
        .stdout(Stdio::null());
    abide_sys::die_with_parent(&mut command);
    tokio::process::Command::from(command).spawn()
}

/// Reads calls from stdin on a thread of its own. When stdin closes, it closes OpenCode's too, which makes
/// OpenCode abort its work, save it and exit.
fn read_calls(callers: Callers, opencode_stdin: Option<ChildStdin>) {
    std::thread::spawn(move || {
        for line in io::stdin().lock().lines().map_while(Result::ok) {
            if !callers.deputy.take_instructions(line.as_bytes()) {
                callers.queue(&line);
            }
        }
        drop(opencode_stdin);
    });
}

impl Bridge {
    /// Makes the calls and prints the events. It ends only with an error, once the events have ended.
    async fn relay(self, calls: mpsc::UnboundedReceiver<BridgeCall>) -> io::Result<std::convert::Infallible> {
        self.wait_until_healthy().await;
        let response = self.request("/event", None).await?;
        let status = response.status();

        // Events cannot be had again, so no call is made until the first bytes of the stream have come.
        // Those need not be an event: OpenCode reports a mistake in its configuration this way, and the
        // first call then gets the same answer.
        let mut chunks = pin!(response.into_body().into_data_stream().peekable());
        if let Some(Ok(_)) = chunks.as_mut().peek().await {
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

    async fn wait_until_healthy(&self) {
        loop {
            let health_check = self.request("/global/health", None);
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

    async fn make_call(self, BridgeCall { id, path, body, .. }: BridgeCall) {
        if self.gate.answer(&path, body.as_ref()) {
            return;
        }
        // If no whole reply comes, OpenCode is on its way out, and its exit says the rest.
        let Ok(response) = self.request(&path, body).await else { return };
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

    async fn request(&self, path: &str, body: Option<Value>) -> io::Result<Response<Incoming>> {
        let (request, body) = match body {
            Some(json) => (Request::post(path), Bytes::from(json.to_string())),
            None => (Request::get(path), Bytes::new()),
        };
        let request = request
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
