//! What a thread's model knows at one point. A rewind and a fork each give a thread one of these.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{BriefingPoint, Context, EnvironmentRecord, Id, RunResult, Time, Todo, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    pub agent: String,
    /// How many responses it has.
    pub length: u32,
    /// The thread's other responses, which are no part of it.
    #[serde(skip_serializing_if = "is_default")]
    pub rewound: ResponseSet,
    /// Without a session, the next agent starts from a recap of those responses.
    #[serde(skip_serializing_if = "is_default")]
    pub session: Option<String>,
    /// It is set as long as the session has more than the conversation, and has yet to be forked.
    #[serde(skip_serializing_if = "is_default")]
    pub cut: Option<SessionCut>,
    /// It is set for a session that the thread comes back to. Any later turn there was made outside abide.
    #[serde(skip_serializing_if = "is_default")]
    pub known_until: Option<Time>,

    // These go with the agent, and so count only if the thread has had another since.
    #[serde(skip_serializing_if = "is_default")]
    pub environment: Option<EnvironmentRecord>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub effort: Option<String>,

    #[serde(skip_serializing_if = "is_default")]
    pub provider: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub todos: Vec<Todo>,
    #[serde(skip_serializing_if = "is_default")]
    pub context: Option<Context>,
    /// What the model had yet to be told.
    #[serde(skip_serializing_if = "is_default")]
    pub briefing: Vec<BriefingPoint>,
    #[serde(skip_serializing_if = "is_default")]
    pub results: Vec<RunResult>,
}

/// Where a fork of a session ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionCut {
    /// The first turn that began at this time or later is left out, with all that follows.
    pub at: Time,
    /// The ids of the wake-ups that the session had then. The fork must not fire them again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub wake_ups: Vec<String>,
}

/// Some of a thread's responses, as ranges of their ids, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ResponseSet(pub Vec<ResponseRange>);

/// It includes both its ends, neither of which need be a response's id.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ResponseRange {
    pub first: Id,
    pub last: Id,
}

impl ResponseSet {
    pub fn contains(&self, response: Id) -> bool {
        self.range_with(response).is_some()
    }

    pub(crate) fn range_with(&self, response: Id) -> Option<ResponseRange> {
        self.0.iter().copied().find(|range| (range.first..=range.last).contains(&response))
    }

    /// Returns the set with all from `first` to `last` added. It has none after `last`.
    pub(crate) fn with_tail(&self, first: Id, last: Id) -> Self {
        let first = self.range_with(first).map_or(first, |range| range.first);
        let mut ranges = self.0.clone();
        ranges.retain(|range| range.last < first);
        ranges.push(ResponseRange { first, last });
        Self(ranges)
    }
}
