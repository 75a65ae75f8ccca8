//! The things that a thread is made of. Events hold them, so their serialized form is a promise.

mod alert;
mod briefing;
mod continuation;
mod delegation;
mod history_entry;
mod item;
mod job;
mod message;
mod mode;
mod process;
mod request;
mod response;
mod settings;
mod snapshot;
mod subagent;
mod text;
mod time;
mod trust;

pub use alert::*;
pub use briefing::*;
pub use continuation::*;
pub use delegation::*;
pub use history_entry::*;
pub use item::*;
pub use job::*;
pub use message::*;
pub use mode::*;
pub use process::*;
pub use request::*;
pub use response::*;
use serde::{Deserialize, Serialize};
pub use settings::*;
pub use snapshot::*;
pub use subagent::*;
pub use text::*;
pub use time::*;
pub use trust::*;
use utoipa::ToSchema;

/// The number of an event in its thread. Whatever an event brings into being (a message, a response, an
/// item, a text) is known by that event's number.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
pub struct Id(pub u64);

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// Keeps empty fields out of the journal.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
