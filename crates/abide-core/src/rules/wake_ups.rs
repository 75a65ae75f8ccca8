//! Prompts that the agent has scheduled for itself. They are background work, so a stop cancels them.
//!
//! A running agent cannot be made to drop them all, and a resumed one restores them. So cancelling takes two
//! steps: the agent is ended, and a job then removes them from the agent's own files.

use super::Step;
use crate::agent::{Command, Scheduled};
use crate::refusal::Refusal;
use crate::stored::{BriefingPoint, Event, JobKind, Level, WakeUp};
use crate::text::clip;

const PROMPT_CHARS: usize = 2000;

impl Step<'_> {
    pub(super) fn wake_ups_listed(&mut self, listed: Vec<Scheduled>) {
        // After a change of agent, the old one's wake-ups are no longer this thread's.
        if self.thread.session.is_none() && self.thread.is_agent_retired() {
            return;
        }
        let mut wake_ups = Vec::new();
        let mut catching_up = Vec::new();
        for Scheduled { id, schedule, prompt, is_foreign, due_at, dies_with_agent, catches_up } in listed {
            if self.thread.cancelled_wake_ups().contains(&id.as_str()) {
                continue;
            }
            if catches_up {
                catching_up.push(id.clone());
            }
            let known = self.thread.wake_ups.iter().find(|known| known.id == id);
            let first_seen_at = known.map_or(self.now, |known| known.first_seen_at);
            // One from an earlier session of this thread looks foreign to the agent.
            let is_foreign = known.map_or(is_foreign, |known| known.is_foreign);
            let prompt = clip(&prompt, PROMPT_CHARS);
            // An agent may say when one is due only as it schedules it.
            let due_at = due_at.or(known.and_then(|known| known.due_at));
            wake_ups.push(WakeUp {
                id,
                schedule,
                prompt,
                first_seen_at,
                is_foreign,
                due_at,
                dies_with_agent,
            });
        }
        let is_handshake = self.thread.process.as_ref().is_some_and(|process| !process.ready);
        if is_handshake {
            self.report_missed_wake_ups(&wake_ups, &catching_up);
        }
        if wake_ups != self.thread.wake_ups {
            self.emit(Event::WakeUpsChanged(wake_ups));
        }
        // The model may have scheduled one in the moment before it heard of the stop.
        if self.thread.stop.covers_thread() {
            self.cancel_wake_ups();
        }
    }

    /// Compares the wake-ups that a new agent has restored with those that the last one had.
    fn report_missed_wake_ups(&mut self, restored: &[WakeUp], catching_up: &[String]) {
        for known in self.thread.wake_ups.clone() {
            let now_as = restored.iter().find(|wake_up| wake_up.id == known.id);
            let is_overdue = known.due_at.is_some_and(|due_at| due_at <= self.now);
            let will_fire_late =
                now_as.and_then(|wake_up| wake_up.due_at).is_some_and(|due_at| due_at <= self.now);
            if will_fire_late && !known.is_foreign {
                let text = format!("Came due while no agent was running, and is late: {}", known.title());
                self.notice(Level::Warning, &text);
            } else if is_overdue && !known.is_foreign && !catching_up.contains(&known.id) {
                self.notice(Level::Warning, &format!("Missed while no agent was running: {}", known.title()));
            } else if now_as.is_none() {
                let text = format!("{} no longer has this: {}", self.thread.agent, known.title());
                self.notice(Level::Warning, &text);
            }
        }
    }

    /// Only the model can bring back a wake-up that died with its agent, as with a background command.
    pub(super) fn brief_on_lost_wake_ups(&mut self) {
        for wake_up in self.thread.wake_ups.clone() {
            if !wake_up.dies_with_agent {
                continue;
            }
            if self.thread.are_wake_ups_suspended() {
                self.notice(Level::Warning, &format!("Ended with its agent: {}", wake_up.title()));
            } else {
                self.brief(BriefingPoint::WakeUp { prompt: wake_up.prompt, due_at: wake_up.due_at });
            }
        }
    }

    pub(super) fn cancel_wake_ups(&mut self) {
        let wake_ups = self.thread.wake_ups.clone();
        if wake_ups.is_empty() {
            return;
        }
        self.tell_agent(Command::DropWakeUps);
        self.emit(Event::WakeUpsChanged(Vec::new()));
        let own: Vec<WakeUp> = wake_ups.into_iter().filter(|wake_up| !wake_up.is_foreign).collect();
        if !own.is_empty() {
            let ids = own.iter().map(|wake_up| wake_up.id.clone()).collect();
            self.emit(Event::JobAdded(JobKind::RemoveWakeUps(ids)));
        }
        for wake_up in own {
            self.notice(Level::Info, &format!("Cancelled: {}", wake_up.title()));
        }
        // An outdated agent is ended as soon as it has nothing in hand.
        if self.thread.process.is_some() {
            self.emit(Event::AgentOutdated);
        }
    }

    /// Ending the agent would cut off whatever else it has, which the user did not ask for.
    pub(super) fn cancel_only_wake_up(&mut self) -> Result<(), Refusal> {
        if self.thread.wake_ups.len() > 1 || self.thread.is_agent_needed() {
            return Err(Refusal::WakeUpNotAlone);
        }
        self.cancel_wake_ups();
        if self.thread.held && !self.thread.has_work_waiting() {
            // The hold was for the wake-up alone.
            self.emit(Event::Released);
        }
        Ok(())
    }
}
