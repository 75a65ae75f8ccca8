//! How events, and the things that they make, are numbered.
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The number of an event in its thread. Whatever an event brings into being (a message, a response, an
/// item, a text) is known by that event's number.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
pub struct Id(pub u64);

impl Id {
    /// This comes after every real id, so a search for what lies before it starts from the newest.
    pub const END: Id = Id(u64::MAX);
}

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
