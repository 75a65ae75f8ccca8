//! The turns of the main session.

use abide_core::agent::Observation;
use abide_core::model::{Author, Failure, FailureKind, Id, Level, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::OpenCode;
use super::bridge::{ABORT, CHECK_STATUS, FIND_WINDOW, get, post, post_before};
use super::failures::{LongWait, failure_in, plain_failure};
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
    /// Whether the turn is being aborted for a usage limit, which is then its failure.
    is_at_limit: bool,
    /// The last message that was stored, until the model is called with it.
    waiting_message: Option<Id>,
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

    pub(super) fn mark_message_stored(&mut self, id: Id, out: &mut Output) {
        if self.inputs.contains(&id) {
            self.mark_input_taken(id, out);
            self.turn.get_or_insert_default().waiting_message = Some(id);
        }
    }

    /// OpenCode never answers a message that it stores while its last run is ending. This takes the statuses of the
    /// sessions that are not idle, which tell that from a late "idle". A message that is sent again is stored once.
    pub(super) fn restart_if_stranded(&mut self, statuses: &Value, out: &mut Output) {
        if !statuses[self.main_session()].is_null() {
            return;
        }
        let Some(turn) = self.turn.as_mut().filter(|turn| turn.failure.is_none()) else { return };
        let Some(input) = turn.waiting_message.take() else { return };
        let mut body = self.prompt_body(Vec::new());
        body["messageID"] = json!(self.message_id(input));
        post("again", &self.main_path("prompt_async"), body, out);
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
            self.handle_model_called_by_child(session, info["agent"].string());
        }
    }

    fn handle_model_called(&mut self, info: &Value, out: &mut Output) {
        if self.turn.is_none() {
            if self.is_aborted {
                return self.forget_open_work(&Author::Agent, out);
            }
            out.observe(Observation::TurnBegan);
        }
        self.agent_seen = info["agent"].string();
        let turn = self.turn.get_or_insert_default();
        turn.has_begun = true;
        turn.waiting_message = None;
        // An error that OpenCode goes on from, as it does by compacting, was not the end.
        turn.failure = None;

        let name = format!("{}/{}", info["providerID"].text(), info["modelID"].text());
        if self.model_seen.as_ref() != Some(&name) || self.context_window.is_none() {
            self.model_seen = Some(name.clone());
            get(FIND_WINDOW, "/config/providers", out);
            out.observe(Observation::Model { name, chosen: false });
        }
    }

    pub(super) fn handle_status(&mut self, status: &Value, received_at: Option<Time>, out: &mut Output) {
        match status["type"].text() {
            "idle" => {
                self.is_aborted = false;
                self.end_turn(out);
                if self.turn.as_ref().is_some_and(|turn| turn.waiting_message.is_some()) {
                    get(CHECK_STATUS, "/session/status", out);
                }
            }
            "retry" => {
                self.abandon_texts(&Author::Agent, out);
                match LongWait::in_retry(status, received_at) {
                    Some(wait) => self.handle_usage_limit(status, &wait, out),
                    None => self.handle_retry(status, out),
                }
            }
            "busy" => self.forget_usage_limit(),
            _ => {}
        }
    }

    /// Ends the turn, so that the thread pauses as it does for any agent's limit.
    fn handle_usage_limit(&mut self, retry: &Value, wait: &LongWait, out: &mut Output) {
        // An abort would take the subagents with it.
        if self.has_child_at_work() {
            return wait.report(retry, out);
        }
        let Some(turn) = self.turn.as_mut().filter(|turn| turn.failure.is_none()) else { return };
        let kind = FailureKind::UsageLimit { resets_at: Some(wait.ends_at) };
        turn.failure = Some(Failure { kind, text: retry["message"].text().into() });
        turn.is_at_limit = true;
        // A host that was away may read this after the wait, and must not abort the work that has gone on.
        post_before(wait.ends_at, ABORT, &self.main_path("abort"), json!({}), out);
    }

    /// OpenCode has sat the limit out before the abort could reach it.
    fn forget_usage_limit(&mut self) {
        if let Some(turn) = &mut self.turn
            && turn.is_at_limit
        {
            turn.is_at_limit = false;
            turn.failure = None;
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
            turn.is_at_limit = false;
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
    fn a_limit_that_opencode_has_sat_out_does_not_fail_the_turn() {
        let turn = Turn { has_begun: true, ..Turn::default() };
        let mut opencode = OpenCode { turn: Some(turn), ..OpenCode::default() };
        let mut out = Output::default();
        let retry = json!({"type": "retry", "attempt": 1, "message": "Later", "next": 3_600_000});
        for status in [retry, json!({"type": "busy"}), json!({"type": "idle"})] {
            opencode.handle_status(&status, Some(Time(0)), &mut out);
        }
        assert_eq!(out.observations, [Observation::TurnCompleted]);
        assert!(out.lines[0].contains(r#""before":3600000"#), "{:?}", out.lines);
    }

    #[test]
    fn events_that_an_aborts_reply_overtook_begin_no_turn() {
        let mut opencode = OpenCode { turn: Some(Turn::default()), ..OpenCode::default() };
        opencode.interrupt(&mut Output::default());
        opencode.handle_abort_reply(&mut Output::default());
        assert!(!message_begins_turn(&mut opencode, "late"));
        opencode.handle_status(&json!({"type": "idle"}), None, &mut Output::default());
        assert!(message_begins_turn(&mut opencode, "new"));
    }
}
