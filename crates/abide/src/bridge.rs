//! Runs OpenCode, and turns its HTTP API into lines, so that a keeper can hold it like any other agent.
//!
//! In come `{"id", "path", "body"?, "long"?}`: a POST, or without a body a GET. Out go `{"id", "status", "body"}`
//! and `{"event"}`. Calls are made in order, and none waits for one that is `long`.

pub mod gate;

use std::io::{self, BufRead, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use abide_host::environment::BRIDGE_PASSWORD;
use abide_sys as sys;
use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use hyper::{Request, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

/// Its port opens before it answers, and what is asked in between is never answered.
const KNOCK: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
struct Call {
    id: String,
    path: String,
    body: Option<Value>,
    #[serde(default)]
    long: bool,
}

#[derive(Clone)]
struct Api {
    gate: gate::Gate,
    port: u16,
    authorization: String,
}

/// Exits as OpenCode does.
pub async fn run(scratch: &Path, program: &str, args: &[String]) -> io::Result<std::convert::Infallible> {
    let password = std::env::var(BRIDGE_PASSWORD).map_err(io::Error::other)?;
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let (gate, shell) = gate::Gate::open(scratch)?;
    let api = Api {
        gate,
        port,
        authorization: format!("Basic {}", BASE64_STANDARD.encode(format!("opencode:{password}"))),
    };

    let mut command = std::process::Command::new(program);
    command.args(args).args(["--hostname=127.0.0.1", &format!("--port={port}")]);
    command
        .env("SHELL", shell)
        .env_remove(BRIDGE_PASSWORD)
        .env("OPENCODE_SERVER_PASSWORD", password)
        .env("OPENCODE_SERVER_USERNAME", "opencode");
    sys::die_with_parent(command.stdin(Stdio::piped()).stdout(Stdio::null()));
    let mut opencode = tokio::process::Command::from(command).spawn()?;

    let (lifeline, (sender, calls)) = (opencode.stdin.take(), mpsc::unbounded_channel());
    std::thread::spawn(move || {
        let lines = io::stdin().lock().lines().map_while(Result::ok);
        lines
            .filter_map(|line| serde_json::from_str::<Call>(&line).ok())
            .for_each(|call| drop(sender.send(call)));
        // This has it abort its work, save it and exit.
        drop(lifeline);
    });
    let status = tokio::select! {
        status = opencode.wait() => status?,
        // Without its events it would work on unrecorded.
        ended = api.relay(calls) => tokio::time::timeout(Duration::from_secs(5), opencode.wait()).await
            .unwrap_or_else(|_| ended.and(Err(io::Error::other("OpenCode closed its event stream"))))?,
    };
    std::process::exit(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
}

impl Api {
    async fn relay(self, mut calls: mpsc::UnboundedReceiver<Call>) -> io::Result<()> {
        while !matches!(tokio::time::timeout(KNOCK, self.request("/global/health", None)).await, Ok(Ok(_))) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        let response = self.request("/event", None).await?;
        let (status, mut events) = (response.status(), response.into_body());
        // Its events cannot be had again, so no call is made until they flow.
        let mut begin = Some(async move {
            while let Some(call) = calls.recv().await {
                let (is_long, made) = (call.long, tokio::spawn(self.clone().make(call)));
                if !is_long {
                    let _ = made.await;
                }
            }
        });
        let mut line = Vec::new();
        while let Some(frame) = events.frame().await {
            let bytes = frame.map_err(io::Error::other)?.into_data().unwrap_or_default();
            for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
                line.extend_from_slice(piece);
                if line.ends_with(b"\n")
                    && let Some(event) = std::mem::take(&mut line).strip_prefix(b"data:")
                {
                    io::stdout().write_all(&[b"{\"event\":", event.trim_ascii(), b"}\n"].concat())?;
                }
            }
            // A mistake in its configuration comes this way, and the first call gets the same answer.
            begin.take().map(tokio::spawn);
        }
        Err(io::Error::other(format!("OpenCode's event stream ended (status {status})")))
    }

    async fn make(self, Call { id, path, body, .. }: Call) {
        if self.gate.answer(&path, body.as_ref()) {
            return;
        }
        let exchange = async {
            let (head, body) = self.request(&path, body).await?.into_parts();
            io::Result::Ok((head.status.as_u16(), body.collect().await.map_err(io::Error::other)?.to_bytes()))
        };
        // With no reply it is on its way out, and its exit says the rest.
        let Ok((status, body)) = exchange.await else { return };
        let mut body = serde_json::from_slice(&body)
            .unwrap_or_else(|_| json!({"message": String::from_utf8_lossy(&body)}));
        match path.as_str() {
            "/config/providers" | "/agent" => drop_credentials(&mut body),
            "/config" => body = json!({"shell": body["shell"]}),
            _ => {}
        }
        let _ = writeln!(io::stdout(), "{}", json!({"id": id, "status": status, "body": body}));
    }

    async fn request(&self, path: &str, body: Option<Value>) -> io::Result<Response<Incoming>> {
        let request = if body.is_some() { Request::post(path) } else { Request::get(path) };
        let request = request
            .header(HOST, format!("127.0.0.1:{}", self.port))
            .header(AUTHORIZATION, &self.authorization);
        let body = Full::new(Bytes::from(body.map(|body| body.to_string()).unwrap_or_default()));
        let request =
            request.header(CONTENT_TYPE, "application/json").body(body).map_err(io::Error::other)?;
        let stream = tokio::net::TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).await?;
        crate::client::exchange(stream, request).await.map_err(io::Error::other)
    }
}

/// It lists providers and agents with their keys, which must not reach the keeper's log.
fn drop_credentials(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| !matches!(name.as_str(), "key" | "options" | "headers"));
            fields.values_mut().for_each(drop_credentials);
        }
        Value::Array(values) => values.iter_mut().for_each(drop_credentials),
        _ => {}
    }
}
