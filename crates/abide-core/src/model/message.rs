//! What is said to the agent.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{BriefingPoint, Excerpt, Id, Note, Time, is_default};

pub const MAX_TEXT_BYTES: usize = 4 << 20;
pub const MAX_ATTACHMENTS: usize = 20;
pub const MAX_ATTACHMENT_BYTES: u64 = 32 << 20;
pub const MAX_QUEUED: usize = 1000;

/// A message as the user hands it over.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    pub text: String,
    pub attachments: Vec<Attachment>,
    pub steer: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: Id,
    pub text: Excerpt,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attachments: Vec<Attachment>,
    /// Whether it may join a running turn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub steer: bool,
}

/// A file that the host has stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Attachment {
    /// The SHA-256 of its content.
    pub id: String,
    pub name: String,
    pub media_type: String,
    pub bytes: u64,
}

/// One input, written once to one agent process. It is kept until its turn is over, since only then is
/// the agent sure to have saved it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub id: Id,
    pub written_at: Time,
    pub messages: Vec<Message>,
    pub briefing: Vec<BriefingPoint>,
    /// The note to record at the agent's first sign of this input.
    pub note: Option<Note>,
    pub steer: bool,
    pub taken: bool,
}
