//! The user's stop is final. It is a stored fact, so it needs no process and wins over any crash.

use super::Step;
use crate::agent::Command;
use crate::model::{
    Background, BriefingPoint, Ending, Request, ResponseState, StopScope, StoppedBy, Subagent, SubagentState,
};
use crate::{Event, Input, Recipient, Refusal, UserCall};

impl Step<'_> {
    pub(super) fn stop(&mut self, reach: StopScope) {
        if reach == StopScope::Thread {
            self.thread
                .children
                .clone()
                .into_iter()
                .for_each(|entry| self.stop_child(entry, StoppedBy::User));
            // One that has finished may still have commands running.
            self.post(Recipient::Children, Input::User(UserCall::Stop(reach)));
        }
        let thread = &*self.thread;
        let has_turn = thread.turn.is_some() || thread.open_response().is_some() || thread.has_work_waiting();
        // An idle thread can still hold reports, which would start a new agent if this one died.
        let could_come_back = !thread.parked.is_empty() || self.is_background_cut_off();
        let has_more = thread.agent_is_needed()
            || !thread.requests.is_empty()
            || !thread.children.is_empty()
            || !thread.wake_ups.is_empty()
            || could_come_back;
        if !has_turn && (reach == StopScope::Turn || !has_more) {
            return;
        }
        let undelivered = thread.deliveries.iter().flat_map(|delivery| &delivery.briefing);
        let cut_off: Vec<_> = (thread.briefing.iter().chain(undelivered))
            .filter_map(
                |point| if let BriefingPoint::Subagent { id, .. } = point { self.subagent(id) } else { None },
            )
            .filter(|entry| !entry.is_at_work())
            .collect();
        if thread.open_response().is_some() {
            self.end_response(ResponseState::Stopped, None, self.now);
        }
        self.emit(Event::Stopped(reach));
        self.interrupt();

        let subagents = self.thread.subagents.clone();
        let (spared, stopped): (Vec<_>, Vec<_>) =
            subagents.iter().partition(|entry| reach == StopScope::Turn && outlives_turn(entry, &subagents));
        self.drop_requests(|request| {
            spared.iter().all(|entry| request.item.by.subagent() != Some(&entry.id))
        });
        for entry in stopped.into_iter().cloned().chain(cut_off) {
            match reach {
                // The interrupt ends these, and leaves the model free to resume them when the user asks.
                StopScope::Turn if entry.is_at_work() => {
                    self.emit(Event::SubagentChanged(Subagent {
                        stopped_by: Some(StoppedBy::User),
                        ..entry
                    }));
                }
                _ => self.stop_subagent(entry, reach == StopScope::Thread),
            }
        }
        if reach == StopScope::Thread {
            self.thread
                .background
                .clone()
                .into_iter()
                .for_each(|background| self.stop_background(background));
            self.cancel_wake_ups();
        }
        self.brief_stop();
    }

    /// A model that is told of a restart must not take it that nobody stopped it.
    pub(super) fn brief_stop(&mut self) {
        if self.thread.stopped.is_some() && !self.thread.briefing.is_empty() {
            self.brief(BriefingPoint::Stopped);
        }
    }

    pub(super) fn stop_part(&mut self, id: &str) -> Result<(), Refusal> {
        if self.thread.wake_ups.iter().any(|wake_up| wake_up.id == id) {
            return self.cancel_only_wake_up();
        }
        // A child is a thread, and is known by the start of its id as any other is.
        let mut children =
            self.past.children().into_iter().filter(|entry| !id.is_empty() && entry.id.starts_with(id));
        let child = children.next().filter(|_| children.next().is_none());
        match (
            self.subagent(id).or(child),
            self.thread.background.iter().find(|background| background.id == id),
        ) {
            (Some(entry), _) if entry.child.is_some() => self.stop_child(entry, StoppedBy::User),
            (Some(entry), _) => self.stop_subagent(entry, true),
            (_, Some(background)) => self.stop_background(background.clone()),
            (None, None) => return Err(Refusal::NoSuchPart(id.into())),
        }
        self.drop_pointless_continuation();
        Ok(())
    }

    pub(super) fn stop_subagent(&mut self, mut entry: Subagent, barred: bool) {
        let id = entry.id.clone();
        if entry.is_at_work() {
            self.tell(Command::StopSubagent { id: id.clone() });
        } else if entry.state == SubagentState::Unverifiable || entry.stopped_by == Some(StoppedBy::CutOff) {
            entry.state = SubagentState::Stopped;
            self.emit(Event::Unbriefed { subagent: id.clone() });
            self.brief(BriefingPoint::SubagentStopped { id: id.clone(), name: entry.name.clone() });
        } else {
            return;
        }
        self.emit(Event::SubagentChanged(Subagent { stopped_by: Some(StoppedBy::User), barred, ..entry }));
        let is_its = |request: &Request| request.item.by.subagent() == Some(&id);
        let unanswered = self.thread.requests.iter().filter(|request| is_its(request) && !request.sent);
        unanswered
            .filter_map(|request| request.key.clone())
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|key| self.refuse_for_stop(key));
        self.drop_requests(is_its);
    }

    pub(super) fn stop_background(&mut self, background: Background) {
        self.tell(Command::StopBackground { id: background.id.clone() });
        self.emit(Event::BackgroundChanged(Background { stopping: true, ..background }));
    }

    /// Ends the turn, if there is one, and starts the time that the agent has to obey.
    pub(super) fn interrupt(&mut self) {
        self.believe_failure();
        if self.thread.turn.is_some() || !self.thread.deliveries.is_empty() {
            self.tell(Command::Interrupt);
        }
        if self.thread.process.is_some() && self.thread.winding_down.is_none() {
            self.emit(Event::WindingDown);
        }
    }

    pub(super) fn wind_down(&mut self) {
        let thread = &*self.thread;
        let remains = thread.turn.is_some()
            || !thread.deliveries.is_empty()
            || thread.subagents.iter().any(Subagent::is_stopped_by_user)
            || thread.background.iter().any(|background| background.stopping);
        match thread.winding_down {
            // What starts under a stop is stopped at once, and has the same time to obey.
            None if remains && thread.stopped == Some(StopScope::Thread) => self.emit(Event::WindingDown),
            None => {}
            Some(_) if !remains => self.emit(Event::WoundDown),
            Some(timer) if timer.is_due(self.now) => self.end_agent(Ending::Stop),
            Some(_) => {}
        }
    }
}

/// Whether the subagent, or one that it works for, runs in the background.
fn outlives_turn(entry: &Subagent, at_work: &[Subagent]) -> bool {
    let parent = |entry: &&Subagent| at_work.iter().find(|other| entry.parent.as_ref() == Some(&other.id));
    std::iter::successors(Some(entry), parent).take(at_work.len()).any(|entry| entry.background)
}
