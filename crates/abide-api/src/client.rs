//! A client of the API, over a home's Unix socket.
//!
//! Open a [`Connection`], send one [`ApiCall`] on it, and read the [`Reply`]. The client never starts a host
//! and never repeats a call. It reports [`CallError::HostGone`], and leaves that choice to its caller.

mod call;
mod connection;
mod events;
mod reply;

use abide_core::Problem;
pub use hyper::Method;

pub use self::call::{ApiCall, escape, thread_path};
pub use self::connection::{Connection, exchange};
pub use self::events::EventStream;
pub use self::reply::{Reply, ReplyBody};

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The connection ended before the whole reply had come. The call may or may not have taken effect,
    /// and the same [`ApiCall`] can be sent to the next host.
    #[error("the host went away")]
    HostGone,
    /// The host answered with an error.
    #[error(transparent)]
    Refused(Problem),
    /// The call's path, or one of its headers, cannot be sent in HTTP.
    #[error(transparent)]
    InvalidCall(#[from] hyper::http::Error),
    /// The reply is not what this version of the API expects.
    #[error("cannot read the host's reply: {0}")]
    UnreadableReply(Box<dyn std::error::Error + Send + Sync>),
    /// This process could not use its end of the socket.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<serde_json::Error> for CallError {
    fn from(error: serde_json::Error) -> Self {
        CallError::UnreadableReply(error.into())
    }
}
