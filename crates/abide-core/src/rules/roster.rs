//! Native subagents. A subagent has one entry for the life of the thread.

use super::Step;
use crate::agent::{SubagentStart, Verdict};
use crate::stored::{
    Author, Body, Event, Report, Request, Resumer, StopScope, StoppedBy, Subagent, SubagentState,
    TentativeFailure, Time,
};

impl Step<'_> {
    /// Returns the entry of a subagent, whether or not it is at work.
    pub(super) fn subagent(&self, id: &str) -> Option<Subagent> {
        let at_work = self.thread.work.subagent(id).cloned();
        at_work.or_else(|| self.past.subagent(id))
    }

    pub(super) fn subagent_started(&mut self, start: SubagentStart) {
        let SubagentStart { id, run, name, parent, call, background, resumer } = start;
        let mut entry = match self.subagent(&id) {
            Some(entry) => entry,
            None => self.new_entry(id, name, parent, call),
        };
        let is_new_run = entry.runs.last().is_none_or(|latest| latest.key != run);
        if is_new_run {
            if entry.is_at_work() && !entry.runs.is_empty() {
                entry.latest_mut().stopped_at = Some(self.now);
            }
            entry.begin_run(run, self.now);
        }
        entry.background = background;
        // After a restart an adapter may know less of it than the entry does.
        if resumer != Resumer::Model {
            entry.resumer = resumer;
        }
        self.emit(Event::SubagentChanged(entry.clone()));
        self.file_earlier_items_under(&entry);

        let is_unwanted = entry.barred || self.thread.stop.covers_thread();
        if is_unwanted && entry.is_at_work() {
            self.stop_subagent(entry, StopScope::Thread);
        }
    }

    /// Makes an entry that has no run yet, and adds the turn's roster if this is its first subagent.
    pub(super) fn new_entry(
        &mut self,
        id: String,
        name: String,
        parent: Option<String>,
        call: Option<String>,
    ) -> Subagent {
        if self.thread.work.turn.as_ref().is_some_and(|turn| turn.roster.is_none()) {
            self.add_item(Author::Agent, Body::Roster);
        }
        Subagent {
            id,
            name,
            first: self.thread.next_id(),
            roster: self.thread.work.turn.as_ref().and_then(|turn| turn.roster),
            response: self.thread.newest_response_id(),
            parent,
            call,
            state: SubagentState::Working,
            stopped_by: None,
            barred: false,
            background: false,
            resumer: Resumer::Model,
            child: None,
            runs: Vec::new(),
        }
    }

    /// Claims the items that named only the tool call that started this subagent.
    fn file_earlier_items_under(&mut self, subagent: &Subagent) {
        let Some(call) = &subagent.call else { return };
        let author = Author::StartedBy(call.clone());
        for id in self.thread.work.unfiled_items.clone() {
            if let Some(item) = self.past.item(id)
                && item.by == author
            {
                self.emit(Event::ItemRevised(item.filed_under(subagent)));
            }
        }
        self.update_waiting_subagents();
    }

    pub(super) fn subagent_ended(&mut self, id: &str, verdict: Verdict) {
        let Some(entry) = self.subagent(id) else { return };
        if !entry.is_at_work() && entry.state != SubagentState::Unverifiable {
            return;
        }
        let state = match verdict {
            Verdict::Completed(_) => SubagentState::Completed,
            Verdict::Failed(_) => SubagentState::Failed,
            Verdict::Stopped => SubagentState::Stopped,
        };
        if state != SubagentState::Completed && !entry.is_stopped_by_user() {
            if self.ignores_failures() {
                return;
            }
            self.keep_subagent_for_undo(&entry);
        }
        self.interrupt_items(|open| open.item.is_by_subagent(id));
        self.drop_requests(|request| request.item.is_by_subagent(id) && request.has_live_asker());

        // A nested subagent reports to its own parent. Once resumed, it reports to the thread's model.
        let reports_to_model = entry.parent.is_none() || entry.runs.len() > 1;
        if reports_to_model && let Verdict::Completed(text) | Verdict::Failed(text) = verdict {
            let text = self.store_text(text);
            self.emit(Event::Reported(Report { subagent: id.into(), name: entry.name.clone(), state, text }));
        }
        let stopped_at = if entry.is_at_work() { Some(self.now) } else { None };
        self.end_subagent_run(entry, state, StoppedBy::Model, stopped_at);
    }

    /// A subagent's failure closes its calls and its requests too.
    fn keep_subagent_for_undo(&mut self, entry: &Subagent) {
        for open in self.thread.work.items.clone() {
            if open.item.is_by_subagent(&entry.id) && matches!(open.item.body, Body::Tool(_)) {
                self.keep_for_undo(TentativeFailure::Tool(open));
            }
        }
        for request in self.thread.work.requests.clone() {
            if request.item.is_by_subagent(&entry.id) && request.has_live_asker() {
                self.keep_for_undo(TentativeFailure::Request(request));
            }
        }
        if entry.is_at_work() {
            self.keep_for_undo(TentativeFailure::Subagent(entry.clone()));
        }
    }

    /// The notice keeps the stop time or its absence, and never overwrites a verdict.
    pub(super) fn subagent_unfinished(&mut self, id: &str) {
        if let Some(entry) = self.subagent(id)
            && entry.state == SubagentState::Unverifiable
        {
            self.end_subagent_run(entry, SubagentState::Stopped, StoppedBy::CutOff, None);
        }
    }

    /// `by` counts only for a stop that the user did not ask for.
    pub(super) fn end_subagent_run(
        &mut self,
        mut entry: Subagent,
        state: SubagentState,
        by: StoppedBy,
        at: Option<Time>,
    ) {
        entry.state = state;
        if state != SubagentState::Stopped {
            entry.stopped_by = None;
        } else if entry.stopped_by.is_none() {
            entry.stopped_by = Some(by);
        }
        entry.latest_mut().stopped_at = at;
        self.emit(Event::SubagentChanged(entry));
    }

    /// Shows each subagent at work as waiting for as long as it has an open request.
    pub(super) fn update_waiting_subagents(&mut self) {
        for mut entry in self.thread.work.subagents.clone() {
            let is_its_own =
                |request: &Request| request.has_live_asker() && request.item.is_by_subagent(&entry.id);
            let is_waiting = self.thread.work.open_requests().any(is_its_own);
            let state = if is_waiting { SubagentState::Waiting } else { SubagentState::Working };
            if entry.state != state {
                entry.state = state;
                self.emit(Event::SubagentChanged(entry));
            }
        }
    }

    pub(super) fn report_read(&mut self, subagent: String) {
        let work = &self.thread.work;
        let mut unread_reports = work.reports.iter().chain(&work.parked_reports);
        if unread_reports.any(|report| report.subagent == subagent) {
            self.emit(Event::ReportRead { subagent });
        }
    }

    pub(super) fn report_parked(&mut self, subagent: String) {
        if self.thread.work.reports.iter().any(|report| report.subagent == subagent) {
            self.emit(Event::ReportParked { subagent });
        }
    }
}
