//! A parent's side of delegation. Each child is a thread of its own, and has an entry in its parent's roster
//! that follows that thread.

use super::Step;
use crate::input::{Input, Recipient, UserCall};
use crate::stored::{ChildProgress, Event, StopScope, StoppedBy, Subagent, SubagentState};

impl Step<'_> {
    /// Returns the entry of a child, whether or not it is at work.
    pub(super) fn child(&self, id: &str) -> Option<Subagent> {
        let at_work = self.thread.children.iter().find(|entry| entry.id == id).cloned();
        let entry = at_work.or_else(|| self.past.subagent(id))?;
        let is_known = entry.is_at_work() || self.thread.has_in_conversation(&entry);
        if entry.child.is_some() && is_known { Some(entry) } else { None }
    }

    /// The entries of all the children that the model can know of.
    pub(super) fn known_children(&self) -> Vec<Subagent> {
        let mut entries = self.past.children();
        entries.retain(|entry| self.thread.has_in_conversation(entry));
        entries
    }

    pub(super) fn child_progressed(&mut self, id: &str, progress: ChildProgress, report: String) {
        let Some(mut entry) = self.child(id) else { return };
        let is_at_work = progress.state.is_at_work();
        if !entry.is_at_work() {
            if !is_at_work {
                return;
            }
            // Whoever sets a child to work again, that is a new run, and it ends in a result.
            entry.begin_run(String::new(), self.now);
            entry.barred = false;
        }

        let run = entry.latest_mut();
        if let Some(since) = progress.out_since {
            run.begin_outage(since);
        } else if progress.state == SubagentState::Paused {
            run.begin_outage(self.now);
        } else if is_at_work {
            run.end_outage(self.now);
        }

        entry.state = progress.state;
        entry.child = Some(progress);
        if is_at_work {
            self.emit(Event::SubagentChanged(entry));
        } else {
            self.end_child_run(entry, report);
        }
    }

    pub(super) fn child_slept(&mut self, id: &str, ms: u64) {
        let Some(mut entry) = self.child(id) else { return };
        let has_changed = entry.add_past_outage(self.now.minus(ms), self.now);
        if has_changed {
            self.emit(Event::SubagentChanged(entry));
            self.report_sleep_to_parent(ms);
        }
    }

    pub(super) fn stop_child(&mut self, entry: Subagent, by: StoppedBy) {
        self.post(Recipient::Thread(entry.id.clone()), Input::User(UserCall::Stop(StopScope::Thread)));
        if entry.is_at_work() && !entry.is_stopped_by_user() {
            self.emit(Event::SubagentChanged(Subagent { stopped_by: Some(by), ..entry }));
        } else if by == StoppedBy::User && !entry.barred {
            // It has just ended by itself, and the model is not to start it again.
            self.emit(Event::SubagentChanged(Subagent { barred: true, ..entry }));
        }
    }

    pub(super) fn post_to_paused_children(&mut self, input: &Input) {
        for entry in &self.thread.children {
            if entry.state == SubagentState::Paused {
                self.out.thread_messages.push((Recipient::Thread(entry.id.clone()), input.clone()));
            }
        }
    }
}
