//! How a turn begins and ends, and what it cost.

use abide_core::agent::Observation;
use abide_core::model::{Context, Failure, FailureKind, Level, Time, Usage};
use serde_json::Value;

use super::Claude;
use super::launch::SIGN_IN;
use crate::Output;
use crate::json::Lenient;

impl Claude {
    /// A turn that no input began counts from its first call to the model, since Claude Code also runs
    /// empty ones, to file a notice.
    pub(super) fn begin_turn(&mut self, out: &mut Output) {
        if !std::mem::replace(&mut self.in_turn, true) {
            out.see(Observation::TurnBegan);
            self.reports_began_turn();
        }
    }

    pub(super) fn set_activity(&mut self, activity: Option<String>, out: &mut Output) {
        if std::mem::replace(&mut self.has_activity, activity.is_some()) || activity.is_some() {
            out.see(Observation::Activity(activity));
        }
    }

    pub(super) fn status(&mut self, frame: &Value, out: &mut Output) {
        self.mode_reported(&frame["permissionMode"], out);
        match (frame["status"].text(), frame["compact_result"].text()) {
            ("requesting", _) => self.begin_turn(out),
            ("compacting", _) => self.set_activity(Some("Compacting the conversation".into()), out),
            (_, "") => {}
            (_, result) => {
                self.set_activity(None, out);
                if result != "success" {
                    let text = format!("Compacting failed. {}", frame["compact_error"].text());
                    out.see(Observation::Notice(Level::Warning, text));
                }
            }
        }
    }

    pub(super) fn retry(&mut self, frame: &Value, out: &mut Output) {
        let error = match frame["error_status"].as_u64() {
            Some(status) => {
                format!("The model's API answered {status} ({})", frame["error"].text().replace('_', " "))
            }
            None => "The model's API is out of reach".into(),
        };
        if frame["attempt"] == 1 {
            out.see(Observation::Notice(Level::Info, format!("{error}. Retrying.")));
        }
        // Outside a turn it is a subagent that retries, and nothing would say when it has got through.
        if self.in_turn {
            self.set_activity(
                Some(format!("{error}; retry {} of {}", frame["attempt"], frame["max_retries"])),
                out,
            );
        }
    }

    pub(super) fn rate_limit(&mut self, info: &Value) {
        let resets_at = info["resetsAt"].as_i64().filter(|_| info["status"] == "rejected");
        self.limit_resets_at = resets_at.map(|seconds| Time(seconds.saturating_mul(1000)));
    }

    /// It has given up on the API. The `result` that follows says less than this frame does.
    pub(super) fn api_error(&mut self, frame: &Value, out: &mut Output) {
        let mut text = frame["message"]["content"][0]["text"].text().to_owned();
        let kind = match (frame["error"].text(), frame["api_error_status"].as_u64()) {
            ("authentication_failed", _) => {
                // The key that the user is about to set can only reach a new process.
                out.see(Observation::Outdated);
                text = format!("Claude Code is not signed in ({text}). To go on, {SIGN_IN}.");
                FailureKind::Other
            }
            ("rate_limit", _) => FailureKind::UsageLimit { resets_at: None },
            ("overloaded", _) | ("server_error", None) | (_, Some(408 | 502..=504 | 529)) => {
                FailureKind::Passing
            }
            _ => FailureKind::Other,
        };
        self.failure = Some((kind, text));
    }

    pub(super) fn count_context(&mut self, usage: &Value) {
        let parts =
            ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];
        match parts.iter().fold(0, |sum: u64, part| sum.saturating_add(usage[part].count())) {
            0 => {}
            tokens => self.context_tokens = tokens,
        }
    }

    pub(super) fn result(&mut self, frame: &Value, out: &mut Output) {
        let errors = || frame["errors"].list().iter().map(Value::text).collect::<Vec<_>>().join("\n");
        match frame["startup_failure_reason"].as_str() {
            Some("resume_target_not_found") => return out.see(Observation::SessionMissing),
            Some(_) => {
                return out
                    .see(Observation::StartRefused(format!("Claude Code would not start: {}", errors())));
            }
            None => {}
        }
        self.count_usage(frame, out);
        let is_ours =
            frame["user_message_uuids"].list().iter().any(|uuid| self.input_of(uuid.text()).is_some());
        if !self.in_turn || frame["num_turns"] == 0 && frame["origin"].is_object() && !is_ours {
            return;
        }
        let other = |text: String| Failure { kind: FailureKind::Other, text };
        let failure = match self.failure.take() {
            _ if frame["terminal_reason"].text().starts_with("aborted") => {
                Some(other("Claude Code's turn was interrupted from outside abide.".into()))
            }
            _ if !frame["is_error"].is_true() && frame["prompt_ending"]["kind"] != "blocked_by_hook" => None,
            Some((FailureKind::UsageLimit { .. }, text)) => {
                Some(Failure { kind: FailureKind::UsageLimit { resets_at: self.limit_resets_at }, text })
            }
            Some((kind, text)) => Some(Failure { kind, text }),
            None => Some(other(frame["result"].owned().unwrap_or_else(errors))),
        };
        self.end_turn(failure, out);
    }

    fn end_turn(&mut self, failure: Option<Failure>, out: &mut Output) {
        (self.in_turn, self.has_activity) = (false, false);
        self.abandon_block(out);
        self.forget_own_calls();
        self.finish_reports(false, out);
        self.list_wake_ups_if_changed(out);
        out.see(failure.map_or(Observation::TurnCompleted, Observation::TurnFailed));
    }

    /// Nothing is left for it to do, whatever frames were missed.
    pub(super) fn idle(&mut self, out: &mut Output) {
        if self.in_turn {
            let text = "Claude Code went idle without ending its turn.".into();
            self.end_turn(Some(Failure { kind: FailureKind::Other, text }), out);
        }
        self.finish_reports(true, out);
    }

    /// Its running totals lose a killed process's share, so the differences are what count.
    fn count_usage(&self, frame: &Value, out: &mut Output) {
        let (mut usage, mut window_tokens) = (Usage::default(), None);
        for (model, used) in frame["model_usage_since_last_result"].as_object().into_iter().flatten() {
            for part in ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"] {
                usage += Usage { input_tokens: used[part].count(), ..Usage::default() };
            }
            let cost_usd = used["costUSD"].as_f64().unwrap_or_default();
            usage += Usage { input_tokens: 0, output_tokens: used["outputTokens"].count(), cost_usd };
            if window_tokens.is_none() || self.model.as_ref() == Some(model) {
                window_tokens = used["contextWindow"].as_u64();
            }
        }
        if usage != Usage::default() {
            let context = window_tokens
                .map(|window_tokens| Context { used_tokens: self.context_tokens, window_tokens });
            out.see(Observation::Used { usage, context });
        }
    }
}

pub(super) fn compacted(metadata: &Value, out: &mut Output) {
    let how = if metadata["trigger"] == "auto" { " automatically" } else { "" };
    out.see(Observation::Compacted(format!("Conversation compacted{how}")));
}
