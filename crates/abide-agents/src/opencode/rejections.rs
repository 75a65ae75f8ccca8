//! When OpenCode is told to reject a request, it rejects all the others of that session too. So a rejection waits
//! until those are answered, and until no call beside it may be about to ask. The model loses no time by that,
//! since it goes on only when all its calls have ended.

use abide_core::model::Author;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::OpenCode;
use super::bridge::{ANSWER, post};
use crate::adapter::Output;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Rejection {
    key: String,
    by: Author,
    message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct RunningCall {
    by: Author,
    may_ask: bool,
}

impl OpenCode {
    /// Takes each update of a running call. Once one has said that it cannot ask, it is no longer waited for.
    pub(super) fn note_running_call(&mut self, call: &str, by: &Author, may_ask: bool) {
        let running =
            self.running_calls.entry(call.into()).or_insert(RunningCall { by: by.clone(), may_ask });
        running.may_ask &= may_ask;
    }

    pub(super) fn note_request_of_call(&mut self, call: Option<&str>, permission: &str, by: &Author) {
        if let Some(call) = call {
            // The request for a path outside the project comes ahead of that for the call itself.
            self.note_running_call(call, by, permission == "external_directory");
        }
        // While this request is open, OpenCode announces the end of no call.
        if permission == "doom_loop" {
            for running in self.running_calls.values_mut().filter(|running| running.by == *by) {
                running.may_ask = false;
            }
        }
    }

    pub(super) fn reject(
        &mut self,
        key: &str,
        call: Option<String>,
        by: Author,
        message: String,
        out: &mut Output,
    ) {
        if let Some(call) = call {
            self.note_running_call(&call, &by, false);
        }
        self.rejections.push(Rejection { key: key.into(), by, message });
        self.send_rejections(out);
    }

    pub(super) fn send_rejections(&mut self, out: &mut Output) {
        let is_ready = |rejection: &mut Rejection| {
            let has_open_request = self.requests.values().any(|pending| pending.by == rejection.by);
            let expects_request =
                self.running_calls.values().any(|running| running.by == rejection.by && running.may_ask);
            !has_open_request && !expects_request
        };
        let ready: Vec<Rejection> = self.rejections.extract_if(.., is_ready).collect();
        for rejection in &ready {
            // Only the first message of a session reaches its model, so each one holds them all.
            let of_session = ready.iter().filter(|other| other.by == rejection.by);
            let mut messages: Vec<&str> = of_session.map(|other| other.message.as_str()).collect();
            messages.dedup();
            let body = json!({"reply": "reject", "message": messages.join("\n")});
            post(ANSWER, &format!("/permission/{}/reply", rejection.key), body, out);
        }
    }

    pub(super) fn forget_rejections_that_deputy_has_sent(&mut self) {
        self.rejections.retain(|rejection| !self.deputy.take_answered(&rejection.key));
    }

    /// The adapter and its deputy may each have sent it.
    pub(super) fn forget_rejection(&mut self, key: &str) {
        self.rejections.retain(|rejection| rejection.key != key);
        self.deputy.take_answered(key);
    }

    pub(super) fn forget_rejections_for(&mut self, by: &Author) {
        self.rejections.retain(|rejection| rejection.by != *by);
        self.running_calls.retain(|_, running| running.by != *by);
    }
}
