//! Sending a request. Each has a connection of its own.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};

use super::CallError;
use super::call::ApiCall;
use super::reply::Reply;

/// An open connection to a host, which is good for one call.
pub struct Connection(UnixStream);

impl Connection {
    /// Fails if no host listens on `socket`.
    pub fn open(socket: &Path) -> io::Result<Self> {
        abide_sys::socket::connect(socket).map(Self)
    }

    /// Returns as soon as the head of the reply has come.
    pub async fn send(self, call: &ApiCall, token: &str) -> Result<Reply, CallError> {
        let request = call.to_request(token)?;
        self.0.set_nonblocking(true)?;
        let stream = tokio::net::UnixStream::from_std(self.0)?;
        match exchange(stream, request).await {
            Ok(response) => Ok(Reply(response)),
            Err(_) => Err(CallError::HostGone),
        }
    }
}

/// Makes one HTTP/1 request on `stream`, which may lead to any server.
pub async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    request: Request<Full<Bytes>>,
) -> hyper::Result<Response<Incoming>> {
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection.with_upgrades());
    sender.send_request(request).await
}
