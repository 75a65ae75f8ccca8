//! Reading a reply.

use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};
use hyper::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncWrite};

use super::CallError;
use super::events::EventStream;
use crate::{INDEXING_HEADER, OUTDATED_HEADER, VERSION_HEADER};

/// A reply whose head has come. It may be a success or a refusal.
pub struct Reply(pub(super) Response<Incoming>);

/// The body of a reply, which may still be on its way.
pub struct ReplyBody(Response<Incoming>);

impl Reply {
    pub fn host_version(&self) -> Option<&str> {
        self.0.headers().get(VERSION_HEADER)?.to_str().ok()
    }

    /// Whether the host's program has been replaced since the host started.
    pub fn is_host_outdated(&self) -> bool {
        self.0.headers().get(OUTDATED_HEADER).is_some_and(|outdated| outdated == "true")
    }

    /// Whether a search has left out text that is yet to be indexed.
    pub fn is_indexing(&self) -> bool {
        self.0.headers().contains_key(INDEXING_HEADER)
    }

    /// Returns the body of a success, and turns a refusal into [`CallError::Refused`].
    pub async fn into_body(self) -> Result<ReplyBody, CallError> {
        let is_success = self.0.status().is_success() || self.0.status() == StatusCode::SWITCHING_PROTOCOLS;
        let body = ReplyBody(self.0);
        if is_success {
            return Ok(body);
        }
        let problem = body.json().await?;
        Err(CallError::Refused(problem))
    }
}

impl ReplyBody {
    pub async fn bytes(self) -> Result<Bytes, CallError> {
        match self.0.into_body().collect().await {
            Ok(collected) => Ok(collected.to_bytes()),
            Err(_) => Err(CallError::HostGone),
        }
    }

    pub async fn json<T: DeserializeOwned>(self) -> Result<T, CallError> {
        let bytes = self.bytes().await?;
        Ok(serde_json::from_slice(&bytes)?)
    }

    pub fn events(self) -> EventStream {
        EventStream::new(self.0.into_body())
    }

    /// Returns the connection itself, for a reply that has switched it to another protocol.
    pub async fn into_connection(self) -> Result<impl AsyncRead + AsyncWrite + Unpin, CallError> {
        hyper::upgrade::on(self.0).await.map(TokioIo::new).map_err(|_| CallError::HostGone)
    }
}
