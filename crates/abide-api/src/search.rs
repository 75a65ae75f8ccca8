//! Searching all threads.

use abide_core::model::{Id, Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A search's reply has this header if some text has yet to be indexed, and so was not searched.
pub const INDEXING_HEADER: &str = "abide-indexing";

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SearchHit {
    /// The id of the hit's thread, which `title`, `project` and `archived` describe.
    pub thread: String,
    pub title: String,
    pub project: String,
    pub archived: bool,
    pub response: Id,
    /// The item that holds the match. It is null if the match is in the response's prompt.
    pub item: Option<Id>,
    /// Whether the match is in the title that the thread was given. `response` is then its newest.
    #[serde(default)]
    pub in_title: bool,
    /// Whether a rewind has taken that response out of the conversation.
    #[serde(default)]
    pub rewound: bool,
    pub at: Time,
    /// One line around the match. `before`, `matched` and `after` are the same line in three parts.
    pub snippet: String,
    pub before: String,
    pub matched: String,
    pub after: String,
}
