//! The events with which a host tells its clients of every change.

use abide_core::view::Change;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// One server-sent event of the feed.
#[derive(Debug)]
pub enum FeedEvent {
    Update(Update),
    /// The cursor cannot be followed on from. The client loads afresh, and connects with the new cursor.
    Reset,
    Goodbye(Goodbye),
}

/// The data of the event `update`: one step from one whole state to the next.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Update {
    pub cursor: String,
    pub threads: Vec<ThreadUpdate>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ThreadUpdate {
    pub id: String,
    pub changes: Vec<Change>,
}

/// The data of the event `goodbye`: the host is leaving on purpose.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Goodbye {
    /// Whether the user stopped it. Otherwise agents work on, and a host is expected back.
    pub stopped: bool,
}
