//! The turns of the main conversation.

use abide_core::agent::Observation;
use abide_core::model::{Attachment, Author, Context, Failure, FailureKind, Id, Level, Time, Usage};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Codex;
use super::session::SIGN_IN;
use crate::json::Lenient;
use crate::{Files, Output, images};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Turn {
    /// `None` until it is known, as for a compaction.
    id: Option<String>,
    is_retrying: bool,
}

pub(super) fn input(mut texts: Vec<String>, attachments: &[Attachment], files: &dyn Files) -> Vec<Value> {
    let images = images(attachments, files, &mut texts, true).into_iter();
    let images = images.map(|(file, _)| json!({"type": "localImage", "path": files.path(file)}));
    images.chain(texts.into_iter().map(|text| json!({"type": "text", "text": text}))).collect()
}

impl Codex {
    /// A continuation is an injected notice and a turn with no input, so it leaves no user's message.
    pub(super) fn send(
        &mut self,
        id: Id,
        briefing: Option<String>,
        input: Vec<Value>,
        steer: bool,
        out: &mut Output,
    ) {
        let (tag, purpose) = (format!("{}{id}", self.tag), format!("turn:{id}"));
        self.inputs.push((id, steer));
        out.observations.extend(self.root.clone().map(Observation::Session));
        if let Some(briefing) = briefing {
            self.inject(
                &Author::Agent,
                &if input.is_empty() { format!("{briefing}\n\n({tag})") } else { briefing },
                out,
            );
        }
        if steer {
            // One that fails, or is accepted and dropped, is still among the inputs when the turn ends.
            let turn = self.turn.as_ref().and_then(|turn| turn.id.clone()).unwrap_or_default();
            let params = json!({"expectedTurnId": turn, "input": input, "clientUserMessageId": tag});
            self.on_thread("steer", "turn/steer", &Author::Agent, params, out);
        } else if matches!(&input[..], [only] if only["text"] == "/compact") {
            self.on_thread(&purpose, "thread/compact/start", &Author::Agent, json!({}), out);
        } else {
            self.start_turn(
                &purpose,
                json!({"clientUserMessageId": (!input.is_empty()).then_some(tag), "input": input}),
                out,
            );
        }
    }

    pub(super) fn start_turn(&mut self, purpose: &str, mut params: Value, out: &mut Output) {
        let mode = if self.consent.is("plan") { "plan" } else { "default" };
        let settings =
            json!({"model": self.model.as_deref().unwrap_or_default(), "reasoning_effort": self.effort});
        self.bind_turn(&mut params);
        params["collaborationMode"] = json!({"mode": mode, "settings": settings});
        self.on_thread(purpose, "turn/start", &Author::Agent, params, out);
    }

    /// The reply is a sign of the turn, though no receipt: that is looked for in its history.
    pub(super) fn turn_answered(
        &mut self,
        input: Option<Id>,
        outcome: Result<Value, Value>,
        out: &mut Output,
    ) {
        let Some(id) = input else { return };
        self.take(id, out);
        match outcome {
            Ok(_) => self.turn = self.turn.take().or(Some(Turn::default())),
            // An empty input is refused during a turn, which has the injected notice all the same.
            Err(error) if self.turn.is_some() && error["message"].text().contains("EmptyInput") => {}
            Err(error) => {
                self.is_interrupting = false;
                out.see(Observation::TurnFailed(Failure {
                    kind: FailureKind::Other,
                    text: error["message"].text().into(),
                }));
            }
        }
    }

    pub(super) fn take(&mut self, id: Id, out: &mut Output) {
        out.observations.extend(
            self.inputs.extract_if(.., |(input, _)| *input == id).map(|_| Observation::InputTaken(id)),
        );
    }

    pub(super) fn turn_started(&mut self, id: &str, out: &mut Output) {
        if self.turn.replace(Turn { id: Some(id.into()), is_retrying: false }).is_none() {
            out.see(Observation::TurnBegan);
        }
        out.observations.extend(self.model.clone().map(|name| Observation::Model { name, chosen: false }));
        self.model_reads_mail();
        if std::mem::take(&mut self.is_interrupting) {
            self.interrupt(out);
        }
    }

    pub(super) fn interrupt(&mut self, out: &mut Output) {
        match self.turn.as_ref().and_then(|turn| turn.id.clone()) {
            Some(id) => {
                self.on_thread("interrupt", "turn/interrupt", &Author::Agent, json!({"turnId": id}), out)
            }
            None => self.is_interrupting = self.turn.is_some() || !self.inputs.is_empty(),
        }
    }

    pub(super) fn turn_completed(&mut self, turn: &Value, out: &mut Output) {
        self.turn = None;
        if self.mode_of_turn.take().is_some() {
            self.tell_running_mode(out);
        }
        self.leave_calls(&Author::Agent, turn["status"] == "interrupted", out);
        let failure = match turn["status"].text() {
            "completed" => None,
            "interrupted" => Some(Failure {
                kind: FailureKind::Other,
                text: "Codex's turn was interrupted from outside abide.".into(),
            }),
            _ => Some(self.failure(&turn["error"], out)),
        };
        let may_wake = failure.is_none();
        out.see(failure.map_or(Observation::TurnCompleted, Observation::TurnFailed));
        out.observations.extend(
            self.inputs.extract_if(.., |(_, steer)| *steer).map(|(id, _)| Observation::InputDropped(id)),
        );
        if may_wake {
            self.mark_mail_read(out);
            self.deliver_mail(out);
        } else {
            self.leave_mail(out);
        }
    }

    fn failure(&self, error: &Value, out: &mut Output) -> Failure {
        let (info, text) = (&error["codexErrorInfo"], error["message"].text().to_owned());
        let connection = info.as_object().and_then(|info| info.values().next());
        let kind = match (info.text(), connection.map(|connection| connection["httpStatusCode"].as_u64())) {
            ("unauthorized", _) | (_, Some(Some(401))) => {
                out.see(Observation::Outdated);
                return Failure { kind: FailureKind::Other, text: format!("{SIGN_IN} ({text})") };
            }
            ("usageLimitExceeded" | "rateLimitExceeded", _) | (_, Some(Some(429))) => {
                FailureKind::UsageLimit { resets_at: self.limit_resets_at }
            }
            ("serverOverloaded", _) | (_, Some(None | Some(408 | 502..=504))) => FailureKind::Passing,
            _ if text.starts_with("stream disconnected") => FailureKind::Passing,
            _ => FailureKind::Other,
        };
        Failure { kind, text }
    }

    pub(super) fn limits(&mut self, limits: &Value) {
        let spent = [&limits["primary"], &limits["secondary"]]
            .into_iter()
            .filter(|limit| limit["usedPercent"].as_f64() >= Some(100.0));
        self.limit_resets_at = spent
            .filter_map(|limit| limit["resetsAt"].as_i64())
            .max()
            .map(|seconds| Time(seconds.saturating_mul(1000)));
    }

    pub(super) fn retrying(&mut self, error: &Value, out: &mut Output) {
        let Some(turn) = &mut self.turn else { return };
        if !std::mem::replace(&mut turn.is_retrying, true) {
            let why = error["additionalDetails"].as_str().unwrap_or(error["message"].text());
            out.see(Observation::Notice(
                Level::Info,
                format!("The call to the model failed: {why}. Retrying."),
            ));
        }
        out.see(Observation::Activity(error["message"].owned()));
    }

    pub(super) fn end_retrying(&mut self, out: &mut Output) {
        if self.turn.as_mut().is_some_and(|turn| std::mem::take(&mut turn.is_retrying)) {
            out.see(Observation::Activity(None));
        }
    }

    /// It sends its last figures again on a resume, which is outside any turn.
    pub(super) fn used(&mut self, params: &Value, by: &Author, out: &mut Output) {
        if by.subagent().map_or(self.turn.is_none(), |child| !self.is_at_work(child)) {
            return;
        }
        let (last, window) =
            (&params["tokenUsage"]["last"], params["tokenUsage"]["modelContextWindow"].as_u64());
        let usage = Usage {
            input_tokens: last["inputTokens"].count(),
            output_tokens: last["outputTokens"].count(),
            cost_usd: 0.0,
        };
        let context = window
            .filter(|_| *by == Author::Agent)
            .map(|window_tokens| Context { used_tokens: last["totalTokens"].count(), window_tokens });
        out.see(Observation::Used { usage, context });
    }
}
