//! Each run of a child ends in one result, which its parent's model gets once: in the reply to a wait, or
//! else as a part of its next input.

use super::Step;
use crate::input::{Death, InputFate};
use crate::state::{Row, Thread};
use crate::stored::{
    Author, Body, ChildReport, Event, Id, ResultRoute, RunResult, SECOND_MS, StoppedBy, Subagent,
    SubagentState, Timer,
};

/// While other children work, a result waits this long for the next, so that one turn takes them all.
const GATHER_MS: u64 = 2 * SECOND_MS;
const LONGEST_GATHER_MS: u64 = 10 * SECOND_MS;

impl Thread {
    /// When the results that are waiting wake an idle thread.
    pub(super) fn results_timer(&self) -> Option<Timer> {
        let is_idle = self.is_between_responses() && !self.is_continuing() && self.recovery.pause.is_none();
        let is_stopping = self.stop.is_under_way() || self.awaits_machine_after_stop();
        let is_kept_waiting = self.held || is_stopping || self.is_changing_conversation();
        if !is_idle || is_kept_waiting || !self.can_be_woken_by_results() {
            return None;
        }
        let first_at = self.kept_results().next()?.at;
        if self.children.is_empty() {
            return Some(Timer::after(first_at, 0));
        }
        let last_at = self.kept_results().last()?.at;
        let wait_ms = last_at.since(first_at) + GATHER_MS;
        Some(Timer::after(first_at, wait_ms.min(LONGEST_GATHER_MS)))
    }
}

impl Step<'_> {
    pub(super) fn end_child_run(&mut self, mut entry: Subagent, report: String) {
        if entry.state != SubagentState::Stopped {
            entry.stopped_by = None;
        } else if entry.stopped_by.is_none() {
            // Nobody stopped it through this thread, so the user did on its own.
            entry.stopped_by = Some(StoppedBy::User);
        }
        entry.barred = entry.is_stopped_by_user();

        let text = match entry.stopped_by {
            Some(StoppedBy::User) => "was stopped by the user".into(),
            Some(_) => "was stopped by the model".into(),
            None => report,
        };
        let text = self.store_text(text);
        let report = ChildReport {
            child: entry.id.clone(),
            name: entry.name.clone(),
            state: entry.state,
            text: text.clone(),
        };
        self.emit(Event::ResultChanged(RunResult {
            id: self.thread.next_id(),
            at: self.now,
            report,
            run: entry.runs.len(),
            way: ResultRoute::Kept,
            shown: false,
            possibly_seen: false,
        }));

        let run = entry.latest_mut();
        run.stopped_at = Some(self.now);
        run.result = Some(text);
        self.emit(Event::SubagentChanged(entry));
    }

    fn results_where(&self, is_chosen: impl Fn(&RunResult) -> bool) -> Vec<RunResult> {
        self.thread.results.iter().filter(|result| is_chosen(result)).cloned().collect()
    }

    /// Gives a call the results that are kept and wanted, and returns all that it has ever been given.
    pub(super) fn return_results_to(
        &mut self,
        call_id: &str,
        is_wanted: impl Fn(&RunResult) -> bool,
    ) -> Vec<RunResult> {
        for mut result in self.results_where(|result| result.way == ResultRoute::Kept && is_wanted(result)) {
            result.way = ResultRoute::Returned { call: call_id.into(), seen: false };
            self.emit(Event::ResultChanged(result));
        }
        self.results_where(|result| result.is_returned_to(call_id))
    }

    pub(super) fn results_taken(&mut self, input: Id) {
        for result in self.results_where(|result| result.way == ResultRoute::Written(input)) {
            self.result_reached_model(result);
        }
    }

    /// The model may have seen the results of a dropped input, since its briefing may have been taken all the same.
    pub(super) fn results_dropped(&mut self, input: Id) {
        for result in self.results_where(|result| result.way == ResultRoute::Written(input)) {
            self.deliver_again(RunResult { possibly_seen: true, ..result });
        }
    }

    /// A reply counts as received once the agent shows it as a tool's output. Native subagents have the tools
    /// too, but a result is owed to the thread's own model.
    pub(super) fn results_seen_in(&mut self, output: &str, by: &Author) {
        for mut result in self.results_where(|result| output.contains(&result.mark())) {
            let ResultRoute::Returned { call, seen: false } = result.way.clone() else { continue };
            if *by == Author::Agent {
                result.way = ResultRoute::Returned { call, seen: true };
                self.result_reached_model(result);
            } else {
                self.deliver_again(result);
            }
        }
    }

    /// Once a turn is over, the agent has saved what it took, and a reply that it never showed may be lost.
    pub(super) fn close_results(&mut self) {
        for result in self.thread.results.clone() {
            match result.way {
                ResultRoute::Kept => {}
                ResultRoute::Written(input) => {
                    let is_turn_over =
                        self.thread.inbox.deliveries.iter().all(|delivery| delivery.id != input);
                    if is_turn_over {
                        self.emit(Event::ResultSaved(result.id));
                    }
                }
                ResultRoute::Returned { seen: true, .. } => {
                    if self.thread.work.turn.is_none() {
                        self.emit(Event::ResultSaved(result.id));
                    }
                }
                ResultRoute::Returned { seen: false, .. } => {
                    if !self.thread.work.has_running_model() {
                        self.deliver_again(RunResult { possibly_seen: true, ..result });
                    }
                }
            }
        }
    }

    /// Deals with the results that a dead agent had. `death` knows the fates of inputs, and of each result's
    /// own words.
    pub(super) fn recover_results(&mut self, death: &Death) {
        for result in self.thread.results.clone() {
            let id = result.id;
            let fate = match result.way {
                ResultRoute::Kept => continue,
                ResultRoute::Written(input) => match death.fate_of(input) {
                    // A briefing goes ahead of its message, and may have been saved without it.
                    InputFate::Absent if death.fate_of(id) == InputFate::Saved => InputFate::Unknown,
                    fate => fate,
                },
                ResultRoute::Returned { .. } => death.fate_of(id),
            };
            match fate {
                InputFate::Saved => {
                    self.result_reached_model(result);
                    self.emit(Event::ResultSaved(id));
                }
                InputFate::Absent => self.deliver_again(result),
                InputFate::Unknown => self.deliver_again(RunResult { possibly_seen: true, ..result }),
            }
        }
    }

    fn result_reached_model(&mut self, result: RunResult) {
        if !result.shown {
            self.add_item(Author::Agent, Body::Report(result.report.clone()));
        }
        self.set_delivered(&result, true);
        self.emit(Event::ResultChanged(RunResult { shown: true, ..result }));
    }

    /// The model may not have the result after all, so it is kept for the next input or wait.
    fn deliver_again(&mut self, result: RunResult) {
        self.set_delivered(&result, false);
        self.emit(Event::ResultChanged(RunResult { way: ResultRoute::Kept, ..result }));
    }

    fn set_delivered(&mut self, result: &RunResult, delivered: bool) {
        let Some(mut entry) = self.newest_entry_of_child(&result.report.child) else { return };
        let run = &mut entry.runs[result.run - 1];
        if run.delivered != delivered {
            run.delivered = delivered;
            self.emit(Event::SubagentChanged(entry));
        }
    }

    /// The entry may have been changed by this very input, which the past does not hold yet.
    fn newest_entry_of_child(&self, id: &str) -> Option<Subagent> {
        for row in self.out.rows.iter().rev() {
            if let Row::Subagent(entry) = row
                && entry.id == id
            {
                return Some(entry.clone());
            }
        }
        self.child(id)
    }
}
