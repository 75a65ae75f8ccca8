//! What the user's hooks have to say.
//!
//! On this protocol Claude Code passes on only some of their messages, and few of their errors or their reasons
//! for stopping a turn. So all that is read from what each hook printed.

use std::collections::BTreeSet;

use abide_core::model::Level;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::notices::notify;
use crate::adapter::Output;
use crate::json::Lenient;

/// A hook exits with this status to block what it was called for.
const BLOCKING_STATUS: u64 = 2;

/// What has been shown, so that Claude Code's own word on it is not shown as well.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct HooksThisTurn {
    /// The hooks whose messages have been shown.
    speakers: BTreeSet<String>,
    pub has_shown_problem: bool,
    has_shown_stop: bool,
    /// The hooks that failed without a word. A hook that dies with its agent looks the same, so these are shown
    /// only once the agent has lived to end its turn.
    silent_failures: BTreeSet<String>,
}

impl HooksThisTurn {
    pub fn report_response(&mut self, frame: &Value, out: &mut Output) {
        let name = frame["hook_name"].text();
        let event = frame["hook_event"].text();
        let printed: Value = serde_json::from_str(frame["stdout"].text()).unwrap_or_default();
        if let Some(message) = printed["systemMessage"].as_str() {
            self.speakers.insert(name.into());
            notify(Level::Warning, &format!("{name} says: {message}"), out);
        }
        // A prompt that is stopped fails its turn, with the reason.
        if printed["continue"] == false && event != "UserPromptSubmit" {
            self.has_shown_stop = true;
            notify(
                Level::Warning,
                &format!("The hook {name} said to stop. {}", printed["stopReason"].text()),
                out,
            );
        }

        let has_blocked = frame["exit_code"] == BLOCKING_STATUS || printed["decision"] == "block";
        // The reason for blocking a call is its result, and that for blocking a prompt is the turn's failure.
        let is_shown_elsewhere = has_blocked && matches!(event, "PreToolUse" | "UserPromptSubmit");
        if is_shown_elsewhere || !(has_blocked || frame["outcome"] == "error") {
            return;
        }
        self.has_shown_problem = true;
        let why = printed["reason"].as_str().unwrap_or(frame["output"].text());
        if !has_blocked && why.trim().is_empty() {
            self.silent_failures.insert(name.into());
            return;
        }
        let what = if has_blocked { "objected" } else { "failed" };
        notify(Level::Warning, &format!("The hook {name} {what}. {why}"), out);
    }

    /// Whether this line of Claude Code's only repeats a hook's message.
    pub fn has_shown(&self, text: &str) -> bool {
        text.split_once(" says: ").is_some_and(|(name, _)| self.speakers.contains(name))
    }

    pub fn report_at_end_of_turn(&self, result: &Value, out: &mut Output) {
        for name in &self.silent_failures {
            out.warn(format!("The hook {name} failed, and printed nothing."));
        }
        // A turn that a hook cut short must not look as if it had finished, even if the hook's words were not seen.
        let was_stopped = matches!(result["terminal_reason"].text(), "hook_stopped" | "stop_hook_prevented");
        if was_stopped && !self.has_shown_stop {
            out.warn("A hook stopped this turn.");
        }
    }
}
