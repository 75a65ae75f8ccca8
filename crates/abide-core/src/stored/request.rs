//! A request's way from the agent to the user, and its answer's way back.
use serde::{Deserialize, Serialize};

use super::{Answer, Ask, Author, Body, Item, Settled, is_default};

/// A request, from when it is asked until its answer has had its effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub item: Item,
    /// The asking process's name for it. It is `None` once that process is dead, so that no answer can reach
    /// a later process that uses the same name.
    pub key: Option<String>,
    /// The key of the tool call that waits for it.
    pub call: Option<String>,
    /// This is equal for requests to do the same thing in the same place. For a trust request it is the
    /// digests of the code that was shown, with spaces between them.
    pub fingerprint: String,
    /// Whether its answer may have reached the agent.
    pub sent: bool,
    /// Whether it is a question that no process waits for, and whose answer is sent as a message.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_async: bool,
    /// Whether it is about something in the agent's memory that no turn waits for. It then outlives any turn,
    /// and ends with that agent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_standalone: bool,
}

impl Request {
    pub fn ask(&self) -> &Ask {
        match &self.item.body {
            Body::Request(ask) => ask,
            _ => unreachable!("a request is made with its own item"),
        }
    }

    /// Whether a living agent process waits for it.
    pub(crate) fn has_live_asker(&self) -> bool {
        self.key.is_some()
    }

    /// Whether some work cannot go on without its answer.
    pub(crate) fn is_blocking(&self) -> bool {
        !self.is_async && !self.is_standalone
    }

    pub fn is_open(&self) -> bool {
        self.ask().settled.is_none()
    }

    pub fn answer(&self) -> Option<&Answer> {
        match &self.ask().settled {
            Some(Settled::Answered(answer)) => Some(answer),
            _ => None,
        }
    }
}

/// An answer that outlived the agent it was meant for. It settles, once, the same request from the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StandingAnswer {
    pub fingerprint: String,
    pub by: Author,
    pub answer: Answer,
}
