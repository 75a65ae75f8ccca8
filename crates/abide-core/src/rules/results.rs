//! Each run of a child ends in one result, which its parent's model gets once: in the reply to a wait, or
//! else as a part of its next input.

use super::Step;
use crate::model::{
    Author, Body, ChildReport, Id, ResultRoute, RunResult, SECOND_MS, StoppedBy, Subagent, SubagentState,
    Timer,
};
use crate::{Event, InputFate, Thread};

/// While other children work, a result waits this long for the next, so that one turn takes them all.
const GATHER_MS: u64 = 2 * SECOND_MS;
const LONGEST_GATHER_MS: u64 = 10 * SECOND_MS;

impl Thread {
    /// When the results that are waiting wake an idle thread.
    pub(super) fn gather_timer(&self) -> Option<Timer> {
        let is_idle = self.is_between_responses() && self.continuation.is_none() && self.pause.is_none();
        let first =
            self.waking_results().next().filter(|_| is_idle && !self.held && self.winding_down.is_none())?.at;
        let last = self.waking_results().last()?.at;
        let ms =
            if self.children.is_empty() { 0 } else { (last.since(first) + GATHER_MS).min(LONGEST_GATHER_MS) };
        Some(Timer::after(first, ms))
    }
}

impl Step<'_> {
    pub(super) fn end_run(&mut self, mut entry: Subagent, report: String) {
        entry.stopped_by =
            (entry.state == SubagentState::Stopped).then(|| entry.stopped_by.unwrap_or(StoppedBy::User));
        entry.barred = entry.is_stopped_by_user();
        let text = self.excerpt(match entry.stopped_by {
            Some(StoppedBy::User) => "was stopped by the user".into(),
            Some(_) => "was stopped by the model".into(),
            None => report,
        });
        let report = ChildReport {
            child: entry.id.clone(),
            name: entry.name.clone(),
            state: entry.state,
            text: text.clone(),
        };
        let (id, at, run) = (self.thread.next_id(), self.now, entry.runs.len());
        self.emit(Event::ResultChanged(RunResult {
            id,
            at,
            report,
            run,
            way: ResultRoute::Kept,
            shown: false,
            possibly_seen: false,
        }));
        (entry.latest_mut().stopped_at, entry.latest_mut().result) = (Some(at), Some(text));
        self.emit(Event::SubagentChanged(entry));
    }

    pub(super) fn results_where(&self, which: impl Fn(&RunResult) -> bool) -> Vec<RunResult> {
        self.thread.results.iter().filter(|result| which(result)).cloned().collect()
    }

    pub(super) fn results_taken(&mut self, input: Id) {
        self.results_where(|result| result.way == ResultRoute::Written(input))
            .into_iter()
            .for_each(|result| self.arrive(result));
    }

    /// A reply counts as received once the agent shows it as a tool's output. Native subagents have the tools
    /// too, but a result is owed to the thread's own model.
    pub(super) fn results_seen_in(&mut self, output: &str, by: &Author) {
        for mut result in self.results_where(|result| output.contains(&result.mark())) {
            match &mut result.way {
                ResultRoute::Returned { seen: false, .. } if *by != Author::Agent => {
                    self.take_back(result, false)
                }
                ResultRoute::Returned { seen: seen @ false, .. } => {
                    *seen = true;
                    self.arrive(result);
                }
                _ => {}
            }
        }
    }

    fn arrive(&mut self, result: RunResult) {
        if !result.shown {
            self.add(Author::Agent, Body::Report(result.report.clone()));
        }
        self.mark_delivered(&result, true);
        self.emit(Event::ResultChanged(RunResult { shown: true, ..result }));
    }

    /// The model may not have it after all, and is to get it again.
    fn take_back(&mut self, result: RunResult, possibly_seen: bool) {
        self.mark_delivered(&result, false);
        let possibly_seen = possibly_seen || result.possibly_seen;
        self.emit(Event::ResultChanged(RunResult { way: ResultRoute::Kept, possibly_seen, ..result }));
    }

    fn mark_delivered(&mut self, result: &RunResult, delivered: bool) {
        // The entry may have been changed by this very input, which the past does not hold yet.
        let changed = self.out.rows.iter().rev().find_map(|row| match row {
            crate::Row::Subagent(entry) if entry.id == result.report.child => Some(entry.clone()),
            _ => None,
        });
        if let Some(mut entry) = changed.or_else(|| self.child(&result.report.child))
            && std::mem::replace(&mut entry.runs[result.run - 1].delivered, delivered) != delivered
        {
            self.emit(Event::SubagentChanged(entry));
        }
    }

    /// Its briefing may have been taken all the same.
    pub(super) fn results_dropped(&mut self, input: Id) {
        for result in self.results_where(|result| result.way == ResultRoute::Written(input)) {
            self.take_back(result, true);
        }
    }

    /// Once a turn is over, the agent has saved what it took, and a reply that it never showed may be lost.
    pub(super) fn close_results(&mut self) {
        for result in self.thread.results.clone() {
            let thread = &*self.thread;
            match result.way {
                ResultRoute::Written(input)
                    if thread.deliveries.iter().all(|delivery| delivery.id != input) =>
                {
                    self.emit(Event::ResultSaved(result.id));
                }
                ResultRoute::Returned { seen: true, .. } if thread.turn.is_none() => {
                    self.emit(Event::ResultSaved(result.id))
                }
                ResultRoute::Returned { seen: false, .. } if !thread.may_be_waiting() => {
                    self.take_back(result, true)
                }
                _ => {}
            }
        }
    }

    /// `fate` is of an input, or of a result's own words.
    pub(super) fn trace_results(&mut self, fate: impl Fn(Id) -> InputFate) {
        for result in self.thread.results.clone() {
            let fate = match result.way {
                ResultRoute::Kept => continue,
                // A briefing goes ahead of its message, and may have been saved without it.
                ResultRoute::Written(input)
                    if fate(input) == InputFate::Absent && fate(result.id) == InputFate::Saved =>
                {
                    InputFate::Unknown
                }
                ResultRoute::Written(input) => fate(input),
                ResultRoute::Returned { .. } => fate(result.id),
            };
            if fate == InputFate::Saved {
                let id = result.id;
                self.arrive(result);
                self.emit(Event::ResultSaved(id));
            } else {
                self.take_back(result, fate == InputFate::Unknown);
            }
        }
    }
}
