//! Which failures of a model's API are worth trying again.

use abide_core::model::FailureKind;

/// What an HTTP status means, when the agent itself says nothing more about the failure.
///
/// A 429 alone is a rate limit that passes in moments. Only the agent can tell that an allowance is used up.
pub fn kind_of_status(status: u64) -> FailureKind {
    match status {
        // These two say that the server will never do what was asked.
        501 | 505 => FailureKind::Other,
        408 | 429 | 500..=599 => FailureKind::Passing,
        _ => FailureKind::Other,
    }
}
