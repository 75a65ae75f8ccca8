//! An agent's own history of a session: finding it, reading what abide did not see, and keeping a copy.

mod bookmark;
mod copying;
mod files;
mod lines;
mod listing;
mod reading;
mod wake_ups;

use abide_agents::{Protocol, Variables};
use abide_core::model::Mode;
use abide_core::problem::Result;
use serde::{Deserialize, Serialize};

pub use self::bookmark::Bookmark;
pub use self::copying::{CopyHistory, HistoryCopied, RestoreHistory};
pub use self::files::{AgentHistories, Session};
use self::files::{SessionFiles, format_of};
pub use self::listing::{Conversation, DescribeConversation, ListConversations};
pub use self::reading::{HistoryPiece, ReadHistory};
pub use self::wake_ups::RemoveWakeUps;
use crate::folder::Location;
use crate::serving::Serving;

#[derive(Serialize, Deserialize)]
pub struct InspectHistory(pub Session);

#[derive(Serialize, Deserialize)]
pub struct HistoryState {
    /// Whether a process has the session open. abide's own agent counts too.
    pub is_open: bool,
    /// Whether it has more than the journal does.
    pub has_unread: bool,
    pub has_copy: bool,
}

impl InspectHistory {
    pub(crate) fn serve(self, serving: &Serving) -> Result<HistoryState> {
        let mut files = SessionFiles::of(self.0, serving.home)?;
        Ok(HistoryState {
            is_open: files.is_open(),
            has_unread: files.has_unread(),
            has_copy: files.copies.exists(),
        })
    }
}

/// Gives the arguments that open a session in its agent's own terminal, with no wider rights than `mode` has.
#[derive(Serialize, Deserialize)]
pub struct FindTerminalArgs {
    pub protocol: Protocol,
    pub dir: String,
    pub env: Variables,
    pub command: Vec<String>,
    pub session: String,
    pub mode: Option<Mode>,
}

impl FindTerminalArgs {
    pub(crate) fn serve(self, _: &Serving) -> Result<Vec<String>> {
        let location = Location::of(&self.dir);
        let surroundings = location.surroundings(&self.env, &self.command);
        Ok((format_of(self.protocol)?.terminal_args)(&surroundings, &self.session, self.mode.as_ref()))
    }
}
