//! What OpenCode's errors and retries mean.

use abide_core::agent::Observation;
use abide_core::model::{Failure, FailureKind, Level, MINUTE_MS, Time, duration_label};
use serde_json::Value;

use super::bridge::error_text;
use crate::adapter::Output;
use crate::failures::kind_of_status;
use crate::json::Lenient;

/// OpenCode's own waits between tries are shorter than this. A longer one is a provider's `Retry-After`, which
/// OpenCode would sit out even if it were days.
const LONGEST_RETRY_WAIT_MS: u64 = MINUTE_MS;

/// A provider's reply holds one of these when an allowance is used up.
const USAGE_LIMIT_CODES: [&str; 3] = ["UsageLimitError", "usage_limit_reached", "insufficient_quota"];

pub(super) fn plain_failure(text: String) -> Failure {
    Failure { kind: FailureKind::Other, text }
}

pub(super) fn failure_in(error: &Value, out: &mut Output) -> Failure {
    let text = error_text(error);
    let reply = error["data"]["responseBody"].text();
    let is_used_up = USAGE_LIMIT_CODES.iter().any(|code| reply.contains(code));
    let kind = match (error["name"].text(), error["data"]["statusCode"].as_u64()) {
        ("MessageAbortedError", _) => {
            return plain_failure("OpenCode's turn was aborted from outside abide.".into());
        }
        ("MessageOutputLengthError", _) => {
            return plain_failure("The model reached its limit for one reply.".into());
        }
        ("ProviderAuthError", _) | (_, Some(401)) => {
            out.observe(Observation::Outdated);
            return plain_failure(format!(
                "OpenCode is not signed in ({text}). To go on, run `opencode auth login`."
            ));
        }
        ("APIError", _) if is_used_up => FailureKind::UsageLimit { resets_at: None },
        ("APIError", Some(status)) => kind_of_status(status),
        // With no status, the provider was not reached.
        ("APIError", None) => FailureKind::Passing,
        _ => FailureKind::Other,
    };
    Failure { kind, text }
}

/// A wait before the next try that is so long that it is a usage limit.
pub(super) struct LongWait {
    pub ends_at: Time,
    length_ms: u64,
}

impl LongWait {
    pub fn in_retry(retry: &Value, received_at: Option<Time>) -> Option<Self> {
        let ends_at = Time(retry["next"].as_f64()? as i64);
        let length_ms = ends_at.since(received_at?);
        if length_ms > LONGEST_RETRY_WAIT_MS { Some(Self { ends_at, length_ms }) } else { None }
    }

    /// Tells the user of a limit that OpenCode is left to sit out.
    pub fn report(&self, retry: &Value, out: &mut Output) {
        let message = retry["message"].text();
        let wait = duration_label(self.length_ms);
        out.warn(format!("A usage limit was reached: {message}. OpenCode tries again in {wait}."));
    }
}

pub(super) fn report_retry_of_subagent(retry: &Value, received_at: Option<Time>, out: &mut Output) {
    if let Some(wait) = LongWait::in_retry(retry, received_at) {
        wait.report(retry, out);
    } else if retry["attempt"] == 1 {
        let text = format!("A subagent's call to the model failed: {}. Retrying.", retry["message"].text());
        out.observe(Observation::Notice(Level::Info, text));
    }
}
