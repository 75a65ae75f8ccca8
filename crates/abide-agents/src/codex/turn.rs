//! The turns of the main conversation.

use abide_core::agent::Observation;
use abide_core::model::{Author, Context, Failure, FailureKind, Id, Level, Mode, Time, Usage};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::failure::error_text;
use super::{Codex, START_TURN};
use crate::adapter::{Files, Output};
use crate::attachments::MessageContent;
use crate::json::Lenient;
use crate::rpc::Outcome;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Turn {
    /// It is `None` until Codex says it. The reply that starts a compaction does not.
    id: Option<String>,
    is_retrying: bool,
    /// The last error that Codex did not retry.
    #[serde(default)]
    error: Option<String>,
}

pub(super) fn input_items(content: MessageContent, files: &dyn Files) -> Vec<Value> {
    let mut items = Vec::new();
    for image in content.images {
        items.push(json!({"type": "localImage", "path": files.path(image.attachment).to_string_lossy()}));
    }
    for text in content.texts {
        items.push(json!({"type": "text", "text": text}));
    }
    items
}

impl Codex {
    /// A continuation is an injected notice and a turn with no input, so it leaves no user's message.
    pub(super) fn send_input(
        &mut self,
        id: Id,
        briefing: Option<String>,
        items: Vec<Value>,
        steer: bool,
        out: &mut Output,
    ) {
        let client_id = format!("{}{id}", self.input_prefix);
        self.inputs.push((id, steer));
        if let Some(thread) = &self.main_thread {
            out.observe(Observation::Session(thread.clone()));
        }
        if let Some(mut briefing) = briefing {
            // With no message, only the briefing can show in the history that the input was saved.
            if items.is_empty() {
                briefing.push_str(&format!("\n\n({client_id})"));
            }
            self.inject(&Author::Agent, &briefing, out);
        }

        let purpose = format!("{START_TURN}:{id}");
        let is_compact_command = matches!(items.as_slice(), [only] if only["text"] == "/compact");
        if steer {
            // A steer that fails, or is accepted and dropped, is still among the inputs when the turn ends.
            let turn_id = self.turn_id().unwrap_or_default();
            let params = json!({"expectedTurnId": turn_id, "input": items, "clientUserMessageId": client_id});
            self.request_on_thread("steer", "turn/steer", &Author::Agent, params, out);
        } else if is_compact_command {
            self.request_on_thread(&purpose, "thread/compact/start", &Author::Agent, json!({}), out);
        } else {
            let message_id = if items.is_empty() { None } else { Some(client_id) };
            self.start_turn(&purpose, json!({"clientUserMessageId": message_id, "input": items}), out);
        }
    }

    /// Returns the input of this process whose client id is somewhere in `text`.
    pub(super) fn input_named_in(&self, text: &str) -> Option<Id> {
        let (_, after_prefix) = text.split_once(&self.input_prefix)?;
        let digits = after_prefix.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse().ok().map(Id)
    }

    fn turn_id(&self) -> Option<&str> {
        self.turn.as_ref()?.id.as_deref()
    }

    pub(super) fn is_turn_running_or_starting(&self) -> bool {
        self.turn.is_some() || !self.inputs.is_empty()
    }

    pub(super) fn start_turn(&mut self, purpose: &str, mut params: Value, out: &mut Output) {
        // Background work can keep an outdated process alive, and its turns must not keep a wider mode.
        if self.is_outdated {
            self.policy().apply_to_turn(&mut params);
        }
        let collaboration_mode = if self.consent.is_in(Mode::Plan) { "plan" } else { "default" };
        let settings =
            json!({"model": self.model.as_deref().unwrap_or_default(), "reasoning_effort": self.effort});
        params["collaborationMode"] = json!({"mode": collaboration_mode, "settings": settings});
        self.request_on_thread(purpose, "turn/start", &Author::Agent, params, out);
    }

    /// The reply is a sign of the turn, though no proof that the input is saved: that is looked for in the history.
    pub(super) fn handle_turn_reply(&mut self, input: Id, outcome: Outcome, out: &mut Output) {
        self.mark_input_taken(input, out);
        match outcome {
            Ok(_) if self.turn.is_none() => self.turn = Some(Turn::default()),
            Ok(_) => {}
            // An empty input is refused during a turn, which has the injected notice all the same.
            Err(error) if self.turn.is_some() && error["message"].text().contains("EmptyInput") => {}
            Err(error) => {
                self.is_interrupting = false;
                let text = error["message"].text().into();
                out.observe(Observation::TurnFailed(Failure { kind: FailureKind::Other, text }));
            }
        }
    }

    pub(super) fn mark_input_taken(&mut self, id: Id, out: &mut Output) {
        for (taken, _is_steer) in self.inputs.extract_if(.., |(waiting, _)| *waiting == id) {
            out.observe(Observation::InputTaken(taken));
        }
    }

    pub(super) fn handle_turn_started(&mut self, id: &str, out: &mut Output) {
        if self.turn.is_none() {
            out.observe(Observation::TurnBegan);
        }
        self.turn = Some(Turn { id: Some(id.into()), ..Turn::default() });
        self.report_model(out);
        self.mark_reports_seen();
        if self.is_interrupting {
            self.is_interrupting = false;
            self.interrupt(out);
        }
    }

    pub(super) fn interrupt(&mut self, out: &mut Output) {
        // Left active, the goal would take the stopped work up again after the next turn or the next resume.
        if self.has_active_goal {
            self.request_on_thread(
                "pause",
                "thread/goal/set",
                &Author::Agent,
                json!({"status": "paused"}),
                out,
            );
        }
        match self.turn_id() {
            Some(id) => {
                let params = json!({"turnId": id});
                self.request_on_thread("interrupt", "turn/interrupt", &Author::Agent, params, out);
            }
            None => self.is_interrupting = self.is_turn_running_or_starting(),
        }
    }

    pub(super) fn handle_turn_completed(&mut self, turn: &Value, out: &mut Output) {
        let error = self.turn.take().and_then(|ended| ended.error);
        if let Some(error) = error
            && turn["error"].is_null()
        {
            out.warn(error);
        }
        if self.mode_of_turn.is_some() {
            self.mode_of_turn = None;
            self.report_running_mode(out);
        }
        let status = turn["status"].text();
        self.close_calls_of_turn(&Author::Agent, status == "interrupted", out);
        let ending = match status {
            "completed" => Observation::TurnCompleted,
            // Codex interrupts a turn itself when its reviewer has denied too much, and then says why.
            "interrupted" if turn["error"].is_null() => Observation::TurnFailed(Failure {
                kind: FailureKind::Other,
                text: "Codex's turn was interrupted from outside abide.".into(),
            }),
            _ => Observation::TurnFailed(self.failure_in(&turn["error"], out)),
        };
        out.observe(ending);
        for (id, _) in self.inputs.extract_if(.., |(_, is_steer)| *is_steer) {
            out.observe(Observation::InputDropped(id));
        }
        if status == "completed" {
            self.mark_seen_reports_read(out);
            self.deliver_reports(out);
        } else {
            self.park_reports(out);
        }
    }

    /// An error that is not retried usually fails its turn, which then shows it. So it waits for the turn's end.
    pub(super) fn handle_error(&mut self, error: &Value, out: &mut Output) {
        let text = error_text(error);
        let unshown = match &mut self.turn {
            Some(turn) => turn.error.replace(text),
            None => Some(text),
        };
        if let Some(text) = unshown {
            out.warn(text);
        }
    }

    /// Work can go on once the last of the limits that are used up has been reset.
    pub(super) fn handle_rate_limits(&mut self, limits: &Value, out: &mut Output) {
        self.notices.show_limit(&limits["primary"], out);
        self.notices.show_limit(&limits["secondary"], out);
        let is_used_up = |limit: &&Value| limit["usedPercent"].as_f64().is_some_and(|used| used >= 100.0);
        let used_up = [&limits["primary"], &limits["secondary"]].into_iter().filter(is_used_up);
        let last_reset_seconds = used_up.filter_map(|limit| limit["resetsAt"].as_i64()).max();
        self.limit_resets_at = last_reset_seconds.map(|seconds| Time(seconds.saturating_mul(1000)));
    }

    pub(super) fn handle_retry(&mut self, error: &Value, out: &mut Output) {
        let Some(turn) = &mut self.turn else { return };
        if !turn.is_retrying {
            turn.is_retrying = true;
            let reason = error["additionalDetails"].as_str().unwrap_or(error["message"].text());
            let text = format!("The call to the model failed: {reason}. Retrying.");
            out.observe(Observation::Notice(Level::Info, text));
        }
        out.observe(Observation::Activity(error["message"].string()));
    }

    pub(super) fn end_retrying(&mut self, out: &mut Output) {
        if let Some(turn) = &mut self.turn
            && turn.is_retrying
        {
            turn.is_retrying = false;
            out.observe(Observation::Activity(None));
        }
    }

    pub(super) fn handle_usage(&mut self, update: &Value, by: &Author, out: &mut Output) {
        let token_usage = &update["tokenUsage"];
        // Codex repeats the figures of its last call when a call fails, and when it begins to compact.
        let is_repeated = match token_usage["total"]["totalTokens"].as_u64() {
            Some(total) => self.token_totals.insert(update["threadId"].text().into(), total) == Some(total),
            None => false,
        };
        let is_in_turn = match by.subagent() {
            Some(child) => self.is_child_working(child),
            None => self.turn.is_some(),
        };
        // Codex sends its last figures again on a resume, which is outside any turn.
        if !is_in_turn {
            return;
        }
        let last = &token_usage["last"];
        let mut usage = Usage::default();
        if !is_repeated {
            usage.input_tokens = last["inputTokens"].count();
            usage.output_tokens = last["outputTokens"].count();
        }
        let context = match token_usage["modelContextWindow"].as_u64() {
            Some(window_tokens) if *by == Author::Agent => {
                Some(Context { used_tokens: last["totalTokens"].count(), window_tokens })
            }
            _ => None,
        };
        out.observe(Observation::Used { usage, context });
    }
}
