//! The turns of the main session.

use abide_core::agent::Observation;
use abide_core::model::{Author, Failure, FailureKind, Id, Level};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::OpenCode;
use super::bridge::{ABORT, FIND_WINDOW, error_text, get, post};
use crate::adapter::Output;
use crate::json::Lenient;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Turn {
    /// Whether the model has been called since the last input. OpenCode says "idle" more than once, and a
    /// late one must not end the next turn.
    has_begun: bool,
    is_retrying: bool,
    failure: Option<Failure>,
}

fn plain_failure(text: String) -> Failure {
    Failure { kind: FailureKind::Other, text }
}

impl OpenCode {
    pub(super) fn mark_input_taken(&mut self, id: Id, out: &mut Output) {
        if !self.inputs.contains(&id) {
            return;
        }
        self.inputs.retain(|input| *input != id);
        let turn = self.turn.get_or_insert_default();
        turn.has_begun = false;
        out.observe(Observation::InputTaken(id));
    }

    pub(super) fn handle_input_refused(&mut self, id: Id, reason: String, out: &mut Output) {
        self.mark_input_taken(id, out);
        self.note_failure(plain_failure(reason));
        self.end_turn(out);
    }

    /// The first failure of a turn is the one that is reported.
    fn note_failure(&mut self, failure: Failure) {
        if let Some(turn) = &mut self.turn
            && turn.failure.is_none()
        {
            turn.failure = Some(failure);
        }
    }

    pub(super) fn handle_message(&mut self, info: &Value, by: &Author, out: &mut Output) {
        if info["role"] != "assistant" {
            return;
        }
        let session = info["sessionID"].text();
        let id = info["id"].text();
        // A message's state does not tell a new one from an old: when events lag, the first already shows
        // it finished.
        let previous = self.newest_messages.insert(session.into(), id.into());
        if previous.as_deref() == Some(id) {
            return;
        }
        // A compaction's summary is for the model.
        if info["summary"].is_true() {
            self.open_messages.remove(session);
        } else {
            self.open_messages.insert(session.into(), id.into());
        }
        if *by == Author::Agent {
            self.handle_model_called(info, out);
        } else {
            self.note_kind_of_child(session, info["agent"].string());
        }
    }

    fn handle_model_called(&mut self, info: &Value, out: &mut Output) {
        if self.turn.is_none() {
            if self.is_aborted {
                return self.forget_open_work(&Author::Agent, out);
            }
            out.observe(Observation::TurnBegan);
        }
        let turn = self.turn.get_or_insert_default();
        turn.has_begun = true;
        // An error that OpenCode goes on from, as it does by compacting, was not the end.
        turn.failure = None;

        let name = format!("{}/{}", info["providerID"].text(), info["modelID"].text());
        if self.model_seen.as_ref() != Some(&name) || self.context_window.is_none() {
            self.model_seen = Some(name.clone());
            get(FIND_WINDOW, "/config/providers", out);
            out.observe(Observation::Model { name, chosen: false });
        }
    }

    pub(super) fn handle_status(&mut self, status: &Value, out: &mut Output) {
        match status["type"].text() {
            "idle" => {
                self.is_aborted = false;
                self.end_turn(out);
            }
            "retry" => self.handle_retry(status, out),
            _ => {}
        }
    }

    fn handle_retry(&mut self, status: &Value, out: &mut Output) {
        let Some(turn) = &mut self.turn else { return };
        let text = format!("The call to the model failed: {}", status["message"].text());
        if !turn.is_retrying {
            turn.is_retrying = true;
            out.observe(Observation::Notice(Level::Info, format!("{text}. Retrying.")));
        }
        out.observe(Observation::Activity(Some(format!("{text}; retry {}", status["attempt"]))));
    }

    pub(super) fn end_retrying(&mut self, out: &mut Output) {
        if let Some(turn) = &mut self.turn
            && turn.is_retrying
        {
            turn.is_retrying = false;
            out.observe(Observation::Activity(None));
        }
    }

    pub(super) fn handle_error(&mut self, error: &Value, out: &mut Output) {
        // A message that cannot even be stored, as with an unknown model, fails with no sign but this.
        if self.turn.is_none() {
            for id in self.inputs.clone() {
                self.mark_input_taken(id, out);
            }
        }
        self.note_failure(failure_in(error, out));
        if self.turn.as_ref().is_some_and(|turn| !turn.has_begun) {
            self.end_turn(out);
        }
    }

    /// Aborting a session also aborts its background subagents.
    pub(super) fn interrupt(&mut self, out: &mut Output) {
        if let Some(turn) = &mut self.turn {
            turn.failure = Some(plain_failure("Stopped.".into()));
        }
        post(ABORT, &self.main_path("abort"), json!({}), out);
    }

    pub(super) fn handle_abort_reply(&mut self, out: &mut Output) {
        let had_turn = self.turn.is_some();
        self.end_turn(out);
        if had_turn && self.turn.is_none() {
            self.is_aborted = true;
        }
    }

    /// Ends the turn, unless it has neither begun nor failed.
    fn end_turn(&mut self, out: &mut Output) {
        let Some(turn) = self.turn.take_if(|turn| turn.has_begun || turn.failure.is_some()) else { return };
        self.forget_open_work(&Author::Agent, out);
        self.mark_reports_read(out);
        out.observe(turn.failure.map_or(Observation::TurnCompleted, Observation::TurnFailed));
    }
}

fn failure_in(error: &Value, out: &mut Output) -> Failure {
    let text = error_text(error);
    match (error["name"].text(), error["data"]["statusCode"].as_u64()) {
        ("MessageAbortedError", _) => plain_failure("OpenCode's turn was aborted from outside abide.".into()),
        ("ProviderAuthError", _) | (_, Some(401)) => {
            out.observe(Observation::Outdated);
            plain_failure(format!("OpenCode is not signed in ({text}). To go on, run `opencode auth login`."))
        }
        (_, Some(429)) => Failure { kind: FailureKind::UsageLimit { resets_at: None }, text },
        ("APIError", None | Some(408 | 502..=504 | 529)) => Failure { kind: FailureKind::Passing, text },
        _ => plain_failure(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message_begins_turn(opencode: &mut OpenCode, id: &str) -> bool {
        let mut out = Output::default();
        let message = json!({"id": id, "role": "assistant", "finish": "stop"});
        opencode.handle_message(&message, &Author::Agent, &mut out);
        out.observations.contains(&Observation::TurnBegan)
    }

    #[test]
    fn events_that_an_aborts_reply_overtook_begin_no_turn() {
        let mut opencode = OpenCode { turn: Some(Turn::default()), ..OpenCode::default() };
        opencode.interrupt(&mut Output::default());
        opencode.handle_abort_reply(&mut Output::default());
        assert!(!message_begins_turn(&mut opencode, "late"));
        opencode.handle_status(&json!({"type": "idle"}), &mut Output::default());
        assert!(message_begins_turn(&mut opencode, "new"));
    }
}
