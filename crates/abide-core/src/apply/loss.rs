//! What goes with an agent or its session, and the attempts to go on.

use std::mem;

use crate::model::{BriefingPoint, Interruption, Time};
use crate::thread::{DOUBT_MS, TentativeFailure};
use crate::{Row, Thread};

impl Thread {
    pub(super) fn lose_agent(&mut self, last_sign: Time) {
        if self.is_timed() {
            self.respond(|response| response.worked.stop(last_sign));
        }
        (self.process, self.turn, self.activity, self.winding_down) = (None, None, None, None);
        self.deliveries.clear();
        self.reports.clear();
        self.parked.clear();
        self.background.clear();
        self.wake_ups.retain(|wake_up| !wake_up.is_foreign);
        self.unfiled.clear();
        self.doubts.clear();
        self.requests.iter_mut().for_each(|request| (request.key, request.call) = (None, None));
    }

    pub(super) fn drop_session(&mut self, recap: bool) {
        (self.session, self.has_history) = (None, false);
        self.needs_recap |= recap;
        self.wake_ups.clear();
        // A new model has seen nothing, and without a recap it lacks even the prompt.
        let prompt = self.open_response().and_then(|response| response.prompt.clone());
        self.unsent.extend(prompt.filter(|_| !self.needs_recap));
        for point in mem::take(&mut self.briefing) {
            match point {
                BriefingPoint::PossiblySeen(message) => self.unsent.push(message),
                point => self.briefing.push(point),
            }
        }
        self.unsent.sort_by_key(|message| message.id);
        self.unsent.dedup_by_key(|message| message.id);
    }

    pub(super) fn uphold_doubts(&mut self, at: Time, rows: &mut Vec<Row>) {
        for (doubted_at, doubt) in mem::take(&mut self.doubts) {
            match doubt {
                _ if at.since(doubted_at) > DOUBT_MS => {}
                TentativeFailure::Tool(open) => {
                    self.turn.iter_mut().for_each(|turn| turn.recent_calls.retain(|id| *id != open.item.id));
                    self.open.push(open);
                }
                TentativeFailure::Request(request) => {
                    rows.push(Row::Item(request.item.clone()));
                    self.requests.push(request);
                }
                // One that has been resumed since is at work anyway, in a later run.
                TentativeFailure::Subagent(subagent)
                    if self.subagents.iter().any(|live| live.id == subagent.id) => {}
                TentativeFailure::Subagent(subagent) => {
                    self.reports.retain(|report| report.subagent != subagent.id);
                    self.subagents.push(subagent);
                }
                TentativeFailure::Background(background) => {
                    self.turn
                        .iter_mut()
                        .for_each(|turn| turn.ended_background.retain(|ended| ended.id != background.id));
                    self.background.push(background);
                }
            }
        }
    }

    pub(super) fn count_attempt(&mut self) {
        let Some(continuation) = &mut self.continuation else { return };
        continuation.attempted = true;
        match continuation.note.cause {
            Interruption::ServerRestart | Interruption::AgentRestart => {
                self.attempts.in_a_row += 1;
                self.attempts.total += 1;
            }
            Interruption::Outage => self.attempts.outage.get_or_insert((continuation.cut_at, 0)).1 += 1,
            Interruption::UsageLimit | Interruption::Error => {}
        }
    }
}
