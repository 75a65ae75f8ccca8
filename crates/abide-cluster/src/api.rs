//! Requests to a cluster's API, and what their failures mean to the user.

use std::fmt::Display;
use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use abide_core::problem::{Code, Problem, Result};
use futures_util::TryStreamExt;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HOST};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, Lines};
use tokio::net::UnixStream;
use tokio::time::timeout;
use tokio_util::io::StreamReader;

use crate::kubectl::{Kubectl, Namespace, Proxy, as_clause};

pub(crate) const REQUEST_PATIENCE: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: usize = 128 << 20;

/// One namespace of a cluster, as one host uses it.
pub struct Cluster {
    pub namespace: Namespace,
    /// Every object that this host makes has it as a label.
    pub(crate) host_id: String,
    proxy: Proxy,
    kubectl_by_hand: String,
    is_stale: AtomicBool,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    StatefulSet,
    Claim,
    Pod,
    Event,
}

/// Each line is an event with a `type` and an `object`.
pub(crate) type Watch = Lines<Pin<Box<dyn AsyncBufRead + Send>>>;

impl Cluster {
    /// This asks the cluster nothing yet.
    pub async fn open(kubectl: &Kubectl, namespace: Namespace, host_id: String) -> Result<Self> {
        let proxy = kubectl.start_proxy(&namespace.context).await?;
        Ok(Self {
            namespace,
            host_id,
            proxy,
            kubectl_by_hand: kubectl.by_hand(),
            is_stale: AtomicBool::new(false),
        })
    }

    /// Whether it has failed in a way that a corrected kubeconfig may mend. The proxy reads that only once.
    pub fn is_stale(&self) -> bool {
        self.is_stale.load(Ordering::Relaxed)
    }

    pub(crate) fn path_of(&self, kind: Kind) -> String {
        let (group, plural) = match kind {
            Kind::StatefulSet => ("apis/apps", "statefulsets"),
            Kind::Claim => ("api", "persistentvolumeclaims"),
            Kind::Pod => ("api", "pods"),
            Kind::Event => ("api", "events"),
        };
        format!("/{group}/v1/namespaces/{}/{plural}", self.namespace.name)
    }

    pub(crate) async fn get(&self, kind: Kind, name: &str) -> Result<Option<Value>> {
        let path = format!("{}/{name}", self.path_of(kind));
        unless_missing(self.call(Method::GET, &path, None).await)
    }

    /// `selector` is a parameter of the query, such as `labelSelector=a%3Db`.
    pub(crate) async fn list(&self, kind: Kind, selector: &str) -> Result<Vec<Value>> {
        let mut list = self.call(Method::GET, &format!("{}?{selector}", self.path_of(kind)), None).await?;
        Ok(list["items"].as_array_mut().map(std::mem::take).unwrap_or_default())
    }

    /// A mistyped field of the user's template is refused, where by default it would be dropped.
    pub(crate) async fn create(&self, kind: Kind, object: &Value) -> Result<Value> {
        self.call(Method::POST, &format!("{}?fieldValidation=Strict", self.path_of(kind)), Some(object)).await
    }

    /// Fails as [`Cluster::create`] would, and makes nothing.
    pub(crate) async fn try_out(&self, kind: Kind, object: &Value) -> Result<Value> {
        let path = format!("{}?fieldValidation=Strict&dryRun=All", self.path_of(kind));
        self.call(Method::POST, &path, Some(object)).await
    }

    /// `changes` is a JSON Patch. It gives `None` if there is no such object.
    pub(crate) async fn patch(&self, kind: Kind, name: &str, changes: &Value) -> Result<Option<Value>> {
        let path = format!("{}/{name}?fieldValidation=Strict", self.path_of(kind));
        unless_missing(self.call(Method::PATCH, &path, Some(changes)).await)
    }

    /// It never forces anything, so a pod on a silent node stays until that node has ended it.
    pub(crate) async fn delete(&self, kind: Kind, name: &str) -> Result<()> {
        let path = format!("{}/{name}", self.path_of(kind));
        unless_missing(self.call(Method::DELETE, &path, None).await).map(drop)
    }

    /// It does nothing if the pod has changed since it was read.
    pub(crate) async fn delete_unchanged_pod(&self, name: &str, pod: &Value) {
        let options =
            serde_json::json!({"preconditions": {"resourceVersion": pod["metadata"]["resourceVersion"]}});
        let _ =
            self.call(Method::DELETE, &format!("{}/{name}", self.path_of(Kind::Pod)), Some(&options)).await;
    }

    /// The pod as it is now, if there is one, and the version from which to watch it.
    pub(crate) async fn find_pod(&self, name: &str) -> Result<(Option<Value>, String)> {
        let path = format!("{}?fieldSelector=metadata.name%3D{name}", self.path_of(Kind::Pod));
        let list = self.call(Method::GET, &path, None).await?;
        let version = list["metadata"]["resourceVersion"].as_str().unwrap_or_default();
        Ok((list["items"].get(0).cloned(), version.into()))
    }

    pub(crate) async fn watch_pod(&self, name: &str, version: &str) -> Result<Watch> {
        let query = format!("watch=true&resourceVersion={version}&fieldSelector=metadata.name%3D{name}");
        let path = format!("{}?{query}", self.path_of(Kind::Pod));
        let body = self.in_time(self.send(Method::GET, &path, None)).await?.into_body();
        let reader = StreamReader::new(body.into_data_stream().map_err(io::Error::other));
        Ok((Box::pin(reader) as Pin<Box<dyn AsyncBufRead + Send>>).lines())
    }

    pub(crate) async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        let called = self.in_time(async {
            let reply = self.read(self.send(method, path, body).await?).await?;
            serde_json::from_slice(&reply).map_err(|_| self.no_answer("what answers is no Kubernetes"))
        });
        called.await
    }

    async fn in_time<T>(&self, request: impl Future<Output = Result<T>>) -> Result<T> {
        let silence = |_| self.no_answer(format!("nothing has come in {} s", REQUEST_PATIENCE.as_secs()));
        timeout(REQUEST_PATIENCE, request).await.map_err(silence)?
    }

    pub(crate) async fn connect(&self) -> Result<UnixStream> {
        UnixStream::connect(&self.proxy.socket).await.map_err(|_| self.no_answer("kubectl has ended"))
    }

    async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Response<Incoming>> {
        let content_type =
            if method == Method::PATCH { "application/json-patch+json" } else { "application/json" };
        let request = Request::builder().method(method).uri(path).header(HOST, "localhost");
        let body = Full::new(Bytes::from(body.map(Value::to_string).unwrap_or_default()));
        let request = request.header(CONTENT_TYPE, content_type).body(body).map_err(io::Error::other)?;

        let stream = TokioIo::new(self.connect().await?);
        let sent = async {
            let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
            tokio::spawn(connection);
            sender.send_request(request).await
        };
        let response = sent.await.map_err(|error| self.no_answer(error))?;
        let status = response.status();
        if status.is_success() {
            Ok(response)
        } else {
            Err(self.refusal(status, &self.read(response).await?))
        }
    }

    async fn read(&self, response: Response<Incoming>) -> Result<Bytes> {
        let body = Limited::new(response.into_body(), MAX_REPLY_BYTES).collect().await;
        Ok(body.map_err(|error| self.no_answer(error))?.to_bytes())
    }

    /// The cluster answers with a `Status` in JSON. What the proxy says of its own failures is plain text.
    pub(crate) fn refusal(&self, status: StatusCode, body: &[u8]) -> Problem {
        let parsed: Value = serde_json::from_slice(body).unwrap_or_default();
        let Some(message) = parsed["message"].as_str().map(as_clause) else {
            let text = as_clause(&String::from_utf8_lossy(body));
            return self.no_answer(if text.is_empty() { status.to_string() } else { text });
        };
        let refused = |hint: &str| Code::Setup.problem(format!("the cluster refuses: {message}"), hint);
        match status {
            StatusCode::UNAUTHORIZED => {
                self.is_stale.store(true, Ordering::Relaxed);
                Code::Setup.problem("the cluster does not accept your sign-in", self.hint_to_try_kubectl())
            }
            StatusCode::FORBIDDEN if message.contains("quota") => {
                refused("archive threads that you no longer need, or have the quota raised")
            }
            StatusCode::FORBIDDEN if message.contains(" cannot ") => refused(HINT_AT_ROLE),
            StatusCode::NOT_FOUND => {
                Code::NotFound.problem(message, "make that, or correct the machine in config.toml")
            }
            _ if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
                Code::Unreachable.problem(message, self.hint_to_try_kubectl())
            }
            _ => refused("correct the machine in config.toml, or its template"),
        }
    }

    pub(crate) fn no_answer(&self, why: impl Display) -> Problem {
        self.is_stale.store(true, Ordering::Relaxed);
        Code::Unreachable.problem(format!("the cluster does not answer ({why})"), self.hint_to_try_kubectl())
    }

    fn hint_to_try_kubectl(&self) -> String {
        format!("see that `{}` works", self.kubectl_line("get pods"))
    }

    /// A command for the user to run.
    pub fn kubectl_line(&self, words: &str) -> String {
        let Namespace { context, name } = &self.namespace;
        format!("{} --context {context} -n {name} {words}", self.kubectl_by_hand)
    }
}

pub(crate) const HINT_AT_ROLE: &str =
    "have the cluster's owner give you the role in abide's deploy/role.yaml";

fn unless_missing(reply: Result<Value>) -> Result<Option<Value>> {
    match reply {
        Err(problem) if problem.code == Code::NotFound => Ok(None),
        reply => reply.map(Some),
    }
}
