//! The API, over the home's Unix socket. A call that meets no host starts one, and one that loses its host
//! is made again under the same key.

use std::cell::Cell;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use abide_api::VERSION;
use abide_api::{CallerEnv, KEY_HEADER, OUTDATED_HEADER, VERSION_HEADER};
use abide_core::Problem;
use abide_host::config::Config;
use abide_host::{Options, Start, environment};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use hyper::{HeaderMap, Method, Request, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::failure::{Exit, Result};
use crate::starter::Starter;

/// A call that kills this many hosts in a row is not tried on another.
const MAX_TRIES: usize = 50;

/// A host that works answers in this time, even one that has just started and has logs to read.
const GRACE: Duration = Duration::from_secs(10);

pub struct Client {
    pub starter: Starter,
    has_connected: Cell<bool>,
    /// Whether to say so, once, if the host is not of this program's version.
    pub minds_version: Cell<bool>,
    /// When to stop waiting for a host that does not answer.
    deadline: Cell<Option<Instant>>,
}

/// A request that can be made any number of times.
pub struct ApiCall {
    method: Method,
    path: String,
    headers: Vec<(&'static str, String)>,
    body: Bytes,
}

impl ApiCall {
    pub fn get(path: String) -> Self {
        Self { method: Method::GET, path, headers: Vec::new(), body: Bytes::new() }
    }

    /// A call that changes something, under a key of its own.
    pub fn new(method: Method, path: String, body: &impl Serialize) -> Self {
        let body = serde_json::to_vec(body).expect("requests are plain data").into();
        let call = Self { method, body, ..Self::get(path) }.header(CONTENT_TYPE.as_str(), "application/json");
        call.header(KEY_HEADER, &uuid::Uuid::new_v4().to_string())
    }

    pub fn post(path: String, body: &impl Serialize) -> Self {
        Self::new(Method::POST, path, body)
    }

    pub fn upload(bytes: Vec<u8>) -> Self {
        Self { method: Method::POST, body: bytes.into(), ..Self::get("/api/uploads".into()) }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.retain(|(known, _)| *known != name);
        self.headers.push((name, value.into()));
        self
    }

    pub fn keyed(self, key: Option<&str>) -> Self {
        key.into_iter().fold(self, |call, key| call.header(KEY_HEADER, &escape(key)))
    }
}

/// `text` as one segment of a path, or as a header's value.
pub fn escape(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    utf8_percent_encode(text, ESCAPED).to_string()
}

pub fn thread_path(thread: &str, rest: &str) -> String {
    format!("/api/threads/{}{rest}", escape(thread))
}

pub fn own_env() -> Option<CallerEnv> {
    Some(CallerEnv(environment::lent()))
}

impl Client {
    pub fn new() -> Result<Self> {
        Ok(Self {
            starter: Starter::new()?,
            has_connected: Cell::new(false),
            minds_version: Cell::new(true),
            deadline: Cell::new(None),
        })
    }

    /// The first timeout that is given stands.
    pub fn give_up_after(&self, timeout: Option<Duration>) {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout.checked_add(GRACE)?));
        self.deadline.set(self.deadline.get().or(deadline));
    }

    pub async fn call<T: DeserializeOwned>(&self, call: &ApiCall) -> Result<T> {
        for _ in 0..MAX_TRIES {
            if let Some(reply) = self.call_on(self.connect().await?, call).await? {
                return Ok(reply);
            }
        }
        Err(Exit::Failed
            .because("the host keeps going away", format!("see {}", self.starter.home.log().display())))
    }

    /// `None` if there is no host. Starts none.
    pub async fn call_if_running<T: DeserializeOwned>(&self, call: &ApiCall) -> Result<Option<T>> {
        let Some(stream) = self.starter.connect() else { return Ok(None) };
        self.call_on(stream, call).await
    }

    async fn call_on<T: DeserializeOwned>(&self, stream: UnixStream, call: &ApiCall) -> Result<Option<T>> {
        let Some(body) = self.send(stream, call).await? else { return Ok(None) };
        Ok(body.collect().await.ok().map(|body| serde_json::from_slice(&body.to_bytes())).transpose()?)
    }

    /// The body of the reply as it comes, or `None` if the host went away.
    pub async fn stream(&self, call: &ApiCall) -> Result<Option<Incoming>> {
        self.send(self.connect().await?, call).await
    }

    fn mind_version(&self, headers: &HeaderMap) {
        let version =
            headers.get(VERSION_HEADER).and_then(|version| version.to_str().ok()).unwrap_or(VERSION);
        let why = match headers.get(OUTDATED_HEADER) {
            _ if version != VERSION => {
                format!("the host is version {version}, and this command is {VERSION}")
            }
            Some(outdated) if outdated == "true" => {
                "the host is older than the program that has replaced it".into()
            }
            _ => return,
        };
        if self.minds_version.replace(false) {
            eprintln!("abide: {why}. Run `abide host restart`, which no work notices.");
        }
    }

    async fn connect(&self) -> Result<UnixStream> {
        if let Some(stream) = self.starter.connect() {
            self.has_connected.set(true);
            return Ok(stream);
        }
        // A mistyped file is worth refusing a first start for, but not the return of a host that crashed.
        if !self.has_connected.replace(true) {
            Config::load(&self.starter.home)?;
        }
        self.starter.connect_or_start(&Options { start: Start::Look, port: None }).await
    }

    async fn send(&self, stream: UnixStream, call: &ApiCall) -> Result<Option<Incoming>> {
        let token = std::fs::read_to_string(self.starter.home.token()).map_err(|error| {
            Exit::Failed.because(
                format!("cannot read the host's token: {error}"),
                "end the host with SIGTERM; the next makes a new one",
            )
        })?;
        let mut request = Request::builder().method(&call.method).uri(&call.path);
        request = request.header(HOST, "localhost").header(AUTHORIZATION, format!("Bearer {}", token.trim()));
        request = call.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let request =
            request.body(Full::new(call.body.clone())).map_err(|error| Exit::Usage.because(error, ""))?;

        stream.set_nonblocking(true)?;
        let exchange = exchange(tokio::net::UnixStream::from_std(stream)?, request);
        let left =
            self.deadline.get().map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
        let reply = tokio::time::timeout(left, exchange).await.map_err(|_| {
            Exit::TimedOut.because(
                "the host does not answer",
                "if it is suspended, resume it; or kill it, which loses no work",
            )
        })?;
        reply.iter().for_each(|reply| self.mind_version(reply.headers()));
        match reply.map(Response::into_parts) {
            Ok((head, body)) if head.status.is_success() => Ok(Some(body)),
            Ok((_, body)) => match body.collect().await {
                Ok(body) => Err(serde_json::from_slice::<Problem>(&body.to_bytes())?.into()),
                Err(_) => Ok(None),
            },
            Err(_) => Ok(None),
        }
    }
}

/// One request, on a connection of its own.
pub async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    request: Request<Full<Bytes>>,
) -> hyper::Result<Response<Incoming>> {
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(hyper_util::rt::TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    sender.send_request(request).await
}
