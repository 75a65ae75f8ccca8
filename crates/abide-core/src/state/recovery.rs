//! What a thread needs in order to go on after its work was interrupted.

use serde::{Deserialize, Serialize};
use std::mem;

use super::own_turns::OwnTurns;
use crate::stored::{
    Body, BriefingPoint, Continuation, Interruption, Item, Pause, PauseReason, StandingAnswer, TENTATIVE_MS,
    TentativeFailure, TextState, Time, ToolState, is_default,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Recovery {
    /// The work that is to be taken up again.
    #[serde(skip_serializing_if = "is_default")]
    pub continuation: Option<Continuation>,
    #[serde(skip_serializing_if = "is_default")]
    pub attempts: Attempts,
    #[serde(skip_serializing_if = "is_default")]
    pub pause: Option<Pause>,
    /// What the model is to be told with its next input.
    #[serde(skip_serializing_if = "is_default")]
    pub briefing: Vec<BriefingPoint>,
    /// Whether a turn has finished in this session, so that losing the session would lose something.
    #[serde(skip_serializing_if = "is_default")]
    pub has_history: bool,
    /// Whether the next session has to start from a recap of the transcript.
    #[serde(skip_serializing_if = "is_default")]
    pub needs_recap: bool,
    /// Whether that is so after a rewind or a fork, and the transcript has yet to say it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_recap_unannounced: bool,
    /// The answers to requests of a dead agent. Each settles the same request from the next agent, once.
    #[serde(skip_serializing_if = "is_default")]
    pub kept_answers: Vec<StandingAnswer>,
    /// The fingerprints of approvals that may have reached an agent that then died. Each is forgotten when it is
    /// approved again, and all are once the work is complete.
    #[serde(skip_serializing_if = "is_default")]
    pub actions_that_may_have_run: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub own_turns: OwnTurns,
    /// When the last agent that had started was last known to live. Only a parent keeps it, for its own parent.
    #[serde(skip_serializing_if = "is_default")]
    pub last_sign: Option<Time>,
    /// The failures that are undone if the agent exits now.
    #[serde(skip_serializing_if = "is_default")]
    tentative_failures: Vec<RecentFailure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct RecentFailure {
    at: Time,
    failure: TentativeFailure,
}

impl RecentFailure {
    fn is_still_tentative(&self, now: Time) -> bool {
        now.since(self.at) <= TENTATIVE_MS
    }

    fn ends_work(&self) -> bool {
        matches!(self.failure, TentativeFailure::Subagent(_) | TentativeFailure::Background(_))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempts {
    /// How many restarts there have been with no finished item between them.
    #[serde(skip_serializing_if = "is_default")]
    pub in_a_row: u32,
    /// How many restarts there have been since the user last spoke.
    #[serde(skip_serializing_if = "is_default")]
    pub total: u32,
    /// When the current outage began, and how often it has been tried since.
    #[serde(skip_serializing_if = "is_default")]
    pub outage: Option<(Time, u32)>,
    /// The user asked to wait out a usage limit.
    #[serde(skip_serializing_if = "is_default")]
    pub waits_out_limit: bool,
}

impl Recovery {
    pub fn is_paused_for(&self, reason: PauseReason) -> bool {
        self.pause.as_ref().is_some_and(|pause| pause.reason == reason)
    }

    pub fn has_tentative_failures(&self) -> bool {
        !self.tentative_failures.is_empty()
    }

    /// When a subagent or a background command last failed, if that can still be undone.
    pub fn tentative_end_of_work(&self) -> Option<Time> {
        let last = self.tentative_failures.iter().rfind(|recent| recent.ends_work())?;
        Some(last.at)
    }

    pub fn add_tentative_failure(&mut self, at: Time, failure: TentativeFailure) {
        self.tentative_failures.retain(|recent| recent.is_still_tentative(at));
        self.tentative_failures.push(RecentFailure { at, failure });
    }

    /// The failures stay as they were recorded, and can no longer be undone.
    pub fn forget_tentative_failures(&mut self) {
        self.tentative_failures.clear();
    }

    /// The subagents and background commands that have failed can no longer come back.
    pub fn confirm_end_of_work(&mut self) {
        self.tentative_failures.retain(|recent| !recent.ends_work());
    }

    /// Forgets all the failures, and returns those that came so shortly before the exit that they do not count.
    pub fn take_tentative_failures(&mut self, exited_at: Time) -> Vec<TentativeFailure> {
        let mut failures = Vec::new();
        for recent in mem::take(&mut self.tentative_failures) {
            if recent.is_still_tentative(exited_at) {
                failures.push(recent.failure);
            }
        }
        failures
    }

    pub fn plan_continuation(&mut self, continuation: Continuation) {
        if self.continuation.is_none() {
            // A launch that never got as far as the message was an attempt too.
            if continuation.never_reached_agent {
                self.attempts.in_a_row += 1;
            }
            // Background work lives through any number of server restarts, but not of crashes.
            if continuation.note.background && continuation.note.cause == Interruption::ServerRestart {
                self.attempts.total = 0;
            }
        }
        self.continuation = Some(continuation);
    }

    /// When the user asks for the work to go on, its attempts are counted anew.
    pub fn order_continuation(&mut self) {
        let waits_out_limit = self.is_paused_for(PauseReason::UsageLimit);
        self.attempts = Attempts { waits_out_limit, ..Attempts::default() };
        if let Some(continuation) = &mut self.continuation {
            continuation.ordered = true;
        }
    }

    pub fn count_attempt(&mut self) {
        let Some(continuation) = &mut self.continuation else { return };
        continuation.attempted = true;
        match continuation.note.cause {
            Interruption::ServerRestart | Interruption::AgentRestart | Interruption::MachineRestart => {
                self.attempts.in_a_row += 1;
                self.attempts.total += 1;
            }
            Interruption::Outage => {
                let (began_at, tries) = self.attempts.outage.unwrap_or((continuation.cut_at, 0));
                self.attempts.outage = Some((began_at, tries + 1));
            }
            Interruption::Move
            | Interruption::Limit
            | Interruption::AgentChange
            | Interruption::UsageLimit
            | Interruption::Error => {}
        }
    }

    /// A finished item shows that an attempt has got somewhere.
    pub fn note_progress(&mut self, item: &Item) {
        let is_finished = match &item.body {
            Body::Text(_, state) => *state == TextState::Completed,
            Body::Tool(tool) => tool.state == ToolState::Completed,
            _ => false,
        };
        if is_finished {
            self.attempts.in_a_row = 0;
            self.attempts.outage = None;
        }
    }

    /// Drops the continuation, and the pause that it waited in.
    pub fn drop_continuation(&mut self) {
        self.continuation = None;
        self.pause = None;
    }

    /// Drops all that would bring back work which the user has stopped.
    pub fn stop(&mut self) {
        self.drop_continuation();
        self.forget_tentative_failures();
        self.kept_answers.clear();
        self.briefing.retain(|point| !point.is_cancelled_by_stop());
    }
}
