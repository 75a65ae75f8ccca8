//! Roster entries, of which the live state keeps only those at work, and the results of children.

use crate::state::{Row, Thread};
use crate::stored::{RunResult, Subagent};

impl Thread {
    pub(super) fn change_subagent(&mut self, entry: Subagent, rows: &mut Vec<Row>) {
        if entry.child.is_some() {
            self.change_child(&entry);
        } else {
            self.change_native_subagent(&entry);
        }
        rows.push(Row::Subagent(entry));
    }

    fn change_child(&mut self, entry: &Subagent) {
        self.children.retain(|child| child.id != entry.id);
        if entry.is_at_work() {
            self.children.push(entry.clone());
        }
        self.children.sort_by_key(|child| child.first);
    }

    fn change_native_subagent(&mut self, entry: &Subagent) {
        let was_at_work = self.work.subagent(&entry.id).is_some();
        self.work.subagents.retain(|other| other.id != entry.id);
        if entry.is_at_work() {
            self.work.subagents.push(entry.clone());
            if !was_at_work && entry.parent.is_none() {
                self.expect_later_answer();
            }
        } else if !entry.was_cut_off() {
            // Only a subagent that was cut off will ask the same thing again.
            self.recovery.kept_answers.retain(|kept| kept.by.subagent() != Some(&entry.id));
        }
    }

    pub(super) fn put_result(&mut self, changed: RunResult) {
        match self.results.iter_mut().find(|result| result.id == changed.id) {
            Some(result) => *result = changed,
            None => self.results.push(changed),
        }
    }
}
