//! Reading the feed's server-sent events.

use futures_util::StreamExt;
use hyper::body::Incoming;
use sse_stream::{Sse, SseStream};

use super::CallError;
use crate::FeedEvent;

pub struct EventStream(SseStream<Incoming>);

impl EventStream {
    pub(super) fn new(body: Incoming) -> Self {
        Self(SseStream::new(body))
    }

    /// Waits for the next event. Returns `None` once the connection has ended, in order or not. An event
    /// that was cut off by that end is dropped.
    pub async fn next(&mut self) -> Result<Option<FeedEvent>, CallError> {
        loop {
            let raw = match self.0.next().await {
                Some(Ok(raw)) => raw,
                None | Some(Err(sse_stream::Error::Body(_))) => return Ok(None),
                Some(Err(error)) => return Err(CallError::UnreadableReply(error.into())),
            };
            if let Some(event) = decode(&raw)? {
                return Ok(Some(event));
            }
        }
    }
}

/// Returns `None` for any other event, such as one that a later version has added.
fn decode(raw: &Sse) -> serde_json::Result<Option<FeedEvent>> {
    let data = raw.data.as_deref().unwrap_or_default();
    let event = match raw.event.as_deref() {
        Some("update") => FeedEvent::Update(serde_json::from_str(data)?),
        Some("reset") => FeedEvent::Reset,
        Some("goodbye") => FeedEvent::Goodbye(serde_json::from_str(data)?),
        _ => return Ok(None),
    };
    Ok(Some(event))
}
