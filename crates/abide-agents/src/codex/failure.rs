//! What the error of a failed turn means.

use abide_core::agent::Observation;
use abide_core::model::{Failure, FailureKind};
use serde_json::Value;

use super::Codex;
use super::session::SIGNED_OUT;
use crate::adapter::Output;
use crate::failures::kind_of_status;
use crate::json::Lenient;

impl Codex {
    pub(super) fn failure_in(&self, error: &Value, out: &mut Output) -> Failure {
        let text = error_text(error);
        // The information is a name alone, or an object whose one field has the name and holds the details.
        let info = &error["codexErrorInfo"];
        let (name, status) = match info.fields().next() {
            Some((name, details)) => (name.as_str(), details["httpStatusCode"].as_u64()),
            None => (info.text(), None),
        };
        let kind = match (name, status) {
            ("unauthorized", _) | (_, Some(401)) => {
                out.observe(Observation::Outdated);
                return Failure { kind: FailureKind::Other, text: format!("{SIGNED_OUT} ({text})") };
            }
            (_, Some(status)) => kind_of_status(status),
            ("usageLimitExceeded", _) => FailureKind::UsageLimit { resets_at: self.limit_resets_at },
            (
                "apiKeySpendLimitExceeded" | "projectSpendLimitExceeded" | "organizationSpendLimitExceeded",
                _,
            ) => FailureKind::UsageLimit { resets_at: None },
            (
                "rateLimitExceeded"
                | "serverOverloaded"
                | "internalServerError"
                | "flexUnavailable"
                | "policyCapacityUnavailable",
                _,
            ) => FailureKind::Passing,
            // With no status, the server was never reached.
            (
                "httpConnectionFailed"
                | "responseStreamConnectionFailed"
                | "responseStreamDisconnected"
                | "responseTooManyFailedAttempts",
                _,
            ) => FailureKind::Passing,
            _ if text.starts_with("stream disconnected") => FailureKind::Passing,
            _ => FailureKind::Other,
        };
        Failure { kind, text }
    }
}

/// Returns all that an error says to the user.
pub(super) fn error_text(error: &Value) -> String {
    let parts =
        [&error["message"], &error["additionalDetails"], &error["misalignment"]["detailedExplanation"]];
    let texts: Vec<&str> = parts.into_iter().filter_map(Value::as_str).collect();
    texts.join("\n")
}
