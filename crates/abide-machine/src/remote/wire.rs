//! What the two ends of a link say to each other.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use abide_core::problem::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::interface::AnyReply;

/// Requests are abide's own types, so both ends have to be the same version of it.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The machine's first line is this, its version, a space, and a [`Greeting`].
pub const GREETING_MARK: &str = "ABIDE-MACHINE ";

/// This is room for the longest output of a tool, even if JSON has to escape much of it.
const MAX_MESSAGE_BYTES: u32 = 256 << 20;
/// A longer message is read on another thread, so that it holds up nobody.
const SHORT_MESSAGE_BYTES: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub home: PathBuf,
    pub now_ms: i64,
}

/// If it has a stream, that follows it.
#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub outcome: Result<AnyReply>,
    pub has_stream: bool,
}

/// A message is its length in four bytes, and its JSON.
pub async fn send(stream: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    let mut bytes = vec![0; 4];
    serde_json::to_writer(&mut bytes, message)?;
    let length = u32::try_from(bytes.len() - 4).map_err(|_| too_long())?;
    bytes[..4].copy_from_slice(&length.to_be_bytes());
    stream.write_all(&bytes).await
}

pub async fn receive<T: DeserializeOwned + Send + 'static>(
    stream: &mut (impl AsyncRead + Unpin),
) -> io::Result<T> {
    let length = stream.read_u32().await?;
    if length > MAX_MESSAGE_BYTES {
        return Err(too_long());
    }
    let mut json = Vec::new();
    if stream.take(length.into()).read_to_end(&mut json).await? < length as usize {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    let is_short = json.len() <= SHORT_MESSAGE_BYTES;
    let parse =
        move || serde_json::from_slice(&json).map_err(|error| io::Error::new(ErrorKind::InvalidData, error));
    if is_short { parse() } else { tokio::task::spawn_blocking(parse).await? }
}

fn too_long() -> io::Error {
    io::Error::new(
        ErrorKind::InvalidData,
        format!("a message is over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20),
    )
}
