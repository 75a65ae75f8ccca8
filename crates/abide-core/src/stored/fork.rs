//! A thread that begins with a part of another's conversation.

use serde::{Deserialize, Serialize};

use super::{Conversation, Id, Message, ResponseSet, ResponseState, Time, Usage, is_default};

/// What is to be copied from the origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fork {
    pub origin: ForkOrigin,
    pub origin_dir: String,
    /// The origin's responses that are left out, though they come before the fork's point.
    #[serde(default, skip_serializing_if = "is_default")]
    pub left_out: ResponseSet,
    /// The time at that point.
    pub at: Time,
    pub conversation: Conversation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForkOrigin {
    pub thread: String,
    /// How many of its responses the fork has.
    pub responses: u32,
    /// Its last event before the fork's point. Copies keep their ids, so the fork numbers its events from here.
    pub last_event: Id,
}

/// A finished response, without its items.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CopiedResponse {
    pub id: Id,
    pub began_at: Time,
    pub ended_at: Time,
    pub worked_ms: u64,
    pub prompt: Option<Message>,
    pub state: ResponseState,
    pub error: Option<String>,
    pub usage: Usage,
}
