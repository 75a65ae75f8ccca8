//! Subagents and background commands. A subagent has one entry for the life of the thread.

use super::Step;
use crate::Event;
use crate::agent::{SubagentStart, Verdict};
use crate::model::{
    Author, Background, Body, Report, Resumer, Run, StopScope, StoppedBy, Subagent, SubagentState, Time, clip,
};
use crate::thread::TentativeFailure;

const COMMAND_CHARS: usize = 2000;

impl Step<'_> {
    pub(super) fn subagent(&self, id: &str) -> Option<Subagent> {
        self.thread.subagents.iter().find(|live| live.id == id).cloned().or_else(|| self.past.subagent(id))
    }

    pub(super) fn subagent_started(&mut self, start: SubagentStart) {
        let SubagentStart { id, run, name, parent, call, background, resumer } = start;
        let mut entry = self.subagent(&id).unwrap_or_else(|| self.new_entry(id, name, parent, call));
        if entry.runs.last().is_none_or(|latest| latest.key != run) {
            if entry.is_at_work() && !entry.runs.is_empty() {
                entry.latest_mut().stopped_at = Some(self.now);
            }
            entry.runs.push(Run::new(run, self.now));
            (entry.state, entry.stopped_by) = (SubagentState::Working, None);
        }
        entry.background = background;
        // After a restart an adapter may know less of it than the entry does.
        if resumer != Resumer::Model {
            entry.resumer = resumer;
        }
        self.emit(Event::SubagentChanged(entry.clone()));
        self.file_work_of(&entry);
        if (entry.barred || self.thread.stopped == Some(StopScope::Thread)) && entry.is_at_work() {
            self.stop_subagent(entry, true);
        }
    }

    pub(super) fn new_entry(
        &mut self,
        id: String,
        name: String,
        parent: Option<String>,
        call: Option<String>,
    ) -> Subagent {
        if self.thread.turn.as_ref().is_some_and(|turn| turn.roster.is_none()) {
            self.add(Author::Agent, Body::Roster);
        }
        Subagent {
            id,
            name,
            first: self.thread.next_id(),
            roster: self.thread.turn.as_ref().and_then(|turn| turn.roster),
            response: self.thread.response.as_ref().map(|response| response.id).unwrap_or_default(),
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
    fn file_work_of(&mut self, subagent: &Subagent) {
        let Some(unknown) = subagent.call.clone().map(Author::StartedBy) else { return };
        for id in self.thread.unfiled.clone() {
            if let Some(item) = self.past.item(id).filter(|item| item.by == unknown) {
                self.emit(Event::ItemRevised(item.filed_under(subagent)));
            }
        }
        self.note_who_waits();
    }

    pub(super) fn subagent_ended(&mut self, id: &str, verdict: Verdict) {
        let is_undecided =
            |entry: &Subagent| entry.is_at_work() || entry.state == SubagentState::Unverifiable;
        let Some(entry) = self.subagent(id).filter(is_undecided) else { return };
        let (state, text) = match verdict {
            Verdict::Completed(text) => (SubagentState::Completed, Some(text)),
            Verdict::Failed(text) => (SubagentState::Failed, Some(text)),
            Verdict::Stopped => (SubagentState::Stopped, None),
        };
        if state != SubagentState::Completed && !entry.is_stopped_by_user() {
            let is_its = |by: &Author| by.subagent() == Some(id);
            let tools = self
                .thread
                .open
                .iter()
                .filter(|open| is_its(&open.item.by) && matches!(open.item.body, Body::Tool(_)));
            let requests = self
                .thread
                .requests
                .iter()
                .filter(|request| is_its(&request.item.by) && request.key.is_some());
            let mut doubts: Vec<_> = tools
                .cloned()
                .map(TentativeFailure::Tool)
                .chain(requests.cloned().map(TentativeFailure::Request))
                .collect();
            doubts.extend(entry.is_at_work().then(|| TentativeFailure::Subagent(entry.clone())));
            if !self.admit_bad_verdict(doubts) {
                return;
            }
        }
        self.interrupt_items(|open| open.item.by.subagent() == Some(id));
        self.drop_requests(|request| request.item.by.subagent() == Some(id) && request.key.is_some());
        // A nested subagent reports to its own parent. Once resumed, it reports to the thread's model.
        if let Some(text) = text.filter(|_| entry.parent.is_none() || entry.runs.len() > 1) {
            let report =
                Report { subagent: id.into(), name: entry.name.clone(), state, text: self.excerpt(text) };
            self.emit(Event::Reported(report));
        }
        let stopped_at = entry.is_at_work().then_some(self.now);
        self.settle(entry, state, StoppedBy::Model, stopped_at);
    }

    /// The notice keeps the stop time or its absence, and never overwrites a verdict.
    pub(super) fn subagent_unfinished(&mut self, id: &str) {
        if let Some(entry) = self.subagent(id).filter(|entry| entry.state == SubagentState::Unverifiable) {
            self.settle(entry, SubagentState::Stopped, StoppedBy::CutOff, None);
        }
    }

    /// `by` counts only for a stop that the user did not ask for.
    pub(super) fn settle(
        &mut self,
        mut entry: Subagent,
        state: SubagentState,
        by: StoppedBy,
        at: Option<Time>,
    ) {
        entry.state = state;
        entry.stopped_by = (state == SubagentState::Stopped).then(|| entry.stopped_by.unwrap_or(by));
        entry.latest_mut().stopped_at = at;
        self.emit(Event::SubagentChanged(entry));
    }

    pub(super) fn note_who_waits(&mut self) {
        for mut entry in self.thread.subagents.clone() {
            let asks = self
                .thread
                .open_requests()
                .any(|r| r.key.is_some() && r.item.by.subagent() == Some(&entry.id));
            let state = if asks { SubagentState::Waiting } else { SubagentState::Working };
            if std::mem::replace(&mut entry.state, state) != state {
                self.emit(Event::SubagentChanged(entry));
            }
        }
    }

    pub(super) fn report_read(&mut self, subagent: String) {
        if self.thread.reports.iter().chain(&self.thread.parked).any(|report| report.subagent == subagent) {
            self.emit(Event::ReportRead { subagent });
        }
    }

    pub(super) fn report_parked(&mut self, subagent: String) {
        if self.thread.reports.iter().any(|report| report.subagent == subagent) {
            self.emit(Event::ReportParked { subagent });
        }
    }

    pub(super) fn background_started(&mut self, id: String, title: String, command: &str) {
        if self.thread.background.iter().all(|background| background.id != id) {
            let command = clip(command, COMMAND_CHARS);
            let background = Background { id, title, command, started_at: self.now, stopping: false };
            self.emit(Event::BackgroundChanged(background.clone()));
            if self.thread.stopped == Some(StopScope::Thread) {
                self.stop_background(background);
            }
        }
    }

    pub(super) fn background_ended(&mut self, id: String, completed: bool) {
        let Some(background) = self.thread.background.iter().find(|b| b.id == id).cloned() else { return };
        if completed
            || background.stopping
            || self.admit_bad_verdict([TentativeFailure::Background(background)])
        {
            self.emit(Event::BackgroundEnded { id });
        }
    }
}
