//! A turn, which lasts from a prompt to its reply.

use abide_core::agent::Observation;
use abide_core::model::{Failure, FailureKind, Id, Usage};
use agent_client_protocol_schema::v1::{
    CancelNotification, ContentBlock, Error, ErrorCode, ImageContent, PromptRequest, StopReason, TextContent,
};
use serde::Deserialize;
use serde_json::Value;

use super::Acp;
use super::decode::{self, Outcome, reason};
use super::sign_in::SignIn;
use crate::adapter::Output;
use crate::attachments::MessageContent;
use crate::failures::kind_of_status;
use crate::{gemini, rpc};

/// The method that begins a turn, which is also the purpose of its request.
pub(super) const PROMPT: &str = "session/prompt";

impl Acp {
    pub(super) fn send_prompt(
        &mut self,
        id: Id,
        briefing: Option<String>,
        content: MessageContent,
        out: &mut Output,
    ) {
        let mut blocks = Vec::new();
        let first_text = content.texts.first().map_or("", String::as_str);
        // With anything ahead of it, a command would go to the model as a message.
        let is_command = self.offer.is_gemini && gemini::is_command(first_text);
        let reasons = if is_command { Vec::new() } else { std::mem::take(&mut self.denial_reasons) };
        // A prompt is all that the protocol has, so what is not the user's is labelled in its text.
        for notice in reasons.into_iter().chain(briefing) {
            let text = format!("[Not a message from the user]\n{notice}");
            blocks.push(ContentBlock::Text(TextContent::new(text)));
        }
        if self.offer.is_gemini && gemini::would_forget(first_text) {
            blocks.push(ContentBlock::Text(TextContent::new("[A message from the user]\n")));
        }
        for text in content.texts {
            blocks.push(ContentBlock::Text(TextContent::new(text)));
        }
        for image in content.images {
            blocks.push(ContentBlock::Image(ImageContent::new(image.base64, &image.attachment.media_type)));
        }
        self.prompt = Some((id, false));
        self.awaits_reply = true;
        self.is_cancelled = false;
        self.may_leave_plan = false;
        if let Some(session) = &self.session {
            out.observe(Observation::Session(session.clone()));
        }
        self.rpc.request(PROMPT, PROMPT, PromptRequest::new(self.session_id(), blocks), out);
    }

    /// The protocol has no receipt for a prompt, so the first sign of work is taken for one.
    pub(super) fn mark_prompt_taken(&mut self, out: &mut Output) {
        if let Some((id, false)) = self.prompt {
            self.prompt = Some((id, true));
            out.observe(Observation::InputTaken(id));
        }
    }

    pub(super) fn interrupt(&mut self, out: &mut Output) {
        self.is_cancelled = true;
        rpc::notify("session/cancel", CancelNotification::new(self.session_id()), out);
        self.cancel_requests(out);
    }

    pub(super) fn handle_prompt_reply(&mut self, outcome: Outcome, out: &mut Output) {
        self.mark_prompt_taken(out);
        self.end_retry(out);
        let failure = match &outcome {
            Ok(result) => self.failure_in_result(result),
            Err(error) => Some(failure_in_error(error, &self.sign_in, self.offer.is_gemini, out)),
        };
        if failure.is_none() {
            self.end_text(out);
        } else {
            self.forget_text();
        }
        let mut usage = Usage::default();
        if let Ok(result) = &outcome
            && let Some(tokens) = decode::token_usage(result)
        {
            usage.input_tokens = tokens.input_tokens;
            usage.output_tokens = tokens.output_tokens;
            // Gemini CLI leaves the reasoning out of that count.
            if self.offer.is_gemini {
                usage.output_tokens =
                    usage.output_tokens.saturating_add(tokens.thought_tokens.unwrap_or_default());
            }
        }
        out.observe(Observation::Used { usage, context: self.context });
        self.cancel_requests(out);
        self.prompt = None;
        self.calls.clear();
        out.observe(failure.map_or(Observation::TurnCompleted, Observation::TurnFailed));
    }

    /// A turn that stops for a reason which abide does not know counts as completed.
    fn failure_in_result(&self, result: &Value) -> Option<Failure> {
        let is_gemini = self.offer.is_gemini;
        let text = match StopReason::deserialize(&result["stopReason"]).ok()? {
            StopReason::Cancelled => "The agent's turn was cancelled from outside abide.",
            StopReason::Refusal => "The model refused to go on.",
            StopReason::EndTurn if is_gemini && self.awaits_reply => gemini::NO_REPLY,
            StopReason::MaxTokens if is_gemini => {
                "The conversation no longer fits the model's context window."
            }
            StopReason::MaxTurnRequests if is_gemini => {
                "Gemini CLI found the model going in circles, or reached its limit of turns."
            }
            StopReason::MaxTokens | StopReason::MaxTurnRequests => {
                "The agent reached its limit for one turn."
            }
            _ => return None,
        };
        Some(Failure { kind: FailureKind::Other, text: text.into() })
    }
}

/// The protocol has no codes for the failures of a model's API. Some agents pass on the HTTP status as one.
fn failure_in_error(error: &Error, sign_in: &SignIn, is_gemini: bool, out: &mut Output) -> Failure {
    let text = reason(error);
    let kind = match error.code {
        ErrorCode::AuthRequired | ErrorCode::Other(401) => {
            out.observe(Observation::Outdated);
            return Failure { kind: FailureKind::Other, text: sign_in.signed_out_text(error) };
        }
        ErrorCode::Other(429) if gemini::says_allowance_is_used_up(text) => {
            FailureKind::UsageLimit { resets_at: None }
        }
        _ if text.contains("fetch failed") => FailureKind::Passing,
        ErrorCode::Other(500) if is_gemini && !gemini::is_servers_error(text) => FailureKind::Other,
        ErrorCode::Other(code) => u64::try_from(code).map_or(FailureKind::Other, kind_of_status),
        _ => FailureKind::Other,
    };
    Failure { kind, text: text.into() }
}
